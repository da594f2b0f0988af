"""Scores a map's objects, and the changes that it reports, against the ground truth."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from s_agent_ros.evaluation.inventory.matching import named_objects
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_SAME_PLACE_M = 0.3
_SAME_FACING_DEG = 45
_PART_MARGIN_M = 0.1


class LabelledPoint(NamedTuple):
    """The class and position of an object or of a change."""

    label: str
    center: Floats


@dataclass(frozen=True)
class Truth:
    """The objects that are really in a room."""

    objects: Sequence[SceneObject]
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By object id, the classes that the object's model may include, such as a sofa's pillows."""


@dataclass
class Tally:
    """Raw results, with one list entry for each case, so that several rooms can be pooled."""

    truths_found: list[bool] = field(default_factory=list)
    predictions_right: list[bool] = field(default_factory=list)
    count_errors: list[int] = field(default_factory=list)
    size_errors: list[float] = field(default_factory=list)
    facing_errors_deg: list[float] = field(default_factory=list)
    hidden_reported_gone: list[bool] = field(default_factory=list)
    moves_keeping_id: list[bool] = field(default_factory=list)

    def __add__(self, other: Tally) -> Tally:
        names = [entry.name for entry in fields(self)]
        return Tally(*(getattr(self, name) + getattr(other, name) for name in names))

    def figures(self) -> dict[str, float]:
        """Return the figures that have at least one case."""
        found, right = sum(self.truths_found), sum(self.predictions_right)
        total = len(self.truths_found) + len(self.predictions_right)
        facings_right = [error_deg <= _SAME_FACING_DEG for error_deg in self.facing_errors_deg]
        measures = {
            "precision": (np.mean, self.predictions_right),
            "recall": (np.mean, self.truths_found),
            "f1": (lambda _: (found + right) / total, self.truths_found),
            "counts_exact": (np.mean, [error == 0 for error in self.count_errors]),
            "mean_count_error": (np.mean, self.count_errors),
            "median_size_error": (np.median, self.size_errors),
            "facing_right": (np.mean, facings_right),
            "median_facing_error_deg": (np.median, self.facing_errors_deg),
            "hidden": (len, self.hidden_reported_gone),
            "hidden_reported_gone": (sum, self.hidden_reported_gone),
            "moves_keeping_id": (np.mean, self.moves_keeping_id),
        }
        return {
            name: round(float(measure(cases)), 3)  # type: ignore[operator]
            for name, (measure, cases) in measures.items()
            if cases
        }


def score_objects(scene: Scene, truth: Truth, vocabulary: Vocabulary) -> Tally:
    """Score the map's named objects on detection, count, size and facing."""
    mapped = [item for item in named_objects(scene.objects) if not _is_unlisted_part(item, truth)]
    expected, predicted = _points(truth.objects, vocabulary), _points(mapped, vocabulary)
    tally = _tally_matches(expected, predicted)
    counts = Counter(point.label for point in predicted)
    for label, count in Counter(point.label for point in expected).items():
        tally.count_errors.append(abs(counts[label] - count))
    for row, column in _match(expected, predicted).items():
        real, found = truth.objects[row], mapped[column]
        tally.size_errors.append(abs(found.box.extent.max() / real.box.extent.max() - 1))
        if real.orientation:
            # An unknown facing counts as an error of 180 degrees.
            cosine = np.dot(real.orientation, found.orientation) if found.orientation else -1
            tally.facing_errors_deg.append(float(np.degrees(np.arccos(np.clip(cosine, -1, 1)))))
    return tally


