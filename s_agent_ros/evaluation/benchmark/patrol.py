"""A robot's path round the free middle of a room: one lap each way, looking toward the walls."""

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from s_agent_ros.evaluation.benchmark.arranger import Arranger
from s_agent_ros.evaluation.room_layout import Camera, Waypoint
from s_agent_ros.geometry.arrays import Floats

_FRAMES_PER_LAP = 29
_TURNING_FRAMES = 4
_STANDOFF_M = 1.15
_MIN_RADIUS_M = 0.3
_INNER_RADIUS_SHARE = 0.6
_LOOK_AHEAD_DEG = 32
_OUTER_TILT_DOWN_DEG = 22
_INNER_TILT_DOWN_DEG = 11
_CAMERA_HEIGHT_RANGE_M = 1.1, 1.4


def patrol(room: Arranger, start_s: float) -> Camera:
    """Plan the camera's path. Its frames are so far apart that most become keyframes."""
    random = room.random
    lap_deg = random.uniform(0, 360) + np.arange(_FRAMES_PER_LAP) * 360 / _FRAMES_PER_LAP
    radii_m = _free_radii_m(room, lap_deg)
    outer = _lap(lap_deg, radii_m, _LOOK_AHEAD_DEG, _OUTER_TILT_DOWN_DEG)
    inner = _lap(lap_deg, _INNER_RADIUS_SHARE * radii_m, -_LOOK_AHEAD_DEG, _INNER_TILT_DOWN_DEG)
    turning = np.linspace(outer[-1], inner[-1], _TURNING_FRAMES + 2)[1:-1]
    waypoints = [
        Waypoint(
            at_m=tuple((room.size_m[:2] / 2 + radius_m * _toward(bearing_deg)).round(3)),
            heading_deg=round(bearing_deg + ahead_deg, 1),
            tilt_down_deg=round(tilt_deg + random.uniform(-1.5, 1.5), 1),
        )
        for bearing_deg, radius_m, ahead_deg, tilt_deg in [*outer, *turning, *inner[::-1]]
    ]
    return Camera(
        height_m=round(random.uniform(*_CAMERA_HEIGHT_RANGE_M), 2),
        rate_hz=1,
        start_s=start_s,
        frame_count=len(waypoints),
        waypoints=waypoints,
        noise_seed=int(random.integers(2**31)),
    )


def _lap(bearings_deg: Floats, radii_m: Floats, ahead_deg: float, tilt_deg: float) -> Floats:
    """Return a row per frame: bearing and radius from the middle, look-ahead angle, and tilt."""
    return np.column_stack(np.broadcast_arrays(bearings_deg, radii_m, ahead_deg, tilt_deg))


def _free_radii_m(room: Arranger, bearings_deg: Floats) -> Floats:
    """Return how far from the middle the camera can go at each bearing, smoothed along the lap."""
    middle = room.size_m[:2] / 2
    walls = shapely.box(0, 0, *room.size_m[:2]).exterior
    obstacles = shapely.union_all([walls, *room.footprints()])
    steps_m = np.arange(0, room.size_m.max(), 0.05)
    points = shapely.points(middle + steps_m[:, None, None] * _toward(bearings_deg))
    radii_m = steps_m[shapely.dwithin(obstacles, points, _STANDOFF_M).argmax(axis=0)]
    radii_m = minimum_filter1d(radii_m, 3, mode="wrap").clip(_MIN_RADIUS_M)
    return gaussian_filter1d(radii_m, 1, mode="wrap")


def _toward(bearing_deg: Floats) -> Floats:
    return np.stack([np.cos(np.radians(bearing_deg)), np.sin(np.radians(bearing_deg))], axis=-1)
