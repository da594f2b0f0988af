"""Settings for Scene Memory."""

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel


class MemoryConfig(StrictModel):
    """The settings under `memory`: when an object is confirmed, and how large the map may grow."""

    min_views: int = Field(
        default=1,
        ge=1,
        le=16,
        description="This many keyframes must show an object before it is confirmed.",
    )
    min_score: float = Field(
        default=0.6,
        ge=0,
        lt=1,
        description="An object is confirmed if the judge gives its label this probability.",
    )
    judge_file: str = Field(
        default="",
        description="This file holds the judge's weights. If empty, the package's judge.yaml is "
        "used.",
    )
    check_labels: bool = Field(
        default=True,
        description="If true, the classifier checks each label. If false, the judge does "
        "without its scores.",
    )
    max_sightings: int = Field(
        default=40,
        ge=16,
        le=1000,
        description="The map keeps at most this many sightings of one object.",
    )
    max_keyframes: int = Field(
        default=2000,
        ge=30,
        le=1_000_000,
        description="Beyond this many keyframes, the most redundant are removed. A keyframe that "
        "is essential evidence for an object is never removed.",
    )
