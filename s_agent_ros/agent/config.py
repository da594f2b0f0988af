"""Settings for the planners."""

from typing import Literal

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel

PlannerName = Literal["auto", "rules", "model"]


class PlannerConfig(StrictModel):
    kind: PlannerName = "auto"
    """auto gives the model, if one is named, what the rules do not understand."""
    model: str = ""
    """The endpoint's name for it or, with no endpoint, a transformers model's name or folder."""
    endpoint: str = Field(default="", pattern=r"^(https?://[^\s/@]+(/\S*)?)?$")
    """An OpenAI-compatible base URL, such as http://localhost:8000/v1. Empty: run it in process."""
    api_key_variable: str = Field(default="S_AGENT_API_KEY", pattern=r"^[A-Za-z_]\w*$")
    """The environment variable that holds the endpoint's key."""
    reply_timeout_s: float = Field(default=60.0, gt=0, le=3600)
    """For one reply of the model."""
    max_steps: int = Field(default=30, ge=1, le=200)
    """For one question, with either planner."""
    deadline_s: float = Field(default=300.0, gt=0, le=86400)
    """For one question. No step starts after it."""
