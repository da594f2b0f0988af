"""Sorting the listed objects that match no label by the kind of mistake."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from s_agent_ros.evaluation.inventory.labels import Label
from s_agent_ros.evaluation.inventory.nearness import could_be, holds, is_near
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.vocabulary.vocabulary import Vocabulary


class Mistake(Enum):
    """Why a listed object is false."""

    TOO_FAR = "too far from its thing"
    DUPLICATE = "duplicate"
    WRONG_LABEL = "wrong label"
    NOTHING_THERE = "nothing labelled there"


@dataclass(frozen=True)
class FalseObject:
    """A listed object that matches no label."""

    item: SceneObject
    mistake: Mistake
    detail: str


def explain_false_objects(
    labels: Sequence[Label],
    listed: Sequence[SceneObject],
    matches: Mapping[int, SceneObject],
    vocabulary: Vocabulary,
) -> list[FalseObject]:
    matched = set(matches.values())
    false_objects = [
        _explain(item, labels, matches, vocabulary) for item in listed if item not in matched
    ]
    return sorted(false_objects, key=lambda false: list(Mistake).index(false.mistake))


def _explain(
    item: SceneObject,
    labels: Sequence[Label],
    matches: Mapping[int, SceneObject],
    vocabulary: Vocabulary,
) -> FalseObject:
    nearby = [(index, label) for index, label in enumerate(labels) if is_near(item, label)]
    nearby.sort(key=lambda entry: entry[1].distance_m(item))
    for index, label in nearby:
        if not label.accepts(item.class_name, vocabulary):
            continue
        if index not in matches:
            return FalseObject(item, Mistake.TOO_FAR, _describe(label, item))
        if label.reaches(item) or holds(item, label):
            detail = f"That {label.class_name} is {matches[index].object_id}."
            return FalseObject(item, Mistake.DUPLICATE, detail)
    for _, label in nearby:
        if could_be(item, label, vocabulary):
            return FalseObject(item, Mistake.WRONG_LABEL, _describe(label, item))
    return FalseObject(item, Mistake.NOTHING_THERE, _describe(nearby[0][1], item) if nearby else "")


def _describe(label: Label, item: SceneObject) -> str:
    return f"The {label.class_name} is {label.distance_m(item):.2f} m away."
