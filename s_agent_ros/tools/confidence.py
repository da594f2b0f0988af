"""How far a result can be trusted, from the evidence under it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

import numpy as np

from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools.result import Confidence

_LEVELS = get_args(Confidence)
_WELL_SEEN_VIEWS = 4
_CLEAR_AGREEMENT = 0.65
_WEAK_AGREEMENT = 0.55
_SURE_SHARE, _SURE_PLACE_M = 0.1, 0.2
_CAVEATS = {
    "partially_seen": "was only partly measured, so it may reach further than measured",
    "occluded": "is occluded; look at it from another side to be sure",
    "inferred": "is inferred to be there; the latest looks at its place did not confirm it",
    "missing": "is no longer where it was last seen",
}


def lowest(*levels: Confidence) -> Confidence:
    return min(levels, key=_LEVELS.index, default="high")


def of_objects(objects: Iterable[SceneObject]) -> Confidence:
    """That they are what they are taken for, and still there. Their uncertainty says the rest."""
    return lowest(*map(_of_object, objects))


def of_sightings(objects: Iterable[SceneObject]) -> Confidence:
    """For what was seen of them, whatever has become of them since."""
    return of_objects(replace(item, status="tracked") for item in objects)


def of_shapes(objects: Iterable[SceneObject]) -> Confidence:
    """For what depends on the whole of each box."""
    return lowest(*map(_of_shape, objects))


def of_place(item: SceneObject) -> Confidence:
    is_sure = item.uncertainty_m <= _SURE_PLACE_M and not item.is_estimated
    return lowest(_of_object(item), "high" if is_sure else "medium")


def of_margin(margin: float, uncertainty: float) -> Confidence:
    """For a choice that would flip if the measurement were off by `margin`."""
    if margin > 2 * uncertainty:
        return "high"
    return "medium" if margin > uncertainty else "low"


def of_amount(amount: float, uncertainty: float) -> Confidence:
    """An amount that may be off by more than a tenth is not sure, however well it was seen."""
    return "high" if uncertainty <= _SURE_SHARE * amount else "medium"


def combined_uncertainty_m(objects: Iterable[SceneObject]) -> float:
    return float(np.linalg.norm([item.uncertainty_m for item in objects]))


def caveats(objects: Iterable[SceneObject]) -> list[str]:
    return [f"{it.object_id} {_CAVEATS[it.status]}." for it in objects if it.status in _CAVEATS]


def _of_shape(item: SceneObject) -> Confidence:
    is_rough = item.size_is_lower_bound or item.is_estimated
    return lowest(_of_object(item), "medium" if is_rough else "high")


def _of_object(item: SceneObject) -> Confidence:
    if item.source == "import":
        return "high" if item.status == "tracked" else "medium"
    if item.label_agreement < _WEAK_AGREEMENT:
        return "low"
    is_in_place = item.status in ("tracked", "partially_seen")
    is_well_seen = is_in_place and len(item.visual_clues) >= _WELL_SEEN_VIEWS
    return "high" if is_well_seen and item.label_agreement >= _CLEAR_AGREEMENT else "medium"
