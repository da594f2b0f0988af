"""How well a map's objects, and the changes that it reports, match the truth."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.scene.snapshot import Scene, SceneObject
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_SAME_PLACE_M = 0.3
_SAME_FACING_DEG = 45
_PART_SLACK_M = 0.1


class Spot(NamedTuple):
    label: str
    center: Floats


@dataclass(frozen=True)
class Truth:
    objects: Sequence[SceneObject]
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By object id, the classes that its model may include, such as a sofa's pillows."""


@dataclass
class Tally:
    """Raw counts, so that rooms add up. Each list has an entry for each case."""

    truths_found: list[bool] = field(default_factory=list)
    claims_right: list[bool] = field(default_factory=list)
    count_errors: list[int] = field(default_factory=list)
    size_errors: list[float] = field(default_factory=list)
    facing_errors_deg: list[float] = field(default_factory=list)
    hidden_reported_gone: list[bool] = field(default_factory=list)
    moves_keeping_id: list[bool] = field(default_factory=list)

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(getattr(self, it.name) + getattr(other, it.name) for it in fields(self)))

    def figures(self) -> dict[str, float]:
        """Those that have any case."""
        found, right = sum(self.truths_found), sum(self.claims_right)
        total = len(self.truths_found) + len(self.claims_right)
        measures = {
            "precision": (np.mean, self.claims_right),
            "recall": (np.mean, self.truths_found),
            "f1": (lambda _: (found + right) / total, self.truths_found),
            "counts_exact": (np.mean, [error == 0 for error in self.count_errors]),
            "mean_count_error": (np.mean, self.count_errors),
            "median_size_error": (np.median, self.size_errors),
            "facing_right": (np.mean, [it <= _SAME_FACING_DEG for it in self.facing_errors_deg]),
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
    claims = [it for it in scene.confirmed_objects if not _is_unlisted_part(it, truth)]
    wanted, given = _spots(truth.objects, vocabulary), _spots(claims, vocabulary)
    pairs = matches(wanted, given)
    tally = _tally(wanted, given)
    counts = Counter(spot.label for spot in given)
    for label, count in Counter(spot.label for spot in wanted).items():
        tally.count_errors.append(abs(counts[label] - count))
    for real, found in ((truth.objects[row], claims[column]) for row, column in pairs.items()):
        tally.size_errors.append(abs(found.box.extent.max() / real.box.extent.max() - 1))
        if real.orientation:
            # An unknown facing is as wrong as can be.
            cosine = np.dot(real.orientation, found.orientation) if found.orientation else -1
            tally.facing_errors_deg.append(float(np.degrees(np.arccos(np.clip(cosine, -1, 1)))))
    return tally


def score_changes(
    scenes: tuple[Scene, Scene],
    truths: tuple[Truth, Truth],
    hidden_ids: Sequence[str],
    vocabulary: Vocabulary,
) -> Tally:
    """A move is a departure and an arrival. An event from the first visit is a false one."""
    before, after = ({it.object_id: it for it in truth.objects} for truth in truths)
    moved = [
        it for it in before if it in after and before[it].box.pose.distance_m(after[it].box.pose)
    ]
    left = _spots([before[it] for it in before if it in moved or it not in after], vocabulary)
    # What hides things is outside the vocabulary: nobody is asked to name it.
    came = _spots([after[it] for it in after if it in moved or it not in before], vocabulary)
    came = [spot for spot in came if spot.label in vocabulary.things]

    departures, arrivals = [], []
    for item in scenes[1].objects:
        label = vocabulary.canonical(item.class_name)
        for event in item.history if item.confirmed else ():
            if place := event.place if event.kind == "went_missing" else event.former_place:
                departures.append(Spot(label, np.array(place)))
            if event.kind != "went_missing":
                arrivals.append(Spot(label, np.array(event.place)))
    tally = _tally(left, departures) + _tally(came, arrivals)
    for real in (before[it] for it in hidden_ids):
        tally.hidden_reported_gone.append(
            any(np.linalg.norm(real.box.center - it.center) <= _SAME_PLACE_M for it in departures)
        )
    ids = [_map_ids(scene, truth, vocabulary) for scene, truth in zip(scenes, truths, strict=True)]
    tally.moves_keeping_id = [
        ids[0][it] == ids[1][it] for it in moved if it in ids[0] and it in ids[1]
    ]
    return tally


def matches(wanted: Sequence[Spot], given: Sequence[Spot]) -> dict[int, int]:
    """As many pairs as there can be, one to one, with the same label and near centres."""
    costs = np.ones((len(wanted), len(given)))
    for row, column in np.ndindex(costs.shape):
        distance_m = np.linalg.norm(wanted[row].center - given[column].center)
        if wanted[row].label == given[column].label and distance_m <= _SAME_PLACE_M:
            costs[row, column] = distance_m / len(wanted)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(row): int(column) for row, column in pairs if costs[row, column] < 1}


def _tally(wanted: Sequence[Spot], given: Sequence[Spot]) -> Tally:
    pairs = matches(wanted, given)
    return Tally(
        [row in pairs for row in range(len(wanted))],
        [column in pairs.values() for column in range(len(given))],
    )


def _map_ids(scene: Scene, truth: Truth, vocabulary: Vocabulary) -> dict[str, str]:
    found = scene.confirmed_objects
    pairs = matches(_spots(truth.objects, vocabulary), _spots(found, vocabulary))
    return {truth.objects[row].object_id: found[column].object_id for row, column in pairs.items()}


def _spots(objects: Sequence[SceneObject], vocabulary: Vocabulary) -> list[Spot]:
    return [Spot(vocabulary.canonical(it.class_name), it.box.center) for it in objects]


def _is_unlisted_part(item: SceneObject, truth: Truth) -> bool:
    return any(
        item.class_name in truth.parts.get(real.object_id, ())
        and real.box.contains(item.box.center, _PART_SLACK_M)
        for real in truth.objects
    )
