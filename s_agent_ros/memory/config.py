"""Settings for Scene Memory."""

from pydantic import Field

from s_agent_ros.user_files import Section


class MemoryConfig(Section):
    min_views: int = Field(default=3, ge=2)
    """Keyframes that must show a thing before it counts."""
    min_score: float = Field(default=0.17, ge=0, lt=1)
    """The least that the two models must give its label, as the geometric mean of their scores."""
