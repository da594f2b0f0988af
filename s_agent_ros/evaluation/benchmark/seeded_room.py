"""From a seed to a furnished room, as a robot finds it on two visits a day apart."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import shapely

from s_agent_ros.evaluation.benchmark.arranger import Arranger, NoSpaceError, moved
from s_agent_ros.evaluation.benchmark.object_mix import Group, RoomKind, object_mix
from s_agent_ros.evaluation.benchmark.patrol import patrol
from s_agent_ros.evaluation.furniture_catalogue import FurnitureModel
from s_agent_ros.evaluation.room_layout import Furniture, RoomLayout
from s_agent_ros.geometry.pose import Pose

_SIZES_M = (6.0, 5.4, 2.5), (7.0, 6.4, 2.9)
_MAX_MORE_GROUPS = 4
_GROWTH_A_GROUP_M = np.array([0.4, 0.4, 0])
_OBJECT_COUNTS = range(15, 41)
_EXTRAS = 3, 5
_MOVED_COUNT = _REMOVED_COUNT = _ADDED_COUNT = 2
_MIN_MOVE_M = 1.0
_SCREEN_GAP_M, _SCREEN_SHADOW_M = 0.15, 0.6
_DAY_S = 86_400


@dataclass(frozen=True)
class SeededRoom:
    kind: str
    first: RoomLayout
    second: RoomLayout
    """With things moved, removed, added, and hidden behind a screen. Ids carry over."""
    hidden_ids: tuple[str, ...]


def seeded_room(seed: int, catalogue: Mapping[str, FurnitureModel]) -> SeededRoom:
    """Any five seeds in a row give the five kinds of room."""
    kinds = list(object_mix().rooms.items())
    name, kind = kinds[seed % len(kinds)]
    random = np.random.default_rng(seed)
    more_count = int(random.integers(_MAX_MORE_GROUPS, endpoint=True))
    while True:
        size_m = random.uniform(*_SIZES_M) + more_count * _GROWTH_A_GROUP_M
        room = Arranger(size_m.round(1), catalogue, random)
        with suppress(NoSpaceError):
            _furnish(room, kind, more_count)
            first = _layout(room, start_s=0)
            hidden_ids = _change(room)
            return SeededRoom(name, first, _layout(room, _DAY_S), hidden_ids)


def _furnish(room: Arranger, kind: RoomKind, more_count: int) -> None:
    more = room.drawn(object_mix().more_groups, more_count)
    extras = room.drawn(kind.extras, int(room.random.integers(*_EXTRAS, endpoint=True)))
    for group in (*kind.groups, *more, *(Group(thing=name) for name in extras)):
        room.add_group(group)
    if len(room.furniture) not in _OBJECT_COUNTS:
        raise NoSpaceError


def _layout(room: Arranger, start_s: float) -> RoomLayout:
    camera = patrol(room, start_s)
    return RoomLayout(size_m=tuple(room.size_m), furniture=list(room.furniture), camera=camera)


def _change(room: Arranger) -> tuple[str, ...]:
    """Returns the ids of what is now behind the screen. Nothing else changes near the screen."""
    mix = object_mix()
    portable = [it for it in room.furniture if mix.thing_of_model(it.model).is_portable]
    shadow = _screen_off(room, [it for it in portable if it.stands_on is None])
    hidden = [it for it in room.furniture[:-1] if shadow.contains(shapely.Point(it.at_m))]
    in_view = [
        it for it in portable if not shadow.dwithin(shapely.Point(it.at_m), _SCREEN_SHADOW_M)
    ]
    changed = room.drawn(in_view, _MOVED_COUNT + _REMOVED_COUNT)
    if len(changed) < _MOVED_COUNT + _REMOVED_COUNT:
        raise NoSpaceError
    # The old places stay taken until all is done, so that each change can be told from the rest.
    for piece in changed[:_MOVED_COUNT]:
        room.furniture.append(_elsewhere(room, piece, shadow))
    for name in room.drawn(mix.added, _ADDED_COUNT):
        room.add_group(Group(thing=name))
    room.furniture = [it for it in room.furniture if not any(it is old for old in changed)]
    return tuple(it.object_id for it in hidden)


def _screen_off(room: Arranger, candidates: list[Furniture]) -> shapely.Geometry:
    """Put a screen between one of these and the middle of the room. Returns the floor behind it."""
    screen = room.new_piece(object_mix().hides)
    taken = shapely.union_all([room.box(it).footprint for it in room.furniture])
    for piece in room.drawn(candidates, len(candidates)):
        x, y = room.size_m[:2] / 2 - piece.at_m
        toward_middle = Pose.from_yaw((*piece.at_m, 0), np.arctan2(y, x))
        out_m = float(np.linalg.norm(room.box(piece).extent[:2])) / 2 + _SCREEN_GAP_M
        placed = moved(screen, toward_middle @ Pose(np.array([out_m, 0, 0])))
        outline = room.box(placed).footprint
        if room.is_in_room(outline) and not outline.intersects(taken):
            room.furniture.append(placed)
            behind = moved(screen, toward_middle @ Pose(np.array([-2 * out_m, 0, 0])))
            shadow = outline.union(room.box(behind).footprint).convex_hull
            room.reserved.append(shadow.buffer(_SCREEN_SHADOW_M))
            return shadow
    raise NoSpaceError


def _elsewhere(room: Arranger, piece: Furniture, shadow: shapely.Geometry) -> Furniture:
    lifted = piece.model_copy(update={"at_m": (0, 0), "heading_deg": 0})
    options = []
    if piece.stands_on is None:
        options = room.along_a_wall([lifted])
    else:
        tops = [it for it in room.furniture if it.class_name in ("table", "desk", "cabinet")]
        for top in room.drawn(tops, len(tops)):
            with suppress(NoSpaceError):
                options.append(room.on_top(lifted, top))
    for option in options:
        place = shapely.Point(option.at_m)
        is_far = place.distance(shapely.Point(piece.at_m)) >= _MIN_MOVE_M
        if is_far and not shadow.dwithin(place, _SCREEN_SHADOW_M):
            return option
    raise NoSpaceError
