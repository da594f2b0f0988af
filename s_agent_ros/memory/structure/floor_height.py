"""Settling the floor's height from the whole map, since the front end knows only recent views."""

from itertools import islice

import numpy as np

from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.surfaces.voxel_map import surface_voxels
from s_agent_ros.perception.planes.floor import (
    MIN_NORMAL_Z,
    MIN_STOREY_HEIGHT_M,
    SAME_FLOOR_M,
    is_underfoot,
)

# Furniture's tops lie between these heights. A smaller step is drift, and a larger one a storey.
_MIN_TOP_HEIGHT_M = 0.3
_MAX_TOP_HEIGHT_M = 1.3
# A level that is larger than this is no table, but a floor at the top of some steps.
_MAX_TOP_AREA_M2 = 8.0
_AREA_CELL_M = 0.1
# A level's area is measured this far around the camera, so that several tables do not add up.
_AREA_REACH_M = 4.0
# A keyframe with a larger share of its surfaces beneath a level was not taken over that floor.
_MAX_BENEATH_SHARE = 0.05
_KEYFRAMES_AVERAGED = 100


def floor_corrections(keyframes: Keyframes, map_floor_z_m: float | None) -> dict[int, float]:
    """Compare the latest keyframe's floor with the map's. Return the floors that must change."""
    latest_id = keyframes.latest_id
    floor_z_m = keyframes.view(latest_id).floor_z_m

    # A keyframe that knows no floor, or took a table for it, gets the map's.
    if map_floor_z_m is not None and (floor_z_m is None or _is_raised(floor_z_m, map_floor_z_m)):
        return _corrections(keyframes, [latest_id], map_floor_z_m)

    # The first floor, or a lower one, corrects the earlier keyframes in the same way.
    if floor_z_m is not None and (map_floor_z_m is None or _is_raised(map_floor_z_m, floor_z_m)):
        return _corrections(keyframes, list(keyframes.views), floor_z_m)
    return {}


def current_floor_z_m(keyframes: Keyframes) -> float | None:
    """Return the height of the floor that the camera was last over, averaged over its keyframes."""
    floors_m = (view.floor_z_m for view in reversed(keyframes.views.values()))
    recent_m = np.array(list(islice((z for z in floors_m if z is not None), _KEYFRAMES_AVERAGED)))
    if not recent_m.size:
        return None
    return float(np.median(recent_m[np.abs(recent_m - recent_m[0]) < SAME_FLOOR_M]))


def _corrections(
    keyframes: Keyframes, keyframe_ids: list[int], floor_z_m: float
) -> dict[int, float]:
    corrections = {}
    is_table_by_level: dict[float, bool] = {}
    # The latest come first, as the level's area is measured around where it was last seen.
    for keyframe_id in reversed(keyframe_ids):
        view = keyframes.view(keyframe_id)
        if not is_underfoot(floor_z_m, view.pose.position[2]):
            continue
        if view.floor_z_m is None:
            if _may_be_over(keyframes, keyframe_id, floor_z_m):
                corrections[keyframe_id] = floor_z_m
        elif _is_raised(view.floor_z_m, floor_z_m):
            known_m = (z for z in is_table_by_level if abs(z - view.floor_z_m) < SAME_FLOOR_M)
            level_m = next(known_m, view.floor_z_m)
            if level_m not in is_table_by_level:
                is_table_by_level[level_m] = _is_table(keyframes, keyframe_id, level_m)
            if is_table_by_level[level_m]:
                corrections[keyframe_id] = floor_z_m
    return corrections


def _is_raised(level_z_m: float, floor_z_m: float) -> bool:
    return _MIN_TOP_HEIGHT_M < level_z_m - floor_z_m < _MAX_TOP_HEIGHT_M


def _is_table(keyframes: Keyframes, keyframe_id: int, level_z_m: float) -> bool:
    """Tell whether the surface map shows too little of a level for it to be a floor of its own."""
    center = np.array([*keyframes.view(keyframe_id).pose.position[:2], level_z_m])
    reach_m = np.array([_AREA_REACH_M, _AREA_REACH_M, SAME_FLOOR_M])
    voxels = surface_voxels(keyframes, np.array([center - reach_m, center + reach_m]))
    level_xy = voxels.points[voxels.normals[:, 2] > MIN_NORMAL_Z, :2]
    cell_count = len(np.unique(np.floor(level_xy / _AREA_CELL_M), axis=0))
    return cell_count * _AREA_CELL_M**2 < _MAX_TOP_AREA_M2


def _may_be_over(keyframes: Keyframes, keyframe_id: int, floor_z_m: float) -> bool:
    """Tell whether a keyframe neither sees beneath the floor, nor is wholly a storey above it."""
    heights_m = keyframes.depth(keyframe_id).heights_m() - floor_z_m
    camera_height_m = keyframes.view(keyframe_id).pose.position[2] - floor_z_m
    if min(camera_height_m, np.nanmin(heights_m, initial=np.inf)) > MIN_STOREY_HEIGHT_M:
        return False
    beneath_count = np.sum(heights_m < -_MIN_TOP_HEIGHT_M)
    return bool(beneath_count <= _MAX_BENEATH_SHARE * np.isfinite(heights_m).sum())
