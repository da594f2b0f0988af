"""The plan of a building whose walls and furniture are boxes along its own axes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy
import shapely

from s_agent_ros.geometry.arrays import Floats

WALL_M = 0.12
SLAB_M = 0.25
_DOOR_HEIGHT_M = 2.05


class Block(NamedTuple):
    """A solid box. One without a label is never detected."""

    low: tuple[float, float, float]
    high: tuple[float, float, float]
    label: str = ""

    @classmethod
    def on(cls, shape: shapely.Geometry, bottom_m: float, top_m: float, label: str = "") -> Block:
        left, near, right, far = shape.bounds
        return cls((left, near, bottom_m), (right, far, top_m), label)

    @property
    def footprint(self) -> shapely.Polygon:
        return shapely.box(*self.low[:2], *self.high[:2])


class TrueRoom(NamedTuple):
    kind: str
    floor: shapely.Polygon


class Door(NamedTuple):
    """An opening through a wall."""

    middle: Floats
    width_m: float
    axis: int
    """The axis along which one passes through it."""

    def cut(self, depth_m: float = 2 * WALL_M) -> shapely.Polygon:
        half = np.roll([depth_m, self.width_m], self.axis) / 2
        return shapely.box(*(self.middle - half), *(self.middle + half))


@dataclass
class TrueStorey:
    """One storey's plan."""

    floor_z_m: float
    ceiling_m: float
    rooms: list[TrueRoom]
    doors: list[Door]
    furniture: list[Block] = field(default_factory=list)

    @property
    def walls(self) -> shapely.Geometry:
        """The walls' footprint, less the doors."""
        return self._shell().difference(shapely.union_all([door.cut() for door in self.doors]))

    def blocks(self) -> list[Block]:
        """Return all that is solid: the floor, the ceiling, walls, lintels and furniture."""
        bottom_m, top_m = self.floor_z_m, self.floor_z_m + self.ceiling_m
        whole = self._shell().envelope
        return [
            Block.on(whole, bottom_m - SLAB_M / 2, bottom_m),
            Block.on(whole, top_m, top_m + SLAB_M / 2),
            *(Block.on(part, bottom_m, top_m) for part in _rectangles(self.walls)),
            *(Block.on(door.cut(WALL_M), bottom_m + _DOOR_HEIGHT_M, top_m) for door in self.doors),
            *self.furniture,
        ]

    def free_floor(self, radius_m: float) -> shapely.Geometry:
        """Return the places at which a round robot has room."""
        floors = [room.floor for room in self.rooms] + [door.cut() for door in self.doors]
        furniture = shapely.union_all([block.footprint for block in self.furniture])
        return shapely.union_all(floors).difference(furniture).buffer(-radius_m, quad_segs=3)

    def _shell(self) -> shapely.Geometry:
        floors = shapely.union_all([room.floor for room in self.rooms])
        return floors.buffer(WALL_M, join_style="mitre").difference(floors)


def shortest_way(free: shapely.Geometry, start: Floats, goal: Floats) -> Floats | None:
    """Return the corners of the exact shortest way, which bends only at the shape's corners."""
    places = np.vstack([start, goal, shapely.get_coordinates(free.simplify(0.005))])
    first, second = np.triu_indices(len(places), 1)
    room = free.buffer(0.01)
    shapely.prepare(room)
    is_clear = shapely.covers(room, shapely.linestrings(places[np.column_stack([first, second])]))
    lengths_m = np.zeros((len(places), len(places)))
    lengths_m[first, second] = is_clear * np.linalg.norm(places[first] - places[second], axis=1)
    costs, previous = scipy.sparse.csgraph.dijkstra(lengths_m, False, 0, return_predecessors=True)
    if np.isinf(costs[1]):
        return None
    chain = [1]
    while chain[-1]:
        chain.append(previous[chain[-1]])
    return places[chain[::-1]]


def _rectangles(shape: shapely.Geometry) -> Iterable[shapely.Geometry]:
    """Cut a shape whose edges run along the axes into rectangles."""
    xs: Sequence[float] = np.unique(shapely.get_coordinates(shape)[:, 0].round(6)).tolist()
    _, near, _, far = shape.bounds
    for left, right in pairwise(xs):
        strip = shape.intersection(shapely.box(left + 1e-6, near, right - 1e-6, far))
        yield from (part.buffer(2e-6) for part in shapely.get_parts(strip) if part.area > 1e-4)
