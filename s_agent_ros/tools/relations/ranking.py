"""Which of several things is closest to another, or farthest from it."""

from bisect import insort
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import segment
from s_agent_ros.memory.scene.object_index import ObjectIndex
from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import Confidence, GapError, Result, ids_of

_TIE_M = 0.001
_OPTIONS_CITED = 5


class _Entry(NamedTuple):
    distance_m: float
    item: SceneObject
    option: str


def by_distance(
    options: Mapping[str, Sequence[SceneObject]],
    anchor: SceneObject,
    relation: Literal["closest", "farthest"],
    rank: int,
    index: ObjectIndex,
) -> Result:
    """An option's nearest instance stands for it. With one option, its instances compete."""
    ranked: list[_Entry] = []
    for option, objects in options.items():
        # The runner-up tells the margin.
        count, sign = (
            (rank + 1, 1 if relation == "closest" else -1) if len(options) == 1 else (1, 1)
        )
        gaps_m = _leading_gaps_m(objects, anchor, count, sign, index)
        entries = [_Entry(gap_m, item, option) for item, gap_m in gaps_m.items()]
        ranked += entries if len(options) == 1 else sorted(entries, key=lambda it: it[0])[:1]
    if len(ranked) < rank:
        raise GapError(
            f"There are too few things to compare with {anchor.object_id}.", "Name others."
        )
    ranked.sort(key=lambda entry: entry.distance_m, reverse=relation == "farthest")
    best = ranked[rank - 1]
    by_margin = sorted(ranked, key=lambda entry: abs(entry.distance_m - best.distance_m))
    tied = [entry for entry in by_margin if abs(entry.distance_m - best.distance_m) < _TIE_M]
    margin_m = abs(by_margin[1].distance_m - best.distance_m) if ranked[1:] else np.inf
    cited = by_margin[: max(2, len(tied), min(len(options), _OPTIONS_CITED))]
    deciding = [anchor, *(entry.item for entry in by_margin[:2])]
    chosen = tuple(entry.item for entry in tied)
    names = [it.option if len(options) > 1 else it.item.class_name for it in tied]

    assumptions = ["Distances are between the closest points of the boxes."]
    ceiling: Confidence = "high"
    if len(options) > 1 and any(len(objects) > 1 for objects in options.values()):
        assumptions.append("A class with several instances is represented by its nearest.")
        ceiling = "high" if relation == "closest" else "low"
    link = ordinal(rank) + ("closest to" if relation == "closest" else "farthest from")
    return Result(
        f"{' and '.join(ids_of(chosen))} {'are' if tied[1:] else 'is'} {link} {anchor.object_id}, "
        f"at {best.distance_m:.2f} m.",
        details={"distances_m": {it.item.object_id: round(it.distance_m, 3) for it in cited}},
        value=names if len(set(names)) > 1 else names[0],
        confidence=confidence.lowest(
            ceiling,
            confidence.of_objects(deciding),
            confidence.of_margin(margin_m, confidence.combined_uncertainty_m(deciding)),
        ),
        objects=(*(entry.item for entry in cited), anchor),
        chosen=chosen,
        assumptions=tuple(assumptions),
        lines=tuple(segment(*anchor.box.closest_points(item.box)) for item in chosen),
    )


def nearest_to(
    anchor: SceneObject, objects: Sequence[SceneObject], count: int, index: ObjectIndex
) -> list[SceneObject]:
    gaps_m = _leading_gaps_m(objects, anchor, count, 1, index)
    return sorted(gaps_m, key=lambda item: round(gaps_m[item], 6))[:count]


def _leading_gaps_m(
    objects: Sequence[SceneObject], anchor: SceneObject, count: int, sign: int, index: ObjectIndex
) -> dict[SceneObject, float]:
    """Of at least the `count` nearest, or with a negative `sign` the farthest, and their ties.

    An exact gap takes long, so it stops where no other object can come among them.
    """
    least_m, most_m = index.spheres(objects).gap_bounds_m(anchor.box)
    at_best = least_m if sign > 0 else -most_m
    gaps_m: dict[int, float] = {}
    leaders: list[float] = []
    for number in np.argsort(at_best):
        if len(leaders) >= count and at_best[number] > leaders[count - 1] + _TIE_M:
            break
        if (item := objects[number]).object_id != anchor.object_id:
            gaps_m[number] = anchor.box.gap_m(item.box)
            insort(leaders, sign * gaps_m[number])
    return {objects[number]: gaps_m[number] for number in sorted(gaps_m)}


def ordinal(rank: int) -> str:
    """What goes before a superlative."""
    return {1: "", 2: "second ", 3: "third "}.get(rank, f"number {rank} ")
