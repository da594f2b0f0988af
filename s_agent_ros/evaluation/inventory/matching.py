"""Pairing an inventory's labels with a map's objects, and the precision and recall that follow."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from s_agent_ros.evaluation.inventory.labels import Label
from s_agent_ros.evaluation.share import Share
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.vocabulary.vocabulary import Vocabulary


def named_objects(objects: Iterable[SceneObject]) -> list[SceneObject]:
    """Return the objects that are scored: those that are listed, unless their class is unknown."""
    return [item for item in objects if item.is_present and not item.is_unknown]


def match(
    labels: Sequence[Label], objects: Sequence[SceneObject], vocabulary: Vocabulary
) -> dict[int, SceneObject]:
    """Pair labels and objects one to one, and return the objects by their label's index.

    The pairing has the most required labels, then the most labels, then the least distance.
    """
    classes = [vocabulary.canonical(item.class_name) for item in objects]
    # Each preference is worth more than all the lesser ones together.
    pair_gain = len(labels) + 1.0
    required_gain = pair_gain**2
    gains = np.zeros((len(labels), len(objects)))
    for row, label in enumerate(labels):
        accepted = label.classes(vocabulary)
        for column, item in enumerate(objects):
            if classes[column] in accepted and label.reaches(item):
                gain = pair_gain if label.optional else pair_gain + required_gain
                gains[row, column] = gain - label.distance_m(item) / label.reach_m
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return {
        int(row): objects[column]
        for row, column in zip(rows, columns, strict=True)
        if gains[row, column] > 0
    }


@dataclass(frozen=True)
class MatchScore:
    """Precision and recall. `sum(scores, MatchScore())` pools several places."""

    precision: Share = field(default_factory=Share)
    recall_large: Share = field(default_factory=Share)
    recall_small: Share = field(default_factory=Share)

    @classmethod
    def of(
        cls,
        labels: Sequence[Label],
        objects: Sequence[SceneObject],
        matches: Mapping[int, SceneObject],
    ) -> MatchScore:
        required = {index: label for index, label in enumerate(labels) if not label.optional}
        large, small = (
            Share.of(index in matches for index, label in required.items() if label.size == size)
            for size in ("large", "small")
        )
        return cls(Share(len(matches), len(objects)), large, small)

    @property
    def recall(self) -> Share:
        return self.recall_large + self.recall_small

    def __add__(self, other: MatchScore) -> MatchScore:
        return MatchScore(
            self.precision + other.precision,
            self.recall_large + other.recall_large,
            self.recall_small + other.recall_small,
        )
