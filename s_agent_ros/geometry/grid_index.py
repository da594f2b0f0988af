"""Finding what lies near a place, in a time that does not grow with how much lies elsewhere."""

import math
from collections.abc import Hashable
from itertools import product
from typing import Generic, TypeVar

import numpy as np

from s_agent_ros.geometry.arrays import Floats

_CELL_M = 3.0
_MAX_CELLS = 400
_EVERYWHERE = (math.inf, math.inf)
"""The cell of what is too large to list cell by cell."""

Key = TypeVar("Key", bound=Hashable)
_Cell = tuple[float, float]


class GridIndex(Generic[Key]):
    """Bounds are the low and the high corner of an axis-aligned box, or one point."""

    def __init__(self) -> None:
        self._bounds: dict[Key, Floats] = {}
        self._cells: dict[_Cell, set[Key]] = {}

    def put(self, key: Key, bounds: Floats) -> None:
        self.discard(key)
        self._bounds[key] = bounds = _corners(bounds)
        for cell in _cells_of(bounds) or [_EVERYWHERE]:
            self._cells.setdefault(cell, set()).add(key)

    def discard(self, key: Key) -> None:
        if (bounds := self._bounds.pop(key, None)) is not None:
            for cell in _cells_of(bounds) or [_EVERYWHERE]:
                self._cells[cell].discard(key)

    def near(self, bounds: Floats, reach_m: float) -> list[Key]:
        """Those that are less than `reach_m` away along every axis, in no order."""
        low, high = reach = np.add(_corners(bounds), [[-reach_m], [reach_m]])
        cells = [*_cells_of(reach), _EVERYWHERE]
        listed = (self._cells.get(cell, ()) for cell in cells)
        keys = list(set[Key]().union(*listed) if cells[1:] else self._bounds)
        lows, highs = np.reshape([self._bounds[key] for key in keys], (-1, 2, 3)).swapaxes(0, 1)
        return [keys[at] for at in np.flatnonzero(((lows < high) & (highs > low)).all(axis=1))]


def _corners(bounds: Floats) -> Floats:
    return bounds if bounds.ndim == 2 else np.array([bounds, bounds])


def _cells_of(bounds: Floats) -> list[_Cell]:
    """No cells if there would be too many."""
    (left, near), (right, far) = (bounds[:, :2] // _CELL_M).tolist()
    if (right - left + 1) * (far - near + 1) > _MAX_CELLS:
        return []
    return list(product(range(int(left), int(right) + 1), range(int(near), int(far) + 1)))