def score_changes(
    scenes: tuple[Scene, Scene],
    truths: tuple[Truth, Truth],
    hidden_ids: Sequence[str],
    vocabulary: Vocabulary,
    *,
    needs_class: bool = True,
) -> Tally:
    """Score the events in the map after the second visit.

    A move counts as a departure and an arrival. Any event from the first visit is a false positive.
    Without `needs_class`, an event needs only the right place, and unknown objects take part.
    """
    before, after = ({item.object_id: item for item in truth.objects} for truth in truths)
    moved_ids = [
        object_id
        for object_id, item in before.items()
        if object_id in after and item.box.pose.distance_m(after[object_id].box.pose) > 0
    ]
    unmoved_ids = (before.keys() & after.keys()) - set(moved_ids)
    departed = [item for item in before.values() if item.object_id not in unmoved_ids]
    arrived = [item for item in after.values() if item.object_id not in unmoved_ids]
    true_departures, true_arrivals = _points(departed, vocabulary), _points(arrived, vocabulary)
    # What is built into furniture comes and goes with it, and the truth does not list it.
    reporting = [
        item
        for item in scenes[1].objects
        if (item.is_named if needs_class else item.confirmed)
        and not any(_is_unlisted_part(item, truth) for truth in truths)
    ]
    departures, arrivals = _reported_changes(reporting, vocabulary)
    if needs_class:
        # The screen is not in the vocabulary, so no name for it could be right.
        true_arrivals = [point for point in true_arrivals if point.label in vocabulary.things]
    else:
        true_departures, true_arrivals, departures, arrivals = (
            [point._replace(label="") for point in points]
            for points in (true_departures, true_arrivals, departures, arrivals)
        )
    tally = _tally_matches(true_departures, departures) + _tally_matches(true_arrivals, arrivals)
    for object_id in hidden_ids:
        center = before[object_id].box.center
        tally.hidden_reported_gone.append(
            any(np.linalg.norm(center - point.center) <= _SAME_PLACE_M for point in departures)
        )
    first_ids = _mapped_ids(scenes[0], truths[0], vocabulary)
    second_ids = _mapped_ids(scenes[1], truths[1], vocabulary)
    tally.moves_keeping_id = [
        first_ids[object_id] == second_ids[object_id]
        for object_id in moved_ids
        if object_id in first_ids and object_id in second_ids
    ]
    return tally


def _reported_changes(
    objects: Sequence[SceneObject], vocabulary: Vocabulary
) -> tuple[list[LabelledPoint], list[LabelledPoint]]:
    """Return the departures and the arrivals in the histories of these objects."""
    departures, arrivals = [], []
    for item in objects:
        label = vocabulary.canonical(item.class_name)
        for event in item.history:
            if event.kind == "went_missing":
                departures.append(LabelledPoint(label, np.array(event.place)))
            else:
                arrivals.append(LabelledPoint(label, np.array(event.place)))
                if event.former_place:
                    departures.append(LabelledPoint(label, np.array(event.former_place)))
    return departures, arrivals


def _match(expected: Sequence[LabelledPoint], predicted: Sequence[LabelledPoint]) -> dict[int, int]:
    """Pair as many nearby points of the same label as possible, one to one.

    The result maps an index in `expected` to an index in `predicted`.
    """
    costs = np.ones((len(expected), len(predicted)))
    for row, column in np.ndindex(costs.shape):
        distance_m = np.linalg.norm(expected[row].center - predicted[column].center)
        if expected[row].label == predicted[column].label and distance_m <= _SAME_PLACE_M:
            costs[row, column] = distance_m / len(expected)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(row): int(column) for row, column in pairs if costs[row, column] < 1}


def _tally_matches(expected: Sequence[LabelledPoint], predicted: Sequence[LabelledPoint]) -> Tally:
    pairs = _match(expected, predicted)
    return Tally(
        [row in pairs for row in range(len(expected))],
        [column in pairs.values() for column in range(len(predicted))],
    )


def _mapped_ids(scene: Scene, truth: Truth, vocabulary: Vocabulary) -> dict[str, str]:
    """Return the map's id for each true object that was found, by the true object's id."""
    found = scene.confirmed_objects
    pairs = _match(_points(truth.objects, vocabulary), _points(found, vocabulary))
    return {truth.objects[row].object_id: found[column].object_id for row, column in pairs.items()}


def _points(objects: Sequence[SceneObject], vocabulary: Vocabulary) -> list[LabelledPoint]:
    return [
        LabelledPoint(vocabulary.canonical(item.class_name), item.box.center) for item in objects
    ]


def _is_unlisted_part(item: SceneObject, truth: Truth) -> bool:
    """Return whether the object is built into a furniture model, such as a sofa's pillow."""
    return any(
        item.class_name in truth.parts.get(real.object_id, ())
        and real.box.contains(item.box.center, _PART_MARGIN_M)
        for real in truth.objects
    )
