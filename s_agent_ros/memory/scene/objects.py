"""An object as questions see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from s_agent_ros.geometry.arrays import Vector3
from s_agent_ros.geometry.box import Box
from s_agent_ros.provenance import DepthSource

Status = Literal["tracked", "partially_seen", "occluded", "inferred", "missing"]
Source = Literal["camera", "import"]


@dataclass(frozen=True)
class VisualClue:
    view: str
    """The keyframe, such as 'kf_12'."""
    bbox: tuple[int, int, int, int]
    """Left, top, right and bottom in that keyframe's pixels."""
    descriptor: str = ""


@dataclass(frozen=True)
class Event:
    """A change that the camera found. It happened between `after_ns` and `stamp_ns`."""

    kind: Literal["appeared", "moved", "went_missing", "returned"]
    after_ns: int
    stamp_ns: int
    place: Vector3
    former_place: Vector3 | None = None
    """Where it moved from."""
    views: tuple[str, ...] = ()
    """The keyframes that saw its place, or its former place, empty."""


@dataclass(frozen=True, eq=False)
class SceneObject:
    object_id: str
    class_name: str
    box: Box
    orientation: Vector3 | None = None
    """The direction that it faces, where that is known."""
    status: Status = "tracked"
    visual_clues: tuple[VisualClue, ...] = ()
    """One for each view, the best first."""
    source: Source = "import"
    confirmed: bool = True
    """Seen in enough views, under a label that the second opinion accepts."""
    label_agreement: float = 1.0
    """The share of the models' votes that went to `class_name`."""
    rival_class: str | None = None
    """Another class that the models think nearly as likely."""
    uncertainty_m: float = 0.0
    """How far a face of the box may be off."""
    also_called: Mapping[str, float] = field(default_factory=dict)
    """Words that were checked against its views, and how well each fits, from 0 to 1."""
    is_whole: bool = True
    """False when only a part of it was measured, whatever its status has become since."""
    first_seen_ns: int | None = None
    last_seen_ns: int | None = None
    history: tuple[Event, ...] = ()
    """The oldest first."""
    former_ids: tuple[str, ...] = ()
    """They still resolve to it."""
    is_pinned: bool = False
    depth_source: DepthSource = "sensor"
    """Of most of its views. It means nothing for an import."""
    record_digest: bytes = b""
    """Of the map's record that it was read from."""

    @property
    def is_present(self) -> bool:
        return self.confirmed and self.status != "missing"

    @property
    def is_estimated(self) -> bool:
        """Its depth is from colour, so its box is rough."""
        return self.depth_source != "sensor"

    @property
    def size_is_lower_bound(self) -> bool:
        return self.status == "partially_seen" or not self.is_whole
