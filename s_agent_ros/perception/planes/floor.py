"""Finding the floor, which need not be at z = 0."""

from collections import deque

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.perception.planes.surfaces import Surfaces

_MIN_UPWARD = 0.9
_MIN_IMAGE_SHARE = 0.02
_LEVEL_THICKNESS_M = 0.05
_SAME_FLOOR_M = 0.12
_TILT_PER_M = 0.04
_KEYFRAMES_REMEMBERED = 100
_MAX_CAMERA_HEIGHT_M = 3.0


class FloorFinder:
    """The floor is the lowest level surface that recent keyframes saw."""

    def __init__(self) -> None:
        self._levels_m: deque[float] = deque(maxlen=_KEYFRAMES_REMEMBERED)

    def update(self, surfaces: Surfaces, camera_z_m: float) -> float | None:
        """The floor's height as this keyframe should take it, or None if none was seen yet."""
        level_m = _lowest_level_m(surfaces)
        if level_m is not None:
            self._levels_m.append(level_m)
        # The rest belong to another storey.
        below_m = np.array([z for z in self._levels_m if 0 < camera_z_m - z < _MAX_CAMERA_HEIGHT_M])
        if not below_m.size:
            return None
        floor_m = float(np.median(below_m[below_m < _lowest_trusted_m(below_m) + _SAME_FLOOR_M]))
        # The keyframe's own reading shares the error of its pose.
        is_floor_in_view = level_m is not None and abs(level_m - floor_m) < _SAME_FLOOR_M
        return level_m if is_floor_in_view else floor_m


def floor_cells(surfaces: Surfaces, floor_z_m: float | None) -> Mask:
    if floor_z_m is None:
        return np.zeros_like(surfaces.valid)
    height_m = surfaces.points[..., 2] - floor_z_m
    # A degree or two of error in the pose lifts the far floor.
    slack_m = np.where(surfaces.normals[..., 2] > _MIN_UPWARD, _TILT_PER_M * surfaces.depth_m, 0)
    return height_m < _LEVEL_THICKNESS_M + slack_m


def _lowest_trusted_m(levels_m: Floats) -> float:
    """Passes over a few low outliers, such as reflections in a polished floor."""
    return float(np.percentile(levels_m, 5, method="lower"))


def _lowest_level_m(surfaces: Surfaces) -> float | None:
    """The lowest large upward surface with next to nothing visible beneath it."""
    all_heights_m = surfaces.points[..., 2]
    heights_m = np.sort(all_heights_m[surfaces.normals[..., 2] > _MIN_UPWARD])
    enough = int(_MIN_IMAGE_SHARE * all_heights_m.size) + 1
    spreads_m = heights_m[enough:] - heights_m[:-enough]
    starts = np.flatnonzero(spreads_m < _LEVEL_THICKNESS_M)
    if not starts.size:
        return None
    start_m = heights_m[starts[0]]
    layer_m = heights_m[(heights_m >= start_m) & (heights_m < start_m + 2 * _LEVEL_THICKNESS_M)]
    level_m = float(np.median(layer_m))
    return level_m if np.sum(all_heights_m < level_m - _SAME_FLOOR_M) < enough / 2 else None
