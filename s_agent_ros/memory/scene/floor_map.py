"""The floor as a grid of free, occupied and unseen cells, from the keyframes' depth."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.box import Box

UNSEEN, FREE, OCCUPIED = -1, 0, 100
"""As in nav_msgs/OccupancyGrid."""

_CELL_M, _MAX_CELLS_A_SIDE = 0.05, 1500
LAYER_M, LAYERS = 0.1, 20
"""The lowest layer is the floor itself; the rest are in a robot's or a person's way."""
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
        surfaces = np.zeros((rows, columns, LAYERS), bool)
        return cls(low - cell_m, cell_m, floor_z_m, cells, surfaces, np.zeros_like(cells, bool))

    def with_boxes(self, boxes: Iterable[Box]) -> FloorMap:
        """Depth misses dark things and the insides of solid ones, so their footprints are added."""
        covered = np.zeros(self.cells.shape, np.uint8)
        for box in boxes:
            if box.bottom_m < self.floor_z_m + LAYERS * LAYER_M:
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
        in_band = on_grid & (layers > 0) & (layers < LAYERS)
        in_surface = in_band & self.surfaces[rows, columns, layers.clip(0, LAYERS - 1)]
        return in_surface, ~on_grid | (self.cells[rows, columns] == UNSEEN)

    def indices(self, points: Floats) -> tuple[Ints, Ints, Ints, Mask]:
        """Rows, columns and layers, and whether each point is over the grid at all."""
        cells = np.floor((points[:, :2] - self.origin) / self.cell_m).astype(int)
        on_grid = np.all((cells >= 0) & (cells < self.cells.shape[::-1]), axis=1)
        columns, rows = np.where(on_grid[:, None], cells, 0).T
        layers = np.floor((points[:, 2] - self.floor_z_m) / LAYER_M).astype(int).clip(0)
        return rows, columns, layers, on_grid
