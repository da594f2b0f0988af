"""Places groups of furniture along a room's walls at random, clear of each other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
import shapely

from s_agent_ros.evaluation.benchmark.object_mix import Group, object_mix
from s_agent_ros.evaluation.furniture_catalogue import FurnitureModel
from s_agent_ros.evaluation.room_layout import Furniture
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose

_ATTEMPTS = 300
_WALL_GAP_RANGE_M = 0.04, 0.15
_GROUP_GAP_M = 0.15
_ROW_GAP_RANGE_M = 0.05, 0.25
_CLEAR_FRONT_M = 0.5  # This much floor stays free in front of a group, so that the camera sees it.
_AISLE_RADIUS_M = 1.0
_LEG_ROOM_M = 0.4
_SEAT_OFFSET_RANGE_M = -0.1, 0.1
_MAX_SEAT_TURN_DEG = 12
_MAX_LOOSE_TURN_DEG = 25
_ON_TOP_GAP_M = 0.08

Item = TypeVar("Item")


class NoSpaceError(Exception):
    """The randomly chosen furniture does not fit in the room."""


class Arranger:
    """A room that is being furnished. Reordering the random draws changes every seeded room."""

    def __init__(
        self, size_m: Floats, catalogue: Mapping[str, FurnitureModel], random: np.random.Generator
    ) -> None:
        self.size_m = size_m
        self.random = random
        self.furniture: list[Furniture] = []
        self.reserved: list[shapely.Geometry] = []
        """Areas of floor that must stay free, besides the aisle in the middle of the room."""
        self._catalogue = catalogue
        self._id_counts: Counter[str] = Counter()

    def sample(self, options: Sequence[Item], count: int) -> list[Item]:
        """Return up to `count` different options, in random order."""
        return [options[index] for index in self.random.permutation(len(options))[:count]]

    def add_group(self, group: Group) -> None:
        pieces = self.along_a_wall(self._floor_pieces(group))
        self.furniture += pieces
        support = pieces[-1] if group.before else pieces[0]
        for name in self.sample(group.on_top, self._random_count(group.on_top_count)):
            self.furniture.append(self.on_top(self.new_piece(name), support))

    def new_piece(self, name: str, like: Furniture | None = None) -> Furniture:
        """Create a piece at the origin, facing +x. It copies the model and scale of `like`."""
        template = object_mix().things[name]
        class_name = template.class_name or name
        self._id_counts[class_name] += 1
        return Furniture.model_validate(
            {
                "id": f"{class_name.replace(' ', '_')}_{self._id_counts[class_name]}",
                "class": class_name,
                "model": like.model if like else self.sample(template.models, 1)[0],
                "scale": like.scale if like else round(self.random.uniform(*template.scale), 2),
                "at_m": (0, 0),
                "has_front": template.has_front,
            }
        )

    def along_a_wall(self, pieces: list[Furniture]) -> list[Furniture]:
        """Move the pieces together to a free place, with their -x side against a wall."""
        corners = np.vstack([self.box(piece).corners for piece in pieces])
        low, high = corners.min(axis=0), corners.max(axis=0)
        taken = shapely.union_all(self.footprints() + self.reserved)
        aisle = shapely.Point(self.size_m[:2] / 2).buffer(_AISLE_RADIUS_M)
        for _ in range(_ATTEMPTS):
            pose = self._random_wall_pose() @ Pose(np.array([-low[0], 0, 0]))
            outline = _rectangle(pose, low, high)
            approach = _rectangle(pose, low, high + np.array([_CLEAR_FRONT_M, 0, 0]))
            if (
                self.is_in_room(outline)
                and not outline.intersects(aisle)
                and not approach.dwithin(taken, _GROUP_GAP_M)
            ):
                self.reserved.append(approach.difference(outline))
                return [moved(piece, pose) for piece in pieces]
        raise NoSpaceError

    def on_top(self, piece: Furniture, support: Furniture) -> Furniture:
        """Move the piece to a free place on top of `support`."""
        top = self.box(support)
        others = [
            self.box(other).footprint
            for other in self.furniture
            if other.stands_on == support.object_id
        ]
        for _ in range(_ATTEMPTS):
            offset_m = self.random.uniform(-0.5, 0.5, 3) * top.extent * (1, 1, 0)
            turn_rad = np.radians(self.random.uniform(-_MAX_LOOSE_TURN_DEG, _MAX_LOOSE_TURN_DEG))
            pose = top.pose @ Pose.from_yaw(offset_m, turn_rad)
            placed = moved(piece, pose).model_copy(update={"stands_on": support.object_id})
            outline = self.box(placed).footprint
            if top.footprint.contains(outline) and not any(
                outline.dwithin(other, _ON_TOP_GAP_M) for other in others
            ):
                return placed
        raise NoSpaceError

    def box(self, piece: Furniture) -> Box:
        """Return a box with the piece's size, place and heading, but with its centre at z = 0."""
        pose = Pose.from_yaw((*piece.at_m, 0), np.radians(piece.heading_deg))
        return Box(pose, self._catalogue[piece.model].extent_m * piece.scale)

    def footprints(self) -> list[shapely.Geometry]:
        return [self.box(piece).footprint for piece in self.furniture]

    def is_in_room(self, outline: shapely.Geometry) -> bool:
        return bool(shapely.box(0, 0, *self.size_m[:2]).buffer(-0.01).contains(outline))

    def _floor_pieces(self, group: Group) -> list[Furniture]:
        """Arrange the group's pieces that stand on the floor around the origin, facing +x."""
        pieces = self._row(group.thing, self._random_count(group.copies))
        depth_m, width_m, _ = self.box(pieces[0]).extent
        if group.seats:
            seats = self._row(group.seats, 1 if pieces[0].class_name == "desk" else 2, width_m)
            out_m = (depth_m + self.box(seats[0]).extent[0]) / 2
            out_m += self.random.uniform(*_SEAT_OFFSET_RANGE_M)
            pieces += [moved(seat, Pose.from_yaw((out_m, 0, 0), np.pi)) for seat in seats]
        if group.before:
            piece = self.new_piece(group.before)
            out_m = (depth_m + self.box(piece).extent[0]) / 2 + _LEG_ROOM_M
            pieces.append(moved(piece, Pose(np.array([out_m, 0, 0]))))
        return pieces

    def _row(self, name: str, count: int, widen_to_m: float = 0) -> list[Furniture]:
        """Create identical pieces side by side along y, spread out to suit `widen_to_m`."""
        first = self.new_piece(name)
        pieces = [first, *(self.new_piece(name, like=first) for _ in range(count - 1))]
        if object_mix().things[name].is_portable:
            limit_deg = _MAX_SEAT_TURN_DEG if count > 1 else _MAX_LOOSE_TURN_DEG
            turns_rad = np.radians(self.random.uniform(-limit_deg, limit_deg, count))
            pieces = [
                moved(piece, Pose.from_yaw((0, 0, 0), turn))
                for piece, turn in zip(pieces, turns_rad, strict=True)
            ]
        width_m = max(float(np.ptp(self.box(piece).corners[:, 1])) for piece in pieces)
        pitch_m = max(width_m + self.random.uniform(*_ROW_GAP_RANGE_M), 0.8 * widen_to_m / count)
        return [
            moved(piece, Pose(np.array([0, (index - (count - 1) / 2) * pitch_m, 0])))
            for index, piece in enumerate(pieces)
        ]

    def _random_wall_pose(self) -> Pose:
        """Return a random pose next to a wall, with +x pointing into the room."""
        wall = int(self.random.integers(4))
        across_m, along_m = np.roll(self.size_m[:2], wall)
        to_wall = Pose.from_yaw((*self.size_m[:2] / 2, 0), wall * np.pi / 2)
        out_m = self.random.uniform(*_WALL_GAP_RANGE_M) - across_m / 2
        return to_wall @ Pose(np.array([out_m, self.random.uniform(-0.5, 0.5) * along_m, 0]))

    def _random_count(self, bounds: tuple[int, int]) -> int:
        return int(self.random.integers(*bounds, endpoint=True))


def moved(piece: Furniture, pose: Pose) -> Furniture:
    """Return the piece with its place and heading transformed by `pose`."""
    x, y, _ = pose.apply(np.array([*piece.at_m, 0])).round(3).tolist()
    heading_deg = piece.heading_deg + np.degrees(np.arctan2(*pose.rotation[1::-1, 0]))
    return piece.model_copy(update={"at_m": (x, y), "heading_deg": round(float(heading_deg), 1)})


def _rectangle(pose: Pose, low: Floats, high: Floats) -> shapely.Geometry:
    return Box(pose @ Pose((low + high) / 2), high - low).footprint
