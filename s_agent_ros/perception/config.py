"""Settings for perception."""

from typing import Literal

from pydantic import Field, field_validator

from s_agent_ros.support.user_files import StrictModel
from s_agent_ros.vocabulary.vocabulary import MAX_NAME_CHARACTERS

SAM_TINY = "facebook/sam2.1-hiera-tiny"

_MAX_EXTRA_THINGS = 100
_OWL_VIT = "google/owlvit-base-patch32"
_GPU_DEFAULTS = {
    "device": "cuda",
    "precision": "float16",
    "batch_size": 8,
    "segmenter": SAM_TINY,
}


class ModelsConfig(StrictModel):
    profile: Literal["cpu", "gpu"] = "cpu"
    """The defaults of device, precision, batch_size and segmenter."""
    detector: str = _OWL_VIT
    """An OWL-ViT, OWLv2 or Grounding DINO model: its name on Hugging Face, or a folder."""
    word_finder: str = _OWL_VIT
    """The OWL model that runs beside Grounding DINO, so that new words can be looked for."""
    classifier: str = "google/siglip-base-patch16-224"
    """A SigLIP model, for the second opinion on labels."""
    segmenter: str = ""
    """A SAM 2 model, for the masks. Empty: they come from depth alone."""
    depth: str = ""
    """A Depth Anything model, for where no sensor gives depth. Empty: triangulation alone."""
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d{1,2})?)$")
    """auto, cpu, cuda or cuda:N. auto takes CUDA when there is one."""
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    """Of the image towers. Most CPUs are far slower at half precision."""
    batch_size: int = Field(default=1, ge=1, le=64)
    """The most keyframes that go through the detector at once."""
    compile: bool = False
    """Whether torch compiles the image towers, which takes minutes at the start."""
    output_cache: str = Field(
        default="",
        description="The folder that caches the models' outputs. If empty, nothing is cached.",
    )

    def model_post_init(self, context: object) -> None:
        """The profile's values do not count as given, so that another profile can replace them."""
        if self.profile == "gpu":
            defaults = _GPU_DEFAULTS.items()
            vars(self).update((key, it) for key, it in defaults if key not in self.model_fields_set)


class KeyframeConfig(StrictModel):
    move_m: float = Field(default=0.45, gt=0, le=10)
    """A frame this far from the last keyframe is a new view."""
    turn_deg: float = Field(default=18.0, gt=0, le=180)
    """So is one turned by this much."""
    new_coverage: float = Field(default=0.3, gt=0, le=1)
    """So is one in which this share of the surfaces is not in the last keyframe."""
    min_sharpness: float = Field(default=0.6, ge=0, le=1)
    """A frame blurrier than this share of the recent median waits for a sharper one."""


class DetectionConfig(StrictModel):
    vocabulary_file: str = ""
    """What to look for. Empty: the package's vocabulary.yaml."""
    extra_things: str = ""
    """More to look for, with commas between. The agent node takes a change while it runs."""
    min_score: float = Field(default=0.1, gt=0, lt=1)
    """The weakest detection that becomes a sighting."""
    max_range_m: float = Field(default=5.0, gt=0, le=60)
    """Depth beyond this is too noisy to measure with."""
    fill_holes: bool = True
    """Whether a thing that the depth sensor cannot see gets its depth from colour."""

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
