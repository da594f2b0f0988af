"""The floor as a grid of free, occupied and unseen cells, from the keyframes' depth."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.box import Box
from s_agent_ros.memory.scene.keyframes import Keyframes

UNSEEN, FREE, OCCUPIED = -1, 0, 100
"""As in nav_msgs/OccupancyGrid."""

_CELL_M, _MAX_CELLS_A_SIDE = 0.05, 1500
_LAYER_M, _LAYERS = 0.1, 20
"""The lowest layer is the floor itself; the rest are in a robot's or a person's way."""
_MAX_KEYFRAMES = 400
_POINT_STRIDE, _RAY_STRIDE = 3, 16
_SAMPLES_A_RAY = 60
_MIN_POINTS = 3
_GAP_CLOSED_M = 0.6


@dataclass(frozen=True, eq=False)
class FloorMap:
    origin: Floats
    """The x and y of the grid's corner. Rows run along y and columns along x."""
    cell_m: float
    floor_z_m: float
    cells: Ints
    surfaces: Mask
    """Rows x columns x layers of height: where depth met a surface."""
    is_ground: Mask
    """The floor itself was seen there. A ray above a cell says nothing of a low thing or a drop."""

    @classmethod
    def unseen(cls, points: Floats, floor_z_m: float) -> FloorMap:
        """Large enough for these points."""
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        cell_m = max(_CELL_M, float(np.max(high - low)) / _MAX_CELLS_A_SIDE)
        columns, rows = ((high - low) / cell_m).astype(int) + 3
        cells = np.full((rows, columns), UNSEEN, np.int8)
        surfaces = np.zeros((rows, columns, _LAYERS), bool)
        return cls(low - cell_m, cell_m, floor_z_m, cells, surfaces, np.zeros_like(cells, bool))

    def with_boxes(self, boxes: Iterable[Box]) -> FloorMap:
        """Depth misses dark things and the insides of solid ones, so their footprints are added."""
        covered = np.zeros(self.cells.shape, np.uint8)
        for box in boxes:
            if box.bottom_m < self.floor_z_m + _LAYERS * _LAYER_M:
                corners = (box.corners[:, :2] - self.origin) / self.cell_m
                cv2.fillConvexPoly(covered, cv2.convexHull(corners.astype(np.int32)), (1,))
        return replace(self, cells=np.where(covered, OCCUPIED, self.cells).astype(np.int8))

    def for_driving(self) -> Ints:
        """The cells, where only floor that was itself seen is free."""
        return np.where(
            self.is_ground | (self.cells == OCCUPIED), self.cells.clip(FREE), UNSEEN
        ).astype(np.int8)

    def area_m2(self, state: int) -> float:
        return float(np.sum(self.cells == state)) * self.cell_m**2

    def edge_area_m2(self, region: Mask) -> float:
        """Of the cells along its outline, any of which may be on the wrong side."""
        return float(np.sum(region & ~scipy.ndimage.binary_erosion(region))) * self.cell_m**2

    def room(self) -> tuple[float, float, float]:
        """The area of the largest connected stretch that was seen, and its uncertainty.

        The third is the share of its outline at which free floor meets unseen space.
        """
        reach = round(_GAP_CLOSED_M / 2 / self.cell_m) + 1
        seen = np.pad(self.cells != UNSEEN, reach)
        closed = scipy.ndimage.binary_fill_holes(
            scipy.ndimage.binary_closing(seen, iterations=reach)
        )
        regions, _ = scipy.ndimage.label(closed[reach:-reach, reach:-reach])
        room = regions == np.bincount(regions.ravel(), minlength=2)[1:].argmax() + 1
        outline = room & ~scipy.ndimage.binary_erosion(room)
        walled = scipy.ndimage.binary_dilation(self.cells == OCCUPIED, iterations=3)
        open_share = np.sum(outline & ~walled) / max(1, outline.sum())
        return float(room.sum()) * self.cell_m**2, self.edge_area_m2(room), float(open_share)

    def lookup(self, points: Floats) -> tuple[Mask, Mask]:
        """Which points lie in a measured surface, and which over floor that nobody has seen."""
        rows, columns, layers, on_grid = self.indices(points)
        in_band = on_grid & (layers > 0) & (layers < _LAYERS)
        in_surface = in_band & self.surfaces[rows, columns, layers.clip(0, _LAYERS - 1)]
        return in_surface, ~on_grid | (self.cells[rows, columns] == UNSEEN)

    def indices(self, points: Floats) -> tuple[Ints, Ints, Ints, Mask]:
        """Rows, columns and layers, and whether each point is over the grid at all."""
        cells = np.floor((points[:, :2] - self.origin) / self.cell_m).astype(int)
        on_grid = np.all((cells >= 0) & (cells < self.cells.shape[::-1]), axis=1)
        columns, rows = np.where(on_grid[:, None], cells, 0).T
        layers = np.floor((points[:, 2] - self.floor_z_m) / _LAYER_M).astype(int).clip(0)
        return rows, columns, layers, on_grid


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
        low = layers < _LAYERS
        np.add.at(counts, (rows[low], columns[low], layers[low]), 1)
        on_floor = np.abs(points[:, 2] - floor_z_m) < _LAYER_M
        floor.is_ground[rows[on_floor], columns[on_floor]] = True
        rays = camera + shares * (points[::_RAY_STRIDE] - camera)
        rows, columns, layers, _ = floor.indices(rays.reshape(-1, 3))
        floor.cells[rows[layers < _LAYERS], columns[layers < _LAYERS]] = FREE
    # Far from the camera, the points lie more than a cell apart.
    floor.is_ground[:] |= scipy.ndimage.binary_closing(floor.is_ground, np.ones((3, 3)))
    floor.surfaces[:] = counts >= _MIN_POINTS
    floor.cells[floor.surfaces[..., 0]] = FREE
    floor.cells[floor.surfaces[..., 1:].any(axis=2)] = OCCUPIED
    return floor
