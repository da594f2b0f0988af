"""The read-only description of an object that questions use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from s_agent_ros.geometry.arrays import Vector3
from s_agent_ros.geometry.box import Box
from s_agent_ros.provenance import DepthSource

Status = Literal["tracked", "partially_seen", "occluded", "inferred", "missing"]
Source = Literal["camera", "import"]

UNKNOWN = "unknown"
"""The class of a solid object that the surface map shows, but that no label fits."""


@dataclass(frozen=True)
class VisualClue:
    """Where one keyframe shows an object."""

    view: str
    """The keyframe's name, such as 'kf_12'."""
    bbox: tuple[int, int, int, int]
    """The left, top, right and bottom of the object's box, in that keyframe's pixels."""
    descriptor: str = ""


@dataclass(frozen=True)
class Event:
    """A change that the camera found. It happened between `after_ns` and `stamp_ns`."""

    kind: Literal["appeared", "moved", "went_missing", "returned"]
    after_ns: int
    stamp_ns: int
    place: Vector3
    former_place: Vector3 | None = None
    """The place that the object moved from."""
    views: tuple[str, ...] = ()
    """The keyframes that showed the object's place empty, or its former place if it moved."""


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One object in the map, which the camera saw or a user imported."""

    object_id: str
    class_name: str
    box: Box
    orientation: Vector3 | None = None
    """The direction that the object faces, if that is known."""
    status: Status = "tracked"
    visual_clues: tuple[VisualClue, ...] = ()
    """One clue for each keyframe that shows the object, the best first."""
    source: Source = "import"
    confirmed: bool = True
    """The judge accepts its label, or its class is `UNKNOWN`. Otherwise it is a candidate."""
    label_agreement: float = 1.0
    """The judge's probability that the object is a `class_name`."""
    label_probabilities: Mapping[str, float] = field(default_factory=dict)
    """The judge's probability for each label that is not ruled out, the likeliest first."""
    reasons: tuple[str, ...] = ()
    """What spoke for and against the likeliest label, as sentences."""
    rival_class: str | None = None
    """Another class that the models think nearly as likely."""
    uncertainty_m: float = 0.0
    """How far a face of the box may be off."""
    also_called: Mapping[str, float] = field(default_factory=dict)
    """Words that were checked against the object, and how well each fits, from 0 to 1."""
    is_whole: bool = True
    """False if only a part of the object was measured, whatever its status has become since."""
    lower_bound_sides: tuple[bool, bool, bool] = (False, False, False)
    """Which sides of the box were not seen from end to end. See `is_lower_bound_along`."""
    whole_side_uncertainty_m: float | None = None
    """How far an end of any other side may be off. None stands for `uncertainty_m`."""
    first_seen_ns: int | None = None
    last_seen_ns: int | None = None
    history: tuple[Event, ...] = ()
    """The object's events, the oldest first."""
    former_ids: tuple[str, ...] = ()
    """The ids that the object had before a rename, merge or move. They still resolve to it."""
    is_pinned: bool = False
    depth_source: DepthSource = "sensor"
    """The sightings' most common depth source. It has no meaning for an imported object."""
    record_digest: bytes = b""
    """A hash of the stored record that the object was read from."""

    @property
    def is_present(self) -> bool:
        return self.confirmed and self.status != "missing"

    @property
    def is_unknown(self) -> bool:
        return self.class_name == UNKNOWN

    @property
    def is_named(self) -> bool:
        """Whether the object is confirmed under a class that says what it is."""
        return self.confirmed and not self.is_unknown

    @property
    def is_judged(self) -> bool:
        """False for an import, and for an object of format 4 whose track has not changed since."""
        return bool(self.label_probabilities)

    @property
    def is_estimated(self) -> bool:
        """Whether the depth was estimated from colour images, which makes the box rough."""
        return self.depth_source != "sensor"

    @property
    def size_is_lower_bound(self) -> bool:
        return self.status == "partially_seen" or not self.is_whole

    def is_lower_bound_along(self, *axes: int) -> bool:
        """Return whether the object may be longer than its box along any of these axes."""
        if not any(self.lower_bound_sides):
            return self.size_is_lower_bound
        return any(self.lower_bound_sides[axis] for axis in axes)

    def uncertainty_along_m(self, *axes: int) -> float:
        """Return how far an end of the box's sides along these axes may be off."""
        if self.whole_side_uncertainty_m is None or self.is_lower_bound_along(*axes):
            return self.uncertainty_m
        return self.whole_side_uncertainty_m
