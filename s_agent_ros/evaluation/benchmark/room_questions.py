"""Questions about a seeded room, with answers worked out from its ground truth alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from s_agent_ros.evaluation.benchmark.object_mix import object_mix
from s_agent_ros.evaluation.questions import QuestionCase
from s_agent_ros.memory.scene.objects import SceneObject

_CASES_PER_KIND = 10
_ABSENT_CLASSES_COUNTED = 2
# As in VSI-Bench, a question is not asked if a small error would change its answer.
_MIN_DISTANCE_M = 0.5
_MIN_MARGIN_M = 0.3
_MIN_TURN_DEG = 15


def room_questions(objects: Sequence[SceneObject], seed: int) -> list[QuestionCase]:
    """Choose up to ten questions of each of six kinds, about large and small objects alike."""
    random, mix = np.random.default_rng(seed), object_mix()
    counts = Counter(item.class_name for item in objects)
    known = sorted({template.class_name or name for name, template in mix.things.items()})
    absent = [name for name in known if name not in counts and name != mix.hides]
    counted = [
        *random.permutation(absent)[:_ABSENT_CLASSES_COUNTED],
        *random.permutation(list(counts)),
    ]
    cases = [
        QuestionCase(kind="count", question=f"What is the count of {name}?", answer=counts[name])
        for name in counted[:_CASES_PER_KIND]
    ]
    unique = _alone_in_class(objects)
    for generate in (_size_cases, _place_cases, _distance_cases, _closest_cases, _direction_cases):
        options = list(generate(unique))
        cases += [options[index] for index in random.permutation(len(options))[:_CASES_PER_KIND]]
    return cases


def change_questions(
    before: Sequence[SceneObject], after: Sequence[SceneObject]
) -> list[QuestionCase]:
    """Ask about each portable object that is the only one of its class across both visits."""
    portable_classes = {
        template.class_name or name
        for name, template in object_mix().things.items()
        if template.is_portable
    }
    before_ids = {item.object_id for item in before}
    after_by_id = {item.object_id: item for item in after}
    added = [item for item in after if item.object_id not in before_ids]
    cases = []
    for item in _alone_in_class([*before, *added]):
        if item in before and item.class_name in portable_classes:
            later = after_by_id.get(item.object_id)
            has_moved = later is None or item.box.pose.distance_m(later.box.pose) > 0
            name, place = item.class_name, (later or item).box.center.round(2).tolist()
            cases += [
                QuestionCase(kind="moved", question=f"Has the {name} moved?", answer=has_moved),
                QuestionCase(
                    kind="last seen", question=f"Where did you last see the {name}?", answer=place
                ),
            ]
    return cases


def _alone_in_class(objects: Sequence[SceneObject]) -> list[SceneObject]:
    counts = Counter(item.class_name for item in objects)
    return [item for item in objects if counts[item.class_name] == 1]


def _size_cases(objects: Sequence[SceneObject]) -> Iterator[QuestionCase]:
    for item in objects:
        question = f"How long is the longest side of the {item.class_name}?"
        yield QuestionCase(
            kind="size", question=question, answer=round(float(item.box.extent.max()), 3)
        )


def _place_cases(objects: Sequence[SceneObject]) -> Iterator[QuestionCase]:
    for item in objects:
        place = item.box.center.round(2).tolist()
        yield QuestionCase(kind="where", question=f"Where is the {item.class_name}?", answer=place)


def _distance_cases(objects: Sequence[SceneObject]) -> Iterator[QuestionCase]:
    for item, other in permutations(objects, 2):
        if item.class_name >= other.class_name:
            continue
        gap_m = item.box.gap_m(other.box)
        if gap_m > _MIN_DISTANCE_M:
            question = f"How far is the {item.class_name} from the {other.class_name}?"
            yield QuestionCase(kind="distance", question=question, answer=round(gap_m, 3))


def _closest_cases(objects: Sequence[SceneObject]) -> Iterator[QuestionCase]:
    gaps_m = {(one, other): one.box.gap_m(other.box) for one, other in permutations(objects, 2)}
    for anchor, first, second in permutations(objects, 3):
        margin_m = gaps_m[anchor, second] - gaps_m[anchor, first]
        if abs(margin_m) > _MIN_MARGIN_M:
            question = (
                f"Which is closer to the {anchor.class_name}, "
                f"the {first.class_name} or the {second.class_name}?"
            )
            answer = (first if margin_m > 0 else second).class_name
            yield QuestionCase(kind="closest", question=question, answer=answer)


def _direction_cases(objects: Sequence[SceneObject]) -> Iterator[QuestionCase]:
    for here, faced, target in permutations(objects, 3):
        # As complex numbers, the two directions' quotient has the angle between them.
        ahead = complex(*(faced.box.center - here.box.center)[:2])
        toward = complex(*(target.box.center - here.box.center)[:2])
        if min(abs(ahead), abs(toward)) < _MIN_DISTANCE_M:
            continue
        turn_deg = np.angle(toward / ahead, deg=True)
        if _MIN_TURN_DEG < abs(turn_deg) < 180 - _MIN_TURN_DEG:
            question = (
                f"Standing at the {here.class_name} and facing the {faced.class_name}, "
                f"is the {target.class_name} to my left or my right?"
            )
            yield QuestionCase(
                kind="direction", question=question, answer="left" if turn_deg > 0 else "right"
            )
