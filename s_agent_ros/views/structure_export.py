"""A storey's structure as plain data, for JSON."""

from typing import Any

import numpy as np
import shapely

from s_agent_ros.memory.scene.structure import Storey


def structure_record(storey: Storey) -> dict[str, Any]:
    """Return the storey with its parts. Lengths are in metres, and points are an x and a y."""
    rooms = [
        {
            "room_id": room.room_id,
            "name": room.name,
            "kinds": dict(room.kinds),
            "area_m2": _rounded(room.area_m2),
            "ceiling_m": _rounded(room.ceiling_m),
            "is_complete": room.is_complete,
            "open_share": _rounded(room.open_share),
            "outline": _rounded(shapely.get_coordinates(room.outline.exterior)[:-1]),
        }
        for room in storey.rooms
    ]
    walls = [
        {"wall_id": wall.wall_id, "start": _rounded(wall.start), "end": _rounded(wall.end)}
        for wall in storey.walls
    ]
    doorways = [
        {
            "doorway_id": doorway.doorway_id,
            "start": _rounded(doorway.start),
            "end": _rounded(doorway.end),
            "width_m": _rounded(doorway.width_m),
            "room_ids": doorway.room_ids,
        }
        for doorway in storey.doorways
    ]
    return {
        "storey_id": storey.storey_id,
        "floor_z_m": _rounded(storey.floor_z_m),
        "ceiling_m": _rounded(storey.ceiling_m),
        "rooms": rooms,
        "walls": walls,
        "doorways": doorways,
    }


def _rounded(numbers: Any) -> Any:
    return None if numbers is None else np.round(numbers, 3).tolist()
