"""Telling a room's kind from the objects in it and from its shape."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.structure import Room
from s_agent_ros.memory.structure.rooms import MAX_CORRIDOR_WIDTH_M
from s_agent_ros.vocabulary.rooms import CORRIDOR, RoomKind

# A room that is this many times as long as it is wide may be a corridor, and then surely is one.
_ELONGATIONS = (1.5, 3.0)
_CORRIDOR_PROBABILITY = 0.9
# The seen part of any room may be narrow, so one without a wall on each side says less.
_ONE_SIDED_PROBABILITY = 0.6
_MIN_LISTED_PROBABILITY = 0.1


def with_kinds(
    room: Room, objects: Mapping[str, Sequence[SceneObject]], kinds: Mapping[str, RoomKind]
) -> Room:
    """Give the room its kinds, from its objects by class. Each clue may show a kind by itself."""
    chances: dict[str, float] = {}
    clue_ids: defaultdict[str, list[str]] = defaultdict(list)
    for name, kind in kinds.items():
        against = 1.0
        for class_name in sorted(kind.clues.keys() & objects.keys(), key=lambda c: -kind.clues[c]):
            members = sorted(objects[class_name], key=lambda item: -item.label_agreement)
            against *= 1 - kind.clues[class_name] * members[0].label_agreement
            clue_ids[name] += [item.object_id for item in members]
        chances[name] = 1 - against

    # A narrow room with a stove in it is a kitchen.
    chances[CORRIDOR] = _corridor_probability(room) * math.prod(1 - p for p in chances.values())
    ranked = sorted(chances, key=lambda name: -chances[name])
    listed = [name for name in ranked if chances[name] >= _MIN_LISTED_PROBABILITY]
    return replace(
        room,
        kinds={name: round(chances[name], 2) for name in listed},
        clue_ids={name: tuple(clue_ids[name]) for name in listed},
    )


def _corridor_probability(room: Room) -> float:
    if room.width_m > MAX_CORRIDOR_WIDTH_M or not (room.has_facing_walls or room.views):
        return 0.0
    least, sure = _ELONGATIONS
    share = min(1, max(0, (room.area_m2 / room.width_m**2 - least) / (sure - least)))
    return share * (_CORRIDOR_PROBABILITY if room.has_facing_walls else _ONE_SIDED_PROBABILITY)
