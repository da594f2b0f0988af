"""The geometry of one depth image: points, normals, and the smooth patches that they form."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception.depth.denoising import denoised
from s_agent_ros.perception.depth.lifting import CREASE_RADIUS_CELLS, lift
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.sensors.frame import Frame

GRID_LONG_SIDE_CELLS = 300
# Adjacent cells whose depths differ by more than this share lie on different surfaces.
_MAX_STEP_SHARE = 0.025


@dataclass(frozen=True, eq=False)
class Surfaces:
    """A depth image on a coarser grid, lifted to 3D. Each image is indexed by row and column."""

    depth_m: Floats
    """The depth of each cell, or NaN where there is no usable reading."""
    points: Floats
    """The position of each cell in the fixed frame."""
    normals: Floats
    """Unit normals in the fixed frame, which face the camera."""
    is_smooth: Mask
    """True for the cells that no crease runs through."""
    camera_position: Floats

    @classmethod
    def of(cls, frame: Frame, max_range_m: float, to_device: ToDevice = np.asarray) -> Surfaces:
        """Downsample, denoise and lift a frame's depth, dropping what is out of range."""
        depth_m = denoised(_without_cracks(depth_grid(frame, GRID_LONG_SIDE_CELLS)))
        depth_m[depth_m > max_range_m] = np.nan
        return cls.of_view(DepthView(frame.pose, frame.intrinsics, depth_m), to_device)

    @classmethod
    def of_view(cls, view: DepthView, to_device: ToDevice = np.asarray) -> Surfaces:
        """Lift a depth grid as it is."""
        return cls(view.depth_m, *lift(view, to_device), view.pose.position)

    @property
    def valid(self) -> Mask:
        return np.isfinite(self.depth_m)

    def patches(self, usable: Mask) -> Ints:
        """Number from 1 the regions between depth steps and creases. Other cells get 0."""
        smooth = usable & self.is_smooth
        patches = _connected_regions(self.depth_m, smooth)
        # The cells on a crease or an edge go to the patch beside them.
        distance, (rows, columns) = scipy.ndimage.distance_transform_edt(
            ~smooth, return_indices=True
        )
        step_m = np.abs(self.depth_m[rows, columns] - self.depth_m)
        joins = (
            usable
            & (distance <= 2 * CREASE_RADIUS_CELLS)
            & (step_m < _MAX_STEP_SHARE * self.depth_m)
        )
        patches = np.where(joins, patches[rows, columns], 0)
        # A rough surface, such as foliage, is one patch as far as it is connected.
        rough = _connected_regions(self.depth_m, usable & ~joins)
        return np.where(rough > 0, rough + patches.max(), patches)


def _connected_regions(depth_m: Floats, usable: Mask) -> Ints:
    """Number from 1 the regions of `usable` that no step in depth divides."""
    cells = np.arange(depth_m.size).reshape(depth_m.shape)
    firsts, seconds = [], []
    for here, adjacent in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        is_continuous = np.abs(depth_m[here] - depth_m[adjacent]) < _MAX_STEP_SHARE * depth_m[here]
        linked = usable[here] & usable[adjacent] & is_continuous
        firsts.append(cells[here][linked])
        seconds.append(cells[adjacent][linked])
    ends = np.concatenate(firsts), np.concatenate(seconds)
    links = scipy.sparse.coo_array(
        (np.ones(ends[0].size, bool), ends), shape=(cells.size, cells.size)
    )
    _, regions = scipy.sparse.csgraph.connected_components(links, directed=False)
    return np.where(usable, regions.reshape(depth_m.shape) + 1, 0)


def depth_grid(frame: Frame, long_side: int) -> Floats:
    return downsampled(frame.depth_m, long_side)


def downsampled(depth_m: Floats, long_side: int) -> Floats:
    """Downsample depth to at most `long_side` cells a side, never blending across edges."""
    scale = min(1, long_side / max(depth_m.shape))
    height, width = (max(1, round(side * scale)) for side in depth_m.shape)
    grid = cv2.resize(depth_m, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(grid, np.float32)


def _without_cracks(depth_m: Floats) -> Floats:
    """Fill the thin lines of holes that registration leaves, which would cut surfaces apart."""
    holes = np.isnan(depth_m)
    cracks = holes & ~scipy.ndimage.binary_opening(holes, np.ones((3, 3)))
    nearest = scipy.ndimage.distance_transform_edt(
        holes, return_distances=False, return_indices=True
    )
    return np.where(cracks, depth_m[tuple(nearest)], depth_m)
