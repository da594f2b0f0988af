"""Building the floor map from the surface map."""

import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.memory.scene.floor_map import FREE, LAYER_M, LAYERS, OCCUPIED, FloorMap
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.surfaces.voxel_map import SurfaceVoxels, surface_voxels
from s_agent_ros.perception.planes.floor import may_be_floor

# Keyframes this far from all others are stray poses, or another place.
_MAX_GAP_M = 50.0
# Every this many rows and columns of a keyframe's empty space give one ray.
_RAY_STRIDE_CELLS = 3
_SAMPLES_PER_RAY = 60
# A voxel that one frame measured is a speck of noise unless it has this many neighbours.
_MIN_NEIGHBOURS = 2
_NEIGHBOUR_REACH_VOXELS = 2.5


def build_floor_map(keyframes: Keyframes, floor_z_m: float) -> FloorMap:
    """Build the floor map. A cell is free if space low over it is empty and holds no surface."""
    keyframe_ids, cameras = _main_group(keyframes)
    bounds = np.array([[-np.inf] * 3, [np.inf, np.inf, floor_z_m + LAYERS * LAYER_M]])
    voxels = surface_voxels(keyframes, bounds, keyframe_ids)
    seen_from = cameras[np.searchsorted(keyframe_ids, voxels.last_keyframe_ids)]
    ranges_m = np.linalg.norm(voxels.points - seen_from, axis=1)
    heights_m = voxels.points[:, 2] - floor_z_m
    is_tilted_floor = (heights_m >= LAYER_M) & may_be_floor(heights_m, voxels.normals, ranges_m)
    points = voxels.points[_is_solid(voxels) & ~is_tilted_floor]
    # Cells that were smaller than the voxels would leave gaps in walls.
    floor = FloorMap.unseen(np.vstack([cameras, points]), floor_z_m, voxels.voxel_m)

    # Free the cells that empty space reaches over.
    for view in voxels.empty_views.values():
        rows, columns, layers, on_grid = floor.indices(_ray_samples(view))
        is_low = on_grid & (layers < LAYERS)
        floor.cells[rows[is_low], columns[is_low]] = FREE

    # Every surface above the floor is an obstacle, whether or not it has a name.
    rows, columns, layers, _ = floor.indices(points)
    is_low = layers < LAYERS
    floor.surfaces[rows[is_low], columns[is_low], layers[is_low]] = True
    floor.cells[floor.surfaces[..., 0]] = FREE
    floor.cells[floor.surfaces[..., 1:].any(axis=2)] = OCCUPIED

    # Far from the camera, the floor's points lie more than a cell apart, so the gaps are closed.
    rows, columns, _, on_grid = floor.indices(voxels.points)
    on_floor = on_grid & (np.abs(heights_m) < LAYER_M)
    floor.is_ground[rows[on_floor], columns[on_floor]] = True
    floor.is_ground[:] |= scipy.ndimage.binary_closing(floor.is_ground, np.ones((3, 3)))
    return floor


def _main_group(keyframes: Keyframes) -> tuple[list[int], Floats]:
    """Return the ids and positions of the largest group, as a far one would coarsen the grid."""
    cameras = np.array([view.pose.position for view in keyframes.views.values()])
    squares, square_numbers = np.unique(
        np.floor(cameras[:, :2] / _MAX_GAP_M), axis=0, return_inverse=True
    )
    tree = scipy.spatial.KDTree(squares)
    _, groups = scipy.sparse.csgraph.connected_components(tree.sparse_distance_matrix(tree, 1.5))
    groups = groups[square_numbers.ravel()]
    is_main = groups == np.bincount(groups).argmax()
    return np.array(list(keyframes.views))[is_main].tolist(), cameras[is_main]


def _is_solid(voxels: SurfaceVoxels) -> Mask:
    is_solid = voxels.view_counts > 1
    distances_m, _ = scipy.spatial.KDTree(voxels.points, balanced_tree=False).query(
        voxels.points[~is_solid],
        [_MIN_NEIGHBOURS + 1],
        distance_upper_bound=_NEIGHBOUR_REACH_VOXELS * voxels.voxel_m,
    )
    is_solid[~is_solid] = np.isfinite(distances_m[:, 0])
    return is_solid


def _ray_samples(view: DepthView) -> Floats:
    camera, shares = view.pose.position, np.linspace(0, 1, _SAMPLES_PER_RAY)[:, None, None]
    return (camera + shares * (view.sampled(_RAY_STRIDE_CELLS) - camera)).reshape(-1, 3)
