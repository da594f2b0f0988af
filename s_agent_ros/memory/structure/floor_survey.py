"""Building the floor map from the keyframes' depth."""

import numpy as np
import scipy

from s_agent_ros.memory.scene.floor_map import FREE, LAYER_M, LAYERS, OCCUPIED, FloorMap
from s_agent_ros.memory.scene.keyframes import Keyframes

_MAX_KEYFRAMES = 400
_POINT_STRIDE, _RAY_STRIDE = 3, 16
_SAMPLES_A_RAY = 60
_MIN_POINTS = 3


def survey(keyframes: Keyframes, floor_z_m: float) -> FloorMap:
    """A cell is free if a ray crossed it within the layers and no surface stands on it."""
    keyframe_ids = list(keyframes.views)[:: len(keyframes.views) // _MAX_KEYFRAMES + 1]
    clouds = [(it, keyframes.depth(it).sampled(_POINT_STRIDE)) for it in keyframe_ids]
    path = np.array([keyframes.view(it).pose.position for it in keyframe_ids])
    floor = FloorMap.unseen(np.vstack([path, *(points for _, points in clouds)]), floor_z_m)
    counts = np.zeros(floor.surfaces.shape, np.int32)
    shares = np.linspace(0, 1, _SAMPLES_A_RAY)[:, None, None]
    for camera, (_, points) in zip(path, clouds, strict=True):
        rows, columns, layers, _ = floor.indices(points)
        low = layers < LAYERS
        np.add.at(counts, (rows[low], columns[low], layers[low]), 1)
        on_floor = np.abs(points[:, 2] - floor_z_m) < LAYER_M
        floor.is_ground[rows[on_floor], columns[on_floor]] = True
        rays = camera + shares * (points[::_RAY_STRIDE] - camera)
        rows, columns, layers, _ = floor.indices(rays.reshape(-1, 3))
        floor.cells[rows[layers < LAYERS], columns[layers < LAYERS]] = FREE
    # Far from the camera, the points lie more than a cell apart.
    floor.is_ground[:] |= scipy.ndimage.binary_closing(floor.is_ground, np.ones((3, 3)))
    floor.surfaces[:] = counts >= _MIN_POINTS
    floor.cells[floor.surfaces[..., 0]] = FREE
    floor.cells[floor.surfaces[..., 1:].any(axis=2)] = OCCUPIED
    return floor
