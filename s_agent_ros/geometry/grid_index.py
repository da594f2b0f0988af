"""A spatial index whose search time does not grow with the number of items elsewhere."""

import math
from collections.abc import Hashable
from itertools import product
from typing import Generic, TypeVar

import numpy as np

from s_agent_ros.geometry.arrays import Floats

_CELL_M = 3.0
_MAX_CELLS = 400
_EVERYWHERE = (math.inf, math.inf)
"""The one cell for items that cover more than _MAX_CELLS. Every search includes it."""

Key = TypeVar("Key", bound=Hashable)
_Cell = tuple[float, float]


class GridIndex(Generic[Key]):
    """Indexes keys by their bounds, in a horizontal grid.

    Bounds are the low and the high corner of an axis-aligned box, or one point.
    """

    def __init__(self) -> None:
        self._bounds: dict[Key, Floats] = {}
        self._cells: dict[_Cell, set[Key]] = {}

    def put(self, key: Key, bounds: Floats) -> None:
        self.discard(key)
        self._bounds[key] = bounds = _corners(bounds)
        for cell in _cells_of(bounds) or [_EVERYWHERE]:
            self._cells.setdefault(cell, set()).add(key)

    def discard(self, key: Key) -> None:
        bounds = self._bounds.pop(key, None)
        if bounds is not None:
            for cell in _cells_of(bounds) or [_EVERYWHERE]:
                self._cells[cell].discard(key)

    def near(self, bounds: Floats, reach_m: float) -> list[Key]:
        """Return the keys that are less than `reach_m` away along every axis, in no order."""
        low, high = reach = np.add(_corners(bounds), [[-reach_m], [reach_m]])
        cells = _cells_of(reach)
        if cells:
            keys_by_cell = (self._cells.get(cell, ()) for cell in [*cells, _EVERYWHERE])
            keys = list(set[Key]().union(*keys_by_cell))
        else:
            keys = list(self._bounds)
        lows, highs = np.reshape([self._bounds[key] for key in keys], (-1, 2, 3)).swapaxes(0, 1)
        is_near = ((lows < high) & (highs > low)).all(axis=1)
        return [keys[index] for index in np.flatnonzero(is_near)]


def _corners(bounds: Floats) -> Floats:
    return bounds if bounds.ndim == 2 else np.array([bounds, bounds])


def _cells_of(bounds: Floats) -> list[_Cell]:
    """Return the cells that the bounds cover, or an empty list if there are too many."""
    (left, near), (right, far) = (bounds[:, :2] // _CELL_M).tolist()
    if (right - left + 1) * (far - near + 1) > _MAX_CELLS:
        return []
    return list(product(range(int(left), int(right) + 1), range(int(near), int(far) + 1)))
