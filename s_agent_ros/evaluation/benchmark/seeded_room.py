"""Generates a furnished room from a seed, as a robot finds it on two visits a day apart."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import shapely

from s_agent_ros.evaluation.benchmark.arranger import Arranger, NoSpaceError, moved
from s_agent_ros.evaluation.benchmark.object_mix import Group, RoomKind, object_mix
from s_agent_ros.evaluation.benchmark.patrol import patrol
from s_agent_ros.evaluation.benchmark.subtle_changes import change_a_flat_thing, slide_a_piece
from s_agent_ros.evaluation.furniture_catalogue import FurnitureModel
from s_agent_ros.evaluation.room_layout import Furniture, RoomLayout
from s_agent_ros.geometry.pose import Pose

_SIZE_RANGE_M = (6.0, 5.4, 2.5), (7.0, 6.4, 2.9)
_MAX_MORE_GROUPS = 4
_GROWTH_PER_GROUP_M = np.array([0.4, 0.4, 0])
_OBJECT_COUNTS = range(15, 41)
_EXTRA_COUNT_RANGE = 3, 5
_MOVED_COUNT = 2
_REMOVED_COUNT = 2
_ADDED_COUNT = 2
_MIN_MOVE_M = 1.0
_SCREEN_GAP_M = 0.15
_HIDDEN_AREA_MARGIN_M = 0.6  # Nothing else changes this close to the floor that the screen hides.
_DAY_S = 86_400


@dataclass(frozen=True)
class SeededRoom:
    """A room's layouts on the first and second visits."""

    kind: str
    first: RoomLayout
    second: RoomLayout
    """Objects have been moved, slid, removed, added, and hidden behind a screen. Ids are kept."""
    hidden_ids: tuple[str, ...]


def seeded_room(seed: int, catalogue: Mapping[str, FurnitureModel]) -> SeededRoom:
    """Generate the seed's room. Any five consecutive seeds give the five kinds of room."""
    kinds = list(object_mix().rooms.items())
    name, kind = kinds[seed % len(kinds)]
    random = np.random.default_rng(seed)
    more_count = int(random.integers(_MAX_MORE_GROUPS, endpoint=True))
    while True:
        size_m = random.uniform(*_SIZE_RANGE_M) + more_count * _GROWTH_PER_GROUP_M
        room = Arranger(size_m.round(1), catalogue, random)
        with suppress(NoSpaceError):
            _furnish(room, kind, more_count)
            first = _layout(room, start_s=0)
            hidden_ids, hidden_area = _change_for_second_visit(room)
            second = _layout(room, _DAY_S)
            # These come last and never fail, so that they alter nothing else about a seed's room.
            avoided = hidden_area.buffer(_HIDDEN_AREA_MARGIN_M)
            slide_a_piece(room, first.furniture, avoided)
            change_a_flat_thing(room, first.furniture, avoided)
            second = second.model_copy(update={"furniture": room.furniture})
            return SeededRoom(name, first, second, hidden_ids)


def _furnish(room: Arranger, kind: RoomKind, more_count: int) -> None:
    more = room.sample(object_mix().more_groups, more_count)
    extras = room.sample(kind.extras, int(room.random.integers(*_EXTRA_COUNT_RANGE, endpoint=True)))
    for group in (*kind.groups, *more, *(Group(thing=name) for name in extras)):
        room.add_group(group)
    if len(room.furniture) not in _OBJECT_COUNTS:
        raise NoSpaceError


def _layout(room: Arranger, start_s: float) -> RoomLayout:
    camera = patrol(room, start_s)
    return RoomLayout(size_m=tuple(room.size_m), furniture=list(room.furniture), camera=camera)


def _change_for_second_visit(room: Arranger) -> tuple[tuple[str, ...], shapely.Geometry]:
    """Move, remove, add and hide objects. Return the hidden objects' ids, and the hidden floor."""
    mix = object_mix()
    portable = [piece for piece in room.furniture if mix.template_of_model(piece.model).is_portable]
    hidden_area = _add_screen(room, [piece for piece in portable if piece.stands_on is None])
    # The last piece is the screen itself.
    hidden = [
        piece for piece in room.furniture[:-1] if hidden_area.contains(shapely.Point(piece.at_m))
    ]
    in_view = [piece for piece in portable if not _is_near(piece, hidden_area)]
    changed = room.sample(in_view, _MOVED_COUNT + _REMOVED_COUNT)
    if len(changed) < _MOVED_COUNT + _REMOVED_COUNT:
        raise NoSpaceError
    # The old places stay occupied until the end, so that no two changes share a place.
    for piece in changed[:_MOVED_COUNT]:
        room.furniture.append(_moved_elsewhere(room, piece, hidden_area))
    for name in room.sample(mix.added, _ADDED_COUNT):
        room.add_group(Group(thing=name))
    room.furniture = [piece for piece in room.furniture if not any(piece is old for old in changed)]
    return tuple(piece.object_id for piece in hidden), hidden_area


def _is_near(piece: Furniture, hidden_area: shapely.Geometry) -> bool:
    return hidden_area.dwithin(shapely.Point(piece.at_m), _HIDDEN_AREA_MARGIN_M)


def _add_screen(room: Arranger, pieces: list[Furniture]) -> shapely.Geometry:
    """Put a screen between one of the pieces and the room's middle. Return the floor it hides."""
    screen = room.new_piece(object_mix().hides)
    taken = shapely.union_all(room.footprints())
    for piece in room.sample(pieces, len(pieces)):
        x, y = room.size_m[:2] / 2 - piece.at_m
        toward_middle = Pose.from_yaw((*piece.at_m, 0), np.arctan2(y, x))
        out_m = float(np.linalg.norm(room.box(piece).extent[:2])) / 2 + _SCREEN_GAP_M
        placed = moved(screen, toward_middle @ Pose(np.array([out_m, 0, 0])))
        outline = room.box(placed).footprint
        if room.is_in_room(outline) and not outline.intersects(taken):
            room.furniture.append(placed)
            behind = moved(screen, toward_middle @ Pose(np.array([-2 * out_m, 0, 0])))
            hidden_area = outline.union(room.box(behind).footprint).convex_hull
            room.reserved.append(hidden_area.buffer(_HIDDEN_AREA_MARGIN_M))
            return hidden_area
    raise NoSpaceError


def _moved_elsewhere(room: Arranger, piece: Furniture, hidden_area: shapely.Geometry) -> Furniture:
    """Return the piece in a new place, well away from its old place and from the hidden area."""
    at_origin = piece.model_copy(update={"at_m": (0, 0), "heading_deg": 0})
    options = []
    if piece.stands_on is None:
        options = room.along_a_wall([at_origin])
    else:
        supports = [
            other for other in room.furniture if other.class_name in ("table", "desk", "cabinet")
        ]
        for support in room.sample(supports, len(supports)):
            with suppress(NoSpaceError):
                options.append(room.on_top(at_origin, support))
    for option in options:
        is_far = shapely.Point(option.at_m).distance(shapely.Point(piece.at_m)) >= _MIN_MOVE_M
        if is_far and not _is_near(option, hidden_area):
            return option
    raise NoSpaceError
