"""Giving the parts of a building ids that last, by a stored point in each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely

from s_agent_ros.geometry.arrays import Floats, vector3
from s_agent_ros.memory.scene.structure import Anchor, Storey
from s_agent_ros.perception.planes.floor import MIN_STOREY_HEIGHT_M

# A wall's anchor lies this far before it, which tells the two faces of one wall apart.
_WALL_OFFSET_M = 0.2
_WALL_REACH_M = 0.18
_DOORWAY_REACH_M = 0.4


def with_ids(storey: Storey, anchors: dict[str, Anchor]) -> Storey:
    """Give each part the id of an anchor in it. A part that has none adds one to `anchors`."""

    def ids(stem: str, shapes: Sequence[shapely.Geometry], points: Sequence[Floats]) -> list[str]:
        return _ids(stem, shapes, points, storey.floor_z_m, anchors)

    room_ids = ids(
        "room", [room.outline for room in storey.rooms], [room.middle for room in storey.rooms]
    )
    wall_ids = ids(
        "wall",
        [wall.line.offset_curve(_WALL_OFFSET_M).buffer(_WALL_REACH_M) for wall in storey.walls],
        [wall.middle + _WALL_OFFSET_M * wall.normal for wall in storey.walls],
    )
    middles = [doorway.middle for doorway in storey.doorways]
    doorway_ids = ids(
        "doorway", [shapely.Point(middle).buffer(_DOORWAY_REACH_M) for middle in middles], middles
    )
    return replace(
        storey,
        rooms=tuple(
            replace(room, room_id=room_id, name=anchors[room_id].name)
            for room, room_id in zip(storey.rooms, room_ids, strict=True)
        ),
        walls=tuple(
            replace(wall, wall_id=wall_id)
            for wall, wall_id in zip(storey.walls, wall_ids, strict=True)
        ),
        doorways=tuple(
            replace(doorway, doorway_id=doorway_id)
            for doorway, doorway_id in zip(storey.doorways, doorway_ids, strict=True)
        ),
    )


def moved_anchors(
    anchors: Mapping[str, Anchor], move: Callable[[Floats], Floats]
) -> dict[str, Anchor]:
    return {
        part_id: anchor._replace(point=vector3(move(np.array(anchor.point))))
        for part_id, anchor in anchors.items()
    }


def _ids(
    stem: str,
    shapes: Sequence[shapely.Geometry],
    points: Sequence[Floats],
    floor_z_m: float,
    anchors: dict[str, Anchor],
) -> list[str]:
    own = [part_id for part_id in anchors if part_id.startswith(f"{stem}_")]
    # Where two rooms have turned out to be one, a named one's id stays, or else the older.
    own.sort(key=lambda part_id: (not anchors[part_id].name, len(part_id), part_id))
    places = np.reshape([anchors[part_id].point for part_id in own], (-1, 3))
    is_free = np.abs(places[:, 2] - floor_z_m) < MIN_STOREY_HEIGHT_M / 2

    ids, count = [], len(own)
    for shape, point in zip(shapes, points, strict=True):
        inside = np.flatnonzero(is_free & shapely.intersects_xy(shape, *places[:, :2].T))
        if inside.size:
            is_free[inside[0]] = False
            ids.append(own[inside[0]])
        else:
            count += 1
            ids.append(f"{stem}_{count}")
            anchors[ids[-1]] = Anchor(vector3(np.round([*point, floor_z_m], 3)))
    return ids
