"""The read-only snapshot of the map that questions use."""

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


class Glimpse(NamedTuple):
    """A keyframe that seems to show an object, but has too little depth to place it."""

    view: str
    seen_from: Vector3
    direction: Vector3


@dataclass(frozen=True)
class SearchRecord:
    """The record of one search of the stored keyframes for a word."""

    keyframe_count: int
    """How many keyframes the map had taken at the time, including those since evicted."""
    searched_count: int
    """How many keyframes were searched."""
    lead: Glimpse | None = None
    """Where to look for the object, if the search saw it but could not place it."""


@dataclass(frozen=True)
class Scene:
    """The map's objects and properties at one moment."""

    frame: str = ""
    """The fixed frame's name. It is empty until something is mapped or imported."""
    objects: tuple[SceneObject, ...] = ()
    """All objects, including candidates and missing objects."""
    keyframe_count: int = 0
    detector_pass_counts: Mapping[str, int] = field(default_factory=dict)
    """How many keyframes were searched for each label. The detector never looked for any other."""
    camera_pose: Pose | None = None
    """The latest pose of the camera's optical frame (z forward, x right, y down)."""
    body_pose: Pose | None = None
    """The present pose of the robot's base (x forward, z up), if the agent node has it from TF."""
    stale_pose: str = ""
    """Why the agent node does not know where the robot is now, if it does not."""
    floor_z_m: float | None = None
    """The floor's height in the fixed frame, once a camera has seen the floor."""
    glimpse_counts: Mapping[str, int] = field(default_factory=dict)
    """How many keyframes seemed to show each label, with too little depth to place it."""
    word_searches: Mapping[str, SearchRecord] = field(default_factory=dict)
    """The latest search for each word or description that a question has brought."""
    regions: Mapping[str, Outline] = field(default_factory=dict)
    """The areas of the floor that users have named."""
    keyframes_taken: int = 0
    """How many keyframes were ever taken, including those since evicted."""
    correction_count: int = 0
    """How often a loop closure or a new scale has moved the keyframes."""
    latest_ns: int | None = None
    """The present: the live camera's stamp, or else the newest keyframe's."""
    newest_ns: int = 0
    """The stamp of the newest keyframe, which need not be the one that was mapped last."""
    visit_start_ns: int = 0
    """The stamp of the first keyframe after the latest long pause."""
    depth_source: DepthSource = "sensor"
    """The depth source of the latest keyframe."""
    provenance: Provenance = field(default_factory=Provenance)
    disagreement: str = ""
    """Why the robot's present poses do not fit the map, if they do not."""
    index: ObjectIndex = field(default=ObjectIndex(()), repr=False, compare=False)
    """The index of `objects`. Copies of the scene that have the same objects share one index."""

    def __post_init__(self) -> None:
        if self.index.objects is not self.objects:
            object.__setattr__(self, "index", ObjectIndex(self.objects))

    @property
    def confirmed_objects(self) -> tuple[SceneObject, ...]:
        """The confirmed objects that are not missing."""
        return self.index.present

    def find(self, object_id: str) -> SceneObject | None:
        """Return the object that has this id, or else the object that once had it."""
        return self.index.by_id.get(object_id)


def view_name(keyframe_id: int) -> str:
    return f"kf_{keyframe_id}"


def keyframe_id_of(view: str) -> int:
    return int(view.removeprefix("kf_"))
