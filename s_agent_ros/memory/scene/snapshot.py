"""Scene Memory as questions see it: an unchanging snapshot of the map."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from s_agent_ros.geometry.arrays import Vector3
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.object_index import ObjectIndex
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.provenance import DepthSource, Provenance

Outline = tuple[tuple[float, float], ...]
"""The x and y of a polygon's corners."""


class UnplacedSighting(NamedTuple):
    """A keyframe that seems to show a thing, with too little depth to place it."""

    view: str
    seen_from: Vector3
    direction: Vector3


@dataclass(frozen=True)
class SearchRecord:
    """A search of the stored keyframes that a question set off."""

    keyframe_count: int
    """How many the map had taken at the time."""
    searched_count: int
    lead: UnplacedSighting | None = None


@dataclass(frozen=True)
class Scene:
    frame: str = ""
    """The fixed frame; empty until something is mapped or imported."""
    objects: tuple[SceneObject, ...] = ()
    """Confirmed or not."""
    keyframe_count: int = 0
    searches: Mapping[str, int] = field(default_factory=dict)
    """How many keyframes were searched for each label. Finding none of any other says nothing."""
    camera_pose: Pose | None = None
    """The latest pose of the camera's optical frame (z forward, x right, y down)."""
    floor_z_m: float | None = None
    """Once a camera has seen the floor."""
    glimpses: Mapping[str, int] = field(default_factory=dict)
    """How many keyframes seemed to show each label, with too little depth to place it."""
    lookups: Mapping[str, SearchRecord] = field(default_factory=dict)
    regions: Mapping[str, Outline] = field(default_factory=dict)
    keyframes_taken: int = 0
    """Those since evicted included."""
    correction_count: int = 0
    """How often a loop closure has moved the keyframes."""
    latest_ns: int | None = None
    """The stamp of the latest view."""
    visit_start_ns: int = 0
    """That of the first keyframe after the latest long pause."""
    depth_source: DepthSource = "sensor"
    """Of the latest view."""
    provenance: Provenance = field(default_factory=Provenance)
    disagreement: str = ""
    """Why the robot's present poses do not fit the map, if they do not."""
    index: ObjectIndex = field(default=ObjectIndex(()), repr=False, compare=False)
    """It follows `objects`. A copy of the scene with the same objects shares it."""

    def __post_init__(self) -> None:
        if self.index.objects is not self.objects:
            object.__setattr__(self, "index", ObjectIndex(self.objects))

    @property
    def confirmed_objects(self) -> tuple[SceneObject, ...]:
        """Less those that are missing."""
        return self.index.present

    def find(self, object_id: str) -> SceneObject | None:
        """By its id, or else by a former one."""
        return self.index.by_id.get(object_id)


def view_name(keyframe_id: int) -> str:
    return f"kf_{keyframe_id}"


def keyframe_id_of(view: str) -> int:
    return int(view.removeprefix("kf_"))
