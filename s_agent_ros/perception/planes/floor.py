"""Finding the floor, which need not be at z = 0."""

from collections import deque

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.perception.planes.surfaces import Surfaces

# A surface faces upward if its unit normal has at least this z.
_MIN_NORMAL_Z = 0.9
# A level surface covers this share of the image within the thickness below.
_MIN_IMAGE_SHARE = 0.02
_LEVEL_THICKNESS_M = 0.05
_SAME_FLOOR_M = 0.12
# A degree or two of error in the pose raises the floor by this much for each metre of depth.
_TILT_PER_M = 0.04
_KEYFRAMES_REMEMBERED = 100
_MAX_CAMERA_HEIGHT_M = 3.0


class FloorFinder:
    """Tracks the floor, as the lowest level surface that recent keyframes saw."""

    def __init__(self) -> None:
        self._levels_m: deque[float] = deque(maxlen=_KEYFRAMES_REMEMBERED)

    def update(self, surfaces: Surfaces, camera_z_m: float) -> float | None:
        """Add a keyframe. Return the floor's height for it, or None if no floor was seen yet."""
        level_m = _lowest_level_m(surfaces)
        if level_m is not None:
            self._levels_m.append(level_m)
        # Levels above the camera or far below it belong to another storey.
        below_m = np.array([z for z in self._levels_m if 0 < camera_z_m - z < _MAX_CAMERA_HEIGHT_M])
        if not below_m.size:
            return None
        floor_m = float(np.median(below_m[below_m < _lowest_trusted_m(below_m) + _SAME_FLOOR_M]))
        # The keyframe's own measurement is preferred, as it has the same pose error as its points.
        is_floor_in_view = level_m is not None and abs(level_m - floor_m) < _SAME_FLOOR_M
        return level_m if is_floor_in_view else floor_m


def floor_cells(surfaces: Surfaces, floor_z_m: float | None) -> Mask:
    """Return the cells that lie on or below the floor."""
    if floor_z_m is None:
        return np.zeros_like(surfaces.valid)
    height_m = surfaces.points[..., 2] - floor_z_m
    slack_m = np.where(surfaces.normals[..., 2] > _MIN_NORMAL_Z, _TILT_PER_M * surfaces.depth_m, 0)
    return height_m < _LEVEL_THICKNESS_M + slack_m


def _lowest_trusted_m(levels_m: Floats) -> float:
    """Return the lowest level but for a few outliers, such as reflections in a polished floor."""
    return float(np.percentile(levels_m, 5, method="lower"))


def _lowest_level_m(surfaces: Surfaces) -> float | None:
    """Return the height of the lowest large level surface, unless much is visible beneath it."""
    all_heights_m = surfaces.points[..., 2]
    heights_m = np.sort(all_heights_m[surfaces.normals[..., 2] > _MIN_NORMAL_Z])
    min_cells = int(_MIN_IMAGE_SHARE * all_heights_m.size) + 1
    spreads_m = heights_m[min_cells:] - heights_m[:-min_cells]
    starts = np.flatnonzero(spreads_m < _LEVEL_THICKNESS_M)
    if not starts.size:
        return None
    start_m = heights_m[starts[0]]
    layer_m = heights_m[(heights_m >= start_m) & (heights_m < start_m + 2 * _LEVEL_THICKNESS_M)]
    level_m = float(np.median(layer_m))
    return level_m if np.sum(all_heights_m < level_m - _SAME_FLOOR_M) < min_cells / 2 else None
