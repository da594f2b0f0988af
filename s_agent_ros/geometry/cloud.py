"""Sets of 3D points, as N x 3 arrays."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose

_TRIM_PERCENT = 1.0
_YAW_STEP_DEG = 1.5
_MAX_YAW_POINTS = 800
_MAX_SAMPLE_POINTS = 200
_MAX_CLUSTER_CELLS = 100


class Cloud:
    """Points that can be searched for neighbours."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.bounds = bounds_of(points)
        self.size_m = float(np.linalg.norm(self.bounds[1] - self.bounds[0]))

    def share_near(self, other: Cloud, reach_m: float) -> float:
        """The share of these points within `reach_m` of one of the other's, from a sample."""
        sample, (low, high) = self._sample, other.bounds[..., None]
        is_close = ((sample > low - reach_m) & (sample < high + reach_m)).all(axis=0)
        if not is_close.any():
            return 0
        distances_m, _ = other._tree.query(sample.T[is_close], distance_upper_bound=reach_m)
        return float(np.count_nonzero(distances_m < np.inf) / len(is_close))

    @cached_property
    def box(self) -> Box:
        return upright_box(self.points)

    @cached_property
    def _tree(self) -> scipy.spatial.KDTree:
        return scipy.spatial.KDTree(self.points, balanced_tree=False)

    @cached_property
    def _sample(self) -> Floats:
        return _by_axis(self.points[:: len(self.points) // _MAX_SAMPLE_POINTS + 1])


def bounds_of(points: Floats) -> Floats:
    """The low and the high corner."""
    axes = _by_axis(points)
    return np.array([axes.min(axis=1), axes.max(axis=1)])


def thinned(points: Floats, voxel_m: float) -> Floats:
    """The mean of the points in each occupied voxel."""
    if not len(points):
        return points
    axes = _by_axis(points)
    cells = ((axes - axes.min(axis=1, keepdims=True)) / voxel_m).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells), tuple(cells.max(axis=1) + 1))
    _, voxel, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(voxel, axis) / counts for axis in axes])


def clusters(points: Floats, gap_m: float) -> Ints:
    """A number for each point, shared by all that no gap of about `gap_m` or more separates."""
    axes = _by_axis(points)
    offsets_m = axes - axes.min(axis=1, keepdims=True)
    gap_m = max(gap_m, float(offsets_m.max()) / _MAX_CLUSTER_CELLS)
    cells = tuple((offsets_m / gap_m).astype(int))
    occupied = np.zeros([axis.max() + 1 for axis in cells], bool)
    occupied[cells] = True
    return scipy.ndimage.label(occupied, np.ones((3, 3, 3)))[0][cells]


def upright_box(points: Floats) -> Box:
    """The gravity-aligned box around all but the outermost points, its x side the longer."""
    turn = Pose.from_yaw((0, 0, 0), _best_yaw_rad(points))
    low, high = _trimmed_bounds(turn.localise(points).T)
    extent, pose = high - low, turn @ Pose((low + high) / 2)
    if extent[1] > extent[0]:
        return Box(pose @ Pose.from_yaw((0, 0, 0), np.pi / 2), extent[[1, 0, 2]])
    return Box(pose, extent)


def _best_yaw_rad(points: Floats) -> float:
    """The heading of the smallest footprint that the points also hug.

    Area alone cannot choose for the L of a box seen from one corner: its diagonal fits as well.
    """
    level = points[:: len(points) // _MAX_YAW_POINTS + 1, :2]
    yaws_rad = np.radians(np.arange(0, 90, _YAW_STEP_DEG))
    cos, sin = np.cos(yaws_rad), np.sin(yaws_rad)
    turns = np.array([[cos, sin], [-sin, cos]], np.float32).swapaxes(1, 2)
    turned = turns @ (level - level[0]).T.astype(np.float32)
    low, high = _trimmed_bounds(turned)[..., None].astype(np.float32)
    to_nearest_side_m = np.minimum(np.abs(turned - low), np.abs(high - turned)).min(axis=0)
    cost_m = np.sqrt(np.prod(high - low, axis=0))[:, 0] + to_nearest_side_m.mean(axis=1)
    return float(yaws_rad[np.argmin(cost_m)])


def _trimmed_bounds(values: Floats) -> Floats:
    """Along the last axis. np.percentile gives the same, and takes five times as long."""
    ordered, last = np.sort(values), values.shape[-1] - 1
    below, share = divmod(last * _TRIM_PERCENT / 100, 1)
    outer, inner = int(below), min(last, int(below) + 1)
    ends, next_in = (ordered[..., [it, last - it]] for it in (outer, inner))
    return np.moveaxis(ends + share * (next_in - ends), -1, 0)


def _by_axis(points: Floats) -> Floats:
    """3 x N, in which NumPy works along a coordinate many times faster."""
    return np.ascontiguousarray(points.T)
