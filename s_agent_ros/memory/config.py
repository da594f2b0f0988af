"""Settings for Scene Memory."""

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel


class MemoryConfig(StrictModel):
    min_views: int = Field(default=3, ge=2, le=16)
    """Keyframes that must show a thing before it counts."""
    min_score: float = Field(default=0.17, ge=0, lt=1)
    """The least that the two models must give its label, as the geometric mean of their scores."""
    check_labels: bool = True
    """Whether the classifier gives a second opinion. Otherwise the detector is believed."""
    max_sightings: int = Field(default=40, ge=16, le=1000)
    """The most that are kept of one object."""
    max_keyframes: int = Field(default=2000, ge=30, le=1_000_000)
    """Beyond this, the most redundant go, but never one that an object rests on."""
