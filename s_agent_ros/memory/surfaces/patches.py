"""Grouping surface voxels into connected pieces, and into patches that face one way."""

import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.memory.surfaces.voxel_map import SurfaceVoxels

UP = np.array([0.0, 0.0, 1.0])

# Voxels this many sides apart touch, which includes those that share only a corner.
_TOUCHING_VOXELS = 1.8
# A patch's normals lie within 25 degrees of one direction, so a bent wall is still one patch.
_MIN_FACING_COSINE = 0.9


class VoxelGraph:
    """Knows which voxels touch. A piece or a patch is an array of indices into the voxels."""

    def __init__(self, voxels: SurfaceVoxels) -> None:
        self.points = voxels.points
        self.normals = voxels.normals
        self.voxel_m = voxels.voxel_m
        tree = scipy.spatial.KDTree(self.points, balanced_tree=False)
        pairs = tree.query_pairs(_TOUCHING_VOXELS * self.voxel_m, output_type="ndarray")
        self._first, self._second = np.ascontiguousarray(pairs.T)

    def pieces(self, members: Mask, min_area_m2: float, groups: Ints | None = None) -> list[Ints]:
        """Return the connected pieces of `members`. Voxels of different groups never connect."""
        is_link = members[self._first] & members[self._second]
        first, second = self._first[is_link], self._second[is_link]
        if groups is not None:
            is_link = groups[first] == groups[second]
            first, second = first[is_link], second[is_link]
        links = scipy.sparse.coo_array(
            (np.ones(len(first), bool), (first, second)), shape=(len(members), len(members))
        )
        _, labels = scipy.sparse.csgraph.connected_components(links, directed=False)
        is_large = np.bincount(labels)[labels] * self.voxel_m**2 >= min_area_m2
        indices = np.flatnonzero(members & is_large)
        indices = indices[np.argsort(labels[indices], kind="stable")]
        starts = np.flatnonzero(np.diff(labels[indices])) + 1
        return np.split(indices, starts) if len(indices) else []

    def patches(self, direction: Floats, min_area_m2: float) -> list[Ints]:
        """Return the connected pieces whose surface faces in this direction."""
        return self.pieces(self.normals @ direction > _MIN_FACING_COSINE, min_area_m2)

    def area_m2(self, piece: Ints) -> float:
        return len(piece) * self.voxel_m**2


def within_reach(points: Floats, others: Floats, reach_m: float) -> Mask:
    """Return which of `points` have one of `others` within reach."""
    if not (len(points) and len(others)):
        return np.zeros(len(points), bool)
    tree = scipy.spatial.KDTree(others, balanced_tree=False)
    return np.isfinite(tree.query(points, distance_upper_bound=reach_m)[0])
