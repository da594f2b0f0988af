"""Which of several things is closest to another, or farthest from it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import segment
from s_agent_ros.memory.scene import SceneObject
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
) -> Result:
    """An option's nearest instance stands for it. With one option, its instances compete."""
    ranked: list[_Entry] = []
    for option, objects in options.items():
        others = [item for item in objects if item.object_id != anchor.object_id]
        entries = [_Entry(anchor.box.gap_m(item.box), item, option) for item in others]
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


def ordinal(rank: int) -> str:
    """What goes before a superlative."""
    return {1: "", 2: "second ", 3: "third "}.get(rank, f"number {rank} ")
