"""The geometry of one depth image: points, normals, and the smooth patches that they form."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception.depth.denoising import denoised
from s_agent_ros.perception.depth.lifting import CREASE_REACH, lift
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.sensors.frame import Frame

_GRID_LONG_SIDE = 300
_MAX_STEP_SHARE = 0.025
"""Neighbours whose depths differ by more than this share lie on different surfaces."""


@dataclass(frozen=True, eq=False)
class Surfaces:
    """A depth image on a coarser grid. Every image starts with rows x columns."""

    depth_m: Floats
    """NaN where there is no usable reading."""
    points: Floats
    """In the fixed frame."""
    normals: Floats
    """In the fixed frame, toward the camera."""
    is_smooth: Mask
    """No crease runs through the cell."""
    eye: Floats
    """The camera's position."""

    @classmethod
    def of(cls, frame: Frame, max_range_m: float, to_device: ToDevice = np.asarray) -> Surfaces:
        depth_m = denoised(_without_cracks(depth_grid(frame, _GRID_LONG_SIDE)))
        depth_m[depth_m > max_range_m] = np.nan
        return cls.of_view(DepthView(frame.pose, frame.intrinsics, depth_m), to_device)

    @classmethod
    def of_view(cls, view: DepthView, to_device: ToDevice = np.asarray) -> Surfaces:
        return cls(view.depth_m, *lift(view, to_device), view.pose.position)

    @property
    def valid(self) -> Mask:
        return np.isfinite(self.depth_m)

    def patches(self, usable: Mask) -> Ints:
        """Number the smooth regions from 1; 0 is none. Steps and creases part them."""
        smooth = usable & self.is_smooth
        patches = connected_regions(self.depth_m, smooth)
        # The cells on a crease or an edge go to the patch beside them.
        distance, (rows, columns) = scipy.ndimage.distance_transform_edt(
            ~smooth, return_indices=True
        )
        step_m = np.abs(self.depth_m[rows, columns] - self.depth_m)
        joins = usable & (distance <= 2 * CREASE_REACH) & (step_m < _MAX_STEP_SHARE * self.depth_m)
        patches = np.where(joins, patches[rows, columns], 0)
        # What is rough all over, such as leaves, is a patch for as far as it holds together.
        rough = connected_regions(self.depth_m, usable & ~joins)
        return np.where(rough > 0, rough + patches.max(), patches)


def connected_regions(depth_m: Floats, usable: Mask) -> Ints:
    """Number from 1 the regions of `usable` that no step in depth divides."""
    cells = np.arange(depth_m.size).reshape(depth_m.shape)
    firsts, seconds = [], []
    for here, beside in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        is_level = np.abs(depth_m[here] - depth_m[beside]) < _MAX_STEP_SHARE * depth_m[here]
        linked = usable[here] & usable[beside] & is_level
        firsts.append(cells[here][linked])
        seconds.append(cells[beside][linked])
    ends = np.concatenate(firsts), np.concatenate(seconds)
    links = scipy.sparse.coo_array(
        (np.ones(ends[0].size, bool), ends), shape=(cells.size, cells.size)
    )
    _, regions = scipy.sparse.csgraph.connected_components(links, directed=False)
    return np.where(usable, regions.reshape(depth_m.shape) + 1, 0)


def depth_grid(frame: Frame, long_side: int) -> Floats:
    """The frame's depth in at most `long_side` cells a side, never blended across an edge."""
    scale = min(1, long_side / max(frame.depth_m.shape))
    height, width = (max(1, round(side * scale)) for side in frame.depth_m.shape)
    grid = cv2.resize(frame.depth_m, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(grid, np.float32)


def _without_cracks(depth_m: Floats) -> Floats:
    """Registering depth to colour leaves thin lines of holes, which would cut surfaces apart."""
    holes = np.isnan(depth_m)
    cracks = holes & ~scipy.ndimage.binary_opening(holes, np.ones((3, 3)))
    nearest = scipy.ndimage.distance_transform_edt(
        holes, return_distances=False, return_indices=True
    )
    return np.where(cracks, depth_m[tuple(nearest)], depth_m)
