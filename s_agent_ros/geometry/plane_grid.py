"""A grid of square cells on the floor plane. Rows run along y and columns along x."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from s_agent_ros.geometry.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class PlaneGrid:
    """Converts between points and cells. The arrays that it describes are kept elsewhere."""

    origin: Floats
    """The x and y of the grid's corner."""
    cell_m: float
    shape: tuple[int, int]

    @property
    def size_m(self) -> Floats:
        return np.multiply(self.shape[::-1], self.cell_m)

    def centers(self, rows: Ints, columns: Ints) -> Floats:
        return self.origin + (np.stack([columns, rows], axis=-1) + 0.5) * self.cell_m

    def points_of(self, cells: Mask) -> Floats:
        return self.centers(*np.nonzero(cells))

    def cells_of(self, points: Floats) -> tuple[Ints, Ints, Mask]:
        """Return each point's row and column, and whether it is over the grid at all."""
        cells = np.floor((points[..., :2] - self.origin) / self.cell_m)
        on_grid = np.all((cells >= 0) & (cells < self.shape[::-1]), axis=-1)
        cells = np.where(on_grid[..., None], cells, 0).astype(int)
        return cells[..., 1], cells[..., 0], on_grid

    def sample(self, values: NDArray[Any], points: Floats, outside: float) -> NDArray[Any]:
        """Return the value under each point, or `outside` for a point off the grid."""
        rows, columns, on_grid = self.cells_of(points)
        return np.where(on_grid, values[rows, columns], outside)

    def window(self, low: Floats, high: Floats) -> tuple[PlaneGrid, tuple[slice, slice]]:
        """Return the part of the grid between two corners, and the slices that cut it out."""
        ends = (np.array([low[:2], high[:2]]) - self.origin) / self.cell_m + [[0], [1]]
        (left, bottom), (right, top) = ends.clip(0, self.shape[::-1]).astype(int).tolist()
        slices = slice(bottom, top), slice(left, right)
        return self.part(slices), slices

    def part(self, slices: tuple[slice, slice]) -> PlaneGrid:
        rows, columns = slices
        origin = self.origin + np.multiply((columns.start, rows.start), self.cell_m)
        return PlaneGrid(
            origin, self.cell_m, (rows.stop - rows.start, columns.stop - columns.start)
        )

    def cells_in(self, shape: shapely.Geometry) -> tuple[Ints, Ints]:
        """Return the rows and columns of the cells in a shape. A thin shape leaves no gaps."""
        grown = shape.buffer(self.cell_m / 2, quad_segs=1)
        part, (rows, columns) = self.window(*np.reshape(grown.bounds, (2, 2)))
        centers = part.centers(*np.indices(part.shape))
        inside = np.nonzero(shapely.contains_xy(grown, centers[..., 0], centers[..., 1]))
        return inside[0] + rows.start, inside[1] + columns.start

    def distances_m(self, cells: Mask) -> Floats:
        """Return how far each cell's centre is from the nearest of these, or from off the grid."""
        others = np.pad(~cells, 1).view(np.uint8)
        distances = cv2.distanceTransform(others, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
        return np.multiply(distances, self.cell_m, dtype=np.float32)

    def disc(self, radius_m: float) -> NDArray[Any]:
        """Return a round kernel for OpenCV's morphology."""
        side = 2 * round(radius_m / self.cell_m) + 1
        return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))

    def free_runs_m(self, cells: Mask, start: Floats, directions: Floats, reach_m: float) -> Floats:
        """Return how far rays from `start` go before they meet one of the cells, or infinity."""
        steps_m = np.arange(0, reach_m, self.cell_m / 3)
        hits = self.sample(cells, start[:2] + directions[:, None] * steps_m[:, None], False)
        # A surface lies in the middle of its cell on average.
        return np.where(hits.any(axis=1), steps_m[hits.argmax(axis=1)] + self.cell_m / 3, np.inf)
