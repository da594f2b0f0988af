"""The parts of a building that were found in the surface map: storeys, rooms, walls, doorways."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from s_agent_ros.geometry.arrays import Floats, Vector3
from s_agent_ros.memory.scene.floor_map import FloorMap

MIN_KIND_PROBABILITY = 0.5
"""A room is of a kind, such as a kitchen, from this probability."""
# A room with more of its outline open onto unseen space than this has not been seen whole.
_MAX_OPEN_SHARE = 0.1


class Anchor(NamedTuple):
    """A point that stays in one part of the building, and so keeps its id and its name."""

    point: Vector3
    name: str = ""


@dataclass(frozen=True, eq=False)
class Wall:
    """One straight face of a wall. Its room is on the left, looking from `start` to `end`."""

    start: Floats
    end: Floats
    top_m: float
    """The height above the floor up to which it was seen."""
    uncertainty_m: float
    wall_id: str = ""
    views: tuple[str, ...] = ()
    """Keyframes that face it, the nearest first."""

    @property
    def length_m(self) -> float:
        return float(np.linalg.norm(self.end - self.start))

    @property
    def direction(self) -> Floats:
        return (self.end - self.start) / self.length_m

    @property
    def normal(self) -> Floats:
        """The unit vector that points into the room."""
        return self.direction[::-1] * (-1, 1)

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2

    @cached_property
    def line(self) -> shapely.LineString:
        return shapely.LineString([self.start, self.end])


@dataclass(frozen=True, eq=False)
class Doorway:
    """An opening in a wall, from one jamb to the other."""

    start: Floats
    end: Floats
    uncertainty_m: float
    height_m: float | None = None
    """The height of its lintel, if that was seen."""
    doorway_id: str = ""
    views: tuple[str, ...] = ()
    """Keyframes that face it, the nearest first."""
    room_ids: tuple[str, ...] = ()
    """The rooms that it joins. There is only one if little was seen beyond it."""

    @property
    def width_m(self) -> float:
        return float(np.linalg.norm(self.end - self.start))

    @property
    def middle(self) -> Floats:
        return (self.start + self.end) / 2

    @property
    def normal(self) -> Floats:
        return (self.end - self.start)[::-1] * (-1, 1) / self.width_m

    @cached_property
    def line(self) -> shapely.LineString:
        return shapely.LineString([self.start, self.end])


@dataclass(frozen=True, eq=False)
class Room:
    """A part of a storey that walls and doorways enclose, as far as it was seen."""

    outline: shapely.Polygon
    extent: shapely.Polygon
    """The outline out to the middle of its walls, which takes in what hangs on them."""
    area_m2: float
    middle: Floats
    """The point that is furthest from its walls."""
    width_m: float
    """The usual distance between its two long walls, or else the width of what was seen."""
    has_facing_walls: bool
    open_share: float
    """The share of its outline at which it meets unseen space, and not a wall or a doorway."""
    ceiling_m: float | None
    """The ceiling's usual height above the floor, if it was seen."""
    ceiling_spread_m: float = 0.0
    room_id: str = ""
    name: str = ""
    """The name that a user gave it."""
    kinds: Mapping[str, float] = field(default_factory=dict)
    """The probability of each kind, the likeliest first. An open-plan room has several."""
    clue_ids: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The objects that speak for each kind."""
    views: tuple[str, ...] = ()
    """The keyframes that were taken in it."""

    @property
    def is_complete(self) -> bool:
        return self.open_share <= _MAX_OPEN_SHARE

    @property
    def likely_kinds(self) -> list[str]:
        return [kind for kind, chance in self.kinds.items() if chance >= MIN_KIND_PROBABILITY]

    @property
    def title(self) -> str:
        """Its user's name, or else its likely kinds. It is empty if it has neither."""
        return self.name or " and ".join(self.likely_kinds)

    @property
    def label(self) -> str:
        return f"{self.room_id} ({self.title})" if self.title else self.room_id


@dataclass(frozen=True, eq=False)
class Storey:
    """One floor of the building."""

    floor_z_m: float
    ceiling_m: float | None
    """The ceiling's usual height above the floor, if it was seen."""
    rooms: tuple[Room, ...]
    walls: tuple[Wall, ...]
    doorways: tuple[Doorway, ...]
    storey_id: str = ""

    def room_at(self, point: Floats) -> Room | None:
        place = shapely.Point(point[:2])
        near = (self.rooms[number] for number in self._extents.query(place, "intersects"))
        return min(near, key=lambda room: room.outline.distance(place), default=None)

    @cached_property
    def _extents(self) -> shapely.STRtree:
        return shapely.STRtree([room.extent for room in self.rooms])


class StoreyPlan(NamedTuple):
    """What a drawing of one storey shows under its objects."""

    floor: FloorMap
    storey: Storey | None
    """None where no structure was found, as in a map without scale."""
