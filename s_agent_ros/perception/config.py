"""Settings for perception."""

from pydantic import Field, field_validator

from s_agent_ros.perception.vocabulary import MAX_NAME_CHARACTERS
from s_agent_ros.user_files import Section

_MAX_EXTRA_THINGS = 100


class ModelsConfig(Section):
    detector: str = "google/owlvit-base-patch32"
    """An OWL-ViT model: its name on Hugging Face, or a folder."""
    classifier: str = "google/siglip-base-patch16-224"
    """A SigLIP model, for the second opinion on labels."""
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """auto, cpu, cuda or cuda:N. auto takes CUDA when there is one."""


class KeyframeConfig(Section):
    move_m: float = Field(default=0.3, gt=0, le=10)
    """A frame this far from the last keyframe is a new view."""
    turn_deg: float = Field(default=12.0, gt=0, le=180)
    """So is one turned by this much."""
    new_coverage: float = Field(default=0.3, gt=0, le=1)
    """So is one in which this share of the surfaces is not in the last keyframe."""
    min_sharpness: float = Field(default=0.6, ge=0, le=1)
    """A frame blurrier than this share of the recent median waits for a sharper one."""


class DetectionConfig(Section):
    vocabulary_file: str = ""
    """What to look for. Empty: the package's vocabulary.yaml."""
    extra_things: str = ""
    """More to look for, with commas between. The agent node takes a change while it runs."""
    min_score: float = Field(default=0.1, gt=0, lt=1)
    """The weakest detection that becomes a sighting."""
    max_range_m: float = Field(default=5.0, gt=0, le=60)
    """Depth beyond this is too noisy to measure with."""

    @property
    def extra_names(self) -> list[str]:
        return self.extra_things.split(",")

    @field_validator("extra_things", mode="before")
    @classmethod
    def _a_list_serves_too(cls, given: object) -> object:
        """A string is the usual form, since a ROS parameter file cannot hold an empty list."""
        text = ",".join(map(str, given)) if isinstance(given, list) else given
        names = str(text).split(",")
        if (
            len(names) > _MAX_EXTRA_THINGS
            or max(len(it.strip()) for it in names) > MAX_NAME_CHARACTERS
        ):
            raise ValueError(
                f"takes up to {_MAX_EXTRA_THINGS} names of up to {MAX_NAME_CHARACTERS} characters"
            )
        return text
