"""The floor as a grid of free, occupied and unseen cells, from the surface map."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import cv2
import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.box import Box

# These are the cell values of nav_msgs/OccupancyGrid.
UNSEEN = -1
FREE = 0
OCCUPIED = 100

# The lowest layer is the floor itself. A surface in a higher layer is an obstacle.
LAYER_M = 0.1
LAYERS = 20

_MIN_CELL_M = 0.05
_MAX_CELLS_PER_SIDE = 1500
# An unseen gap up to this wide counts as part of the room around it.
_MAX_CLOSED_GAP_M = 0.6


@dataclass(frozen=True, eq=False)
class FloorMap:
    """An occupancy grid of the floor, with the heights at which surfaces stand on each cell."""

    origin: Floats
    """The x and y of the grid's corner. Rows run along y and columns along x."""
    cell_m: float
    floor_z_m: float
    cells: Ints
    surfaces: Mask
    """Where depth measured a surface, by row, column and layer of height."""
    is_ground: Mask
    """Where the floor itself was seen. A ray overhead cannot rule out a low object or a drop."""

    @classmethod
    def unseen(cls, points: Floats, floor_z_m: float, min_cell_m: float = 0) -> FloorMap:
        """Return a grid of unseen cells that is large enough for these points."""
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        cell_m = max(_MIN_CELL_M, min_cell_m, float(np.max(high - low)) / _MAX_CELLS_PER_SIDE)
        columns, rows = ((high - low) / cell_m).astype(int) + 3
        cells = np.full((rows, columns), UNSEEN, np.int8)
        surfaces = np.zeros((rows, columns, LAYERS), bool)
        return cls(low - cell_m, cell_m, floor_z_m, cells, surfaces, np.zeros_like(cells, bool))

    def with_boxes(self, boxes: Iterable[Box]) -> FloorMap:
        """Mark the boxes' footprints as occupied, since depth misses dark objects and insides."""
        covered = np.zeros(self.cells.shape, np.uint8)
        for box in boxes:
            if box.bottom_m < self.floor_z_m + LAYERS * LAYER_M:
                corners = (box.corners[:, :2] - self.origin) / self.cell_m
                cv2.fillConvexPoly(covered, cv2.convexHull(corners.astype(np.int32)), (1,))
        return replace(self, cells=np.where(covered, OCCUPIED, self.cells).astype(np.int8))

    def for_driving(self) -> Ints:
        """Return the cells, with a cell free only where the floor itself was seen."""
        return np.where(
            self.is_ground | (self.cells == OCCUPIED), self.cells.clip(FREE), UNSEEN
        ).astype(np.int8)

    def area_m2(self, state: int) -> float:
        return float(np.sum(self.cells == state)) * self.cell_m**2

    def edge_area_m2(self, region: Mask) -> float:
        """Return the area of the cells on a region's outline, as the uncertainty of its area."""
        return float(np.sum(region & ~scipy.ndimage.binary_erosion(region))) * self.cell_m**2

    def room(self) -> tuple[float, float, float]:
        """Measure the largest connected region that was seen.

        Return its area and that area's uncertainty in square metres, and the share of its outline
        at which free floor meets unseen space.
        """
        radius_cells = round(_MAX_CLOSED_GAP_M / 2 / self.cell_m) + 1
        seen = np.pad(self.cells != UNSEEN, radius_cells)
        closed = scipy.ndimage.binary_fill_holes(
            scipy.ndimage.binary_closing(seen, iterations=radius_cells)
        )
        regions, _ = scipy.ndimage.label(
            closed[radius_cells:-radius_cells, radius_cells:-radius_cells]
        )
        room = regions == np.bincount(regions.ravel(), minlength=2)[1:].argmax() + 1
        outline = room & ~scipy.ndimage.binary_erosion(room)
        near_obstacle = scipy.ndimage.binary_dilation(self.cells == OCCUPIED, iterations=3)
        open_share = np.sum(outline & ~near_obstacle) / max(1, outline.sum())
        return float(room.sum()) * self.cell_m**2, self.edge_area_m2(room), float(open_share)

    def lookup(self, points: Floats) -> tuple[Mask, Mask]:
        """Return which points lie in a measured surface, and which lie over unseen floor."""
        rows, columns, layers, on_grid = self.indices(points)
        in_band = on_grid & (layers > 0) & (layers < LAYERS)
        in_surface = in_band & self.surfaces[rows, columns, layers.clip(0, LAYERS - 1)]
        return in_surface, ~on_grid | (self.cells[rows, columns] == UNSEEN)

    def indices(self, points: Floats) -> tuple[Ints, Ints, Ints, Mask]:
        """Return each point's row, column and layer, and whether it is over the grid at all."""
        cells = np.floor((points[:, :2] - self.origin) / self.cell_m).astype(int)
        on_grid = np.all((cells >= 0) & (cells < self.cells.shape[::-1]), axis=1)
        columns, rows = np.where(on_grid[:, None], cells, 0).T
        layers = np.floor((points[:, 2] - self.floor_z_m) / LAYER_M).astype(int).clip(0)
        return rows, columns, layers, on_grid
