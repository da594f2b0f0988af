"""Sets of 3D points, as N x 3 arrays."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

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
        self.bounds = np.array([points.min(axis=0), points.max(axis=0)])
        self.size_m = float(np.linalg.norm(self.bounds[1] - self.bounds[0]))

    def share_near(self, other: Cloud, reach_m: float) -> float:
        """The share of these points within `reach_m` of one of the other's, from a sample."""
        sample = self.points[:: len(self.points) // _MAX_SAMPLE_POINTS + 1]
        distances_m, _ = other._tree.query(sample, distance_upper_bound=reach_m)
        return float(np.isfinite(distances_m).mean())

    @cached_property
    def box(self) -> Box:
        return upright_box(self.points)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)


def thinned(points: Floats, voxel_m: float) -> Floats:
    """The mean of the points in each occupied voxel."""
    if not len(points):
        return points
    cells = np.floor((points - points.min(axis=0)) / voxel_m).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1))
    _, voxel, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(voxel, axis) / counts for axis in points.T])


def clusters(points: Floats, gap_m: float) -> Ints:
    """A number for each point, shared by all that no gap of about `gap_m` or more separates."""
    gap_m = max(gap_m, float(np.ptp(points, axis=0).max()) / _MAX_CLUSTER_CELLS)
    cells = tuple(np.floor((points - points.min(axis=0)) / gap_m).astype(int).T)
    occupied = np.zeros([axis.max() + 1 for axis in cells], bool)
    occupied[cells] = True
    return ndimage.label(occupied, np.ones((3, 3, 3)))[0][cells]


def upright_box(points: Floats) -> Box:
    """The gravity-aligned box around all but the outermost points, its x side the longer."""
    turn = Pose.from_yaw((0, 0, 0), _best_yaw_rad(points))
    low, high = _bounds(turn.inverse().apply(points))
    extent, pose = high - low, turn @ Pose((low + high) / 2)
    if extent[1] > extent[0]:
        return Box(pose @ Pose.from_yaw((0, 0, 0), np.pi / 2), extent[[1, 0, 2]])
    return Box(pose, extent)


def _best_yaw_rad(points: Floats) -> float:
    """The heading of the smallest footprint that the points also hug.

    Area alone cannot choose for the L of a box seen from one corner: its diagonal fits as well.
    """
    x, y, _ = points[:: len(points) // _MAX_YAW_POINTS + 1].T
    yaws_rad = np.radians(np.arange(0, 90, _YAW_STEP_DEG))
    cos, sin = np.cos(yaws_rad), np.sin(yaws_rad)
    turned = np.dstack([np.outer(x, cos) + np.outer(y, sin), np.outer(y, cos) - np.outer(x, sin)])
    low, high = _bounds(turned)
    to_nearest_side_m = np.minimum(np.abs(turned - low), np.abs(high - turned)).min(axis=2)
    cost_m = np.sqrt(np.prod(high - low, axis=1)) + to_nearest_side_m.mean(axis=0)
    return float(yaws_rad[np.argmin(cost_m)])


def _bounds(values: Floats) -> Floats:
    return np.percentile(values, [_TRIM_PERCENT, 100 - _TRIM_PERCENT], axis=0)
