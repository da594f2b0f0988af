"""The values that belong to a map as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.snapshot import Outline, SearchRecord
from s_agent_ros.memory.scene.structure import Anchor
from s_agent_ros.provenance import Provenance

CORRECTION_COUNTER = "correction"
TRACK_COUNTER = "track"


@dataclass(frozen=True)
class MapProperties:
    """`Scene` has most of these fields too, and describes them."""

    frame: str = ""
    provenance: Provenance = field(default_factory=Provenance)
    camera_pose: Pose | None = None
    floor_z_m: float | None = None
    visit_start_ns: int = 0
    newest_ns: int = 0
    """The stamp of the newest keyframe, which need not be the one that was mapped last."""
    detector_pass_counts: Mapping[str, int] = field(default_factory=dict)
    glimpse_counts: Mapping[str, int] = field(default_factory=dict)
    word_searches: Mapping[str, SearchRecord] = field(default_factory=dict)
    regions: Mapping[str, Outline] = field(default_factory=dict)
    region_floors_m: Mapping[str, float] = field(default_factory=dict)
    anchors: Mapping[str, Anchor] = field(default_factory=dict)
    imported_lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The ids that each object list brought when it was last imported, by a digest of its path."""
    disagreement: str = ""
    """Why the robot's latest pose does not fit the map, if it does not."""
    counters: Mapping[str, int] = field(default_factory=dict)
    """The last number given out in each series, such as track ids, so that none is used twice."""

    @property
    def correction_count(self) -> int:
        """How often a loop closure or a new scale has moved the keyframes."""
        return self.counters.get(CORRECTION_COUNTER, 0)

    @property
    def last_track_id(self) -> int:
        return self.counters.get(TRACK_COUNTER, 0)

    def check_frame(self, frame: str, source: str, map_path: Path) -> None:
        """Refuse data from `source` that is in another fixed frame than the map."""
        if self.frame and self.frame != frame:
            raise InputError(
                f"{map_path} is mapped in the frame '{self.frame}', but {source} is in '{frame}'. "
                "Use another map file."
            )

    def check_has_scale(self, map_path: Path) -> None:
        """Refuse to add data in metres to a map whose unit is unknown."""
        if not self.provenance.has_scale:
            raise InputError(
                f"{map_path} has no scale, so metres would not fit it. See `s-agent scale`."
            )
