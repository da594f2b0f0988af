"""RViz markers for storeys, rooms, walls and doorways."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.scene.structure import Storey
from s_agent_ros.nodes.rviz import markers
from s_agent_ros.sensors.frame import Message
from s_agent_ros.views.colors import DOORWAY_COLOR, color_of

_WALL_COLOR = (0.85, 0.85, 0.85)
# Lines lie this far over the floor, so that the floor map does not hide them.
_LIFT_M = 0.03
_LABEL_HEIGHT_M = 0.25


def structure_markers(storeys: Iterable[Storey]) -> Iterator[Message]:
    """Yield the markers under namespaces such as 'storey_1/walls', which RViz can hide."""
    for storey in storeys:
        z_m, prefix = storey.floor_z_m + _LIFT_M, storey.storey_id
        for room in storey.rooms:
            red, green, blue = (channel / 255 for channel in color_of(room.room_id))
            corners = [np.append(corner, z_m) for corner in room.outline.exterior.coords]
            yield markers.lines(f"{prefix}/rooms", pairwise(corners), (red, green, blue), 0.03)
            label = room.label + ("" if room.is_complete else ", partly seen")
            place = np.append(room.middle, z_m + _LABEL_HEIGHT_M)
            yield markers.text(f"{prefix}/rooms", label, place, (red, green, blue), _LABEL_HEIGHT_M)
        walls = [edge for w in storey.walls for edge in _frame(w.start, w.end, z_m, w.top_m)]
        doorways = [
            edge for d in storey.doorways for edge in _frame(d.start, d.end, z_m, d.height_m or 0)
        ]
        for name, edges, rgb in (
            ("walls", walls, _WALL_COLOR),
            ("doorways", doorways, DOORWAY_COLOR),
        ):
            if edges:
                yield markers.lines(f"{prefix}/{name}", edges, rgb, 0.02)


def _frame(
    start: Floats, end: Floats, z_m: float, height_m: float
) -> Iterable[tuple[Floats, Floats]]:
    """Return the edges of an upright rectangle."""
    heights_m = z_m + np.array([0, 0, height_m, height_m, 0])
    return pairwise(np.column_stack([[start, end, end, start, start], heights_m]))
