"""Building the floor map from the keyframes' depth."""

import numpy as np
import scipy

from s_agent_ros.memory.scene.floor_map import FREE, LAYER_M, LAYERS, OCCUPIED, FloorMap
from s_agent_ros.memory.scene.keyframes import Keyframes

_MAX_KEYFRAMES = 400
_POINT_STRIDE_CELLS = 3
_POINTS_PER_RAY = 16
_SAMPLES_PER_RAY = 60
_MIN_POINTS_PER_SURFACE = 3


def build_floor_map(keyframes: Keyframes, floor_z_m: float) -> FloorMap:
    """Build the floor map. A cell is free if a ray passed low over it and nothing stands on it."""
    keyframe_ids = list(keyframes.views)[:: len(keyframes.views) // _MAX_KEYFRAMES + 1]
    clouds = [
        keyframes.depth(keyframe_id).sampled(_POINT_STRIDE_CELLS) for keyframe_id in keyframe_ids
    ]
    cameras = np.array([keyframes.view(keyframe_id).pose.position for keyframe_id in keyframe_ids])
    floor = FloorMap.unseen(np.vstack([cameras, *clouds]), floor_z_m)
    point_counts = np.zeros(floor.surfaces.shape, np.int32)
    ray_shares = np.linspace(0, 1, _SAMPLES_PER_RAY)[:, None, None]
    for camera, points in zip(cameras, clouds, strict=True):
        # Count the points in each layer of each cell.
        rows, columns, layers, _ = floor.indices(points)
        is_low = layers < LAYERS
        np.add.at(point_counts, (rows[is_low], columns[is_low], layers[is_low]), 1)
        on_floor = np.abs(points[:, 2] - floor_z_m) < LAYER_M
        floor.is_ground[rows[on_floor], columns[on_floor]] = True

        # Free the cells that the rays to some of those points pass over.
        samples = camera + ray_shares * (points[::_POINTS_PER_RAY] - camera)
        rows, columns, layers, _ = floor.indices(samples.reshape(-1, 3))
        floor.cells[rows[layers < LAYERS], columns[layers < LAYERS]] = FREE

    # Far from the camera, the floor's points lie more than a cell apart, so the gaps are closed.
    floor.is_ground[:] |= scipy.ndimage.binary_closing(floor.is_ground, np.ones((3, 3)))
    floor.surfaces[:] = point_counts >= _MIN_POINTS_PER_SURFACE
    floor.cells[floor.surfaces[..., 0]] = FREE
    floor.cells[floor.surfaces[..., 1:].any(axis=2)] = OCCUPIED
    return floor
