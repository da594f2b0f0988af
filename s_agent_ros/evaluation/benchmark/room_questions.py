"""Questions about a seeded room, with answers worked out from its truth alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from s_agent_ros.evaluation.benchmark.object_mix import object_mix
from s_agent_ros.evaluation.questions import Case
from s_agent_ros.memory.scene.snapshot import SceneObject

_CASES_A_KIND = 10
_ABSENT_COUNT = 2
# As in VSI-Bench, a question that a small error would flip is not asked.
_MIN_DISTANCE_M, _MIN_LEAD_M, _MIN_TURN_DEG = 0.5, 0.3, 15


def room_questions(objects: Sequence[SceneObject], seed: int) -> list[Case]:
    """Equally many of six kinds, about things large and small alike."""
    random = np.random.default_rng(seed)
    counts = Counter(item.class_name for item in objects)
    known = sorted({thing.class_name or name for name, thing in object_mix().things.items()})
    absent = [it for it in known if it not in counts and it != object_mix().hides]
    counted = [*random.permutation(absent)[:_ABSENT_COUNT], *random.permutation(list(counts))]
    cases = [
        Case(kind="count", question=f"What is the count of {name}?", answer=counts[name])
        for name in counted[:_CASES_A_KIND]
    ]
    unique = _unique(objects)
    for asker in (_sizes, _places, _distances, _closest, _directions):
        options = list(asker(unique))
        cases += [options[it] for it in random.permutation(len(options))[:_CASES_A_KIND]]
    return cases


def change_questions(before: Sequence[SceneObject], after: Sequence[SceneObject]) -> list[Case]:
    """For each portable thing that is the only one of its class on both visits."""
    mix = object_mix().things
    portable = {thing.class_name or name for name, thing in mix.items() if thing.is_portable}
    now, cases = {item.object_id: item for item in after}, []
    for item in _unique([*before, *(it for it in after if it.object_id not in _ids(before))]):
        if item in before and item.class_name in portable:
            later = now.get(item.object_id)
            has_moved = later is None or item.box.pose.distance_m(later.box.pose) > 0
            name, place = item.class_name, (later or item).box.center.round(2).tolist()
            cases += [
                Case(kind="moved", question=f"Has the {name} moved?", answer=has_moved),
                Case(
                    kind="last seen", question=f"Where did you last see the {name}?", answer=place
                ),
            ]
    return cases


def _ids(objects: Sequence[SceneObject]) -> set[str]:
    return {item.object_id for item in objects}


def _unique(objects: Sequence[SceneObject]) -> list[SceneObject]:
    counts = Counter(item.class_name for item in objects)
    return [item for item in objects if counts[item.class_name] == 1]


def _sizes(objects: Sequence[SceneObject]) -> Iterator[Case]:
    for item in objects:
        question = f"How long is the longest side of the {item.class_name}?"
        yield Case(kind="size", question=question, answer=round(float(item.box.extent.max()), 3))


def _places(objects: Sequence[SceneObject]) -> Iterator[Case]:
    for item in objects:
        place = item.box.center.round(2).tolist()
        yield Case(kind="where", question=f"Where is the {item.class_name}?", answer=place)


def _distances(objects: Sequence[SceneObject]) -> Iterator[Case]:
    for item, other in permutations(objects, 2):
        if (
            item.class_name < other.class_name
            and (gap_m := item.box.gap_m(other.box)) > _MIN_DISTANCE_M
        ):
            question = f"How far is the {item.class_name} from the {other.class_name}?"
            yield Case(kind="distance", question=question, answer=round(gap_m, 3))


def _closest(objects: Sequence[SceneObject]) -> Iterator[Case]:
    gaps_m = {(one, other): one.box.gap_m(other.box) for one, other in permutations(objects, 2)}
    for anchor, first, second in permutations(objects, 3):
        if abs(lead_m := gaps_m[anchor, second] - gaps_m[anchor, first]) > _MIN_LEAD_M:
            question = (
                f"Which is closer to the {anchor.class_name}, "
                f"the {first.class_name} or the {second.class_name}?"
            )
            answer = (first if lead_m > 0 else second).class_name
            yield Case(kind="closest", question=question, answer=answer)


def _directions(objects: Sequence[SceneObject]) -> Iterator[Case]:
    for here, faced, target in permutations(objects, 3):
        ahead, toward = (complex(*(it.box.center - here.box.center)[:2]) for it in (faced, target))
        if min(abs(ahead), abs(toward)) < _MIN_DISTANCE_M:
            continue
        turn_deg = np.angle(toward / ahead, deg=True)
        if _MIN_TURN_DEG < abs(turn_deg) < 180 - _MIN_TURN_DEG:
            question = (
                f"Standing at the {here.class_name} and facing the {faced.class_name}, "
                f"is the {target.class_name} to my left or my right?"
            )
            yield Case(
                kind="direction", question=question, answer="left" if turn_deg > 0 else "right"
            )
