"""How far a result can be trusted, given the evidence behind it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

import numpy as np

from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.result import Confidence

_LEVELS = get_args(Confidence)
# An object gets high confidence only with this many views and this much label agreement.
_WELL_SEEN_VIEWS = 4
_CLEAR_AGREEMENT = 0.65
# An object with less label agreement than this gets low confidence.
_WEAK_AGREEMENT = 0.55
# An amount or a position that is more uncertain than this gets at most medium confidence.
_MAX_RELATIVE_UNCERTAINTY = 0.1
_MAX_POSITION_UNCERTAINTY_M = 0.2
_CAVEATS = {
    "partially_seen": "was only partly measured, so it may reach further than measured",
    "occluded": "is occluded; look at it from another side to be sure",
    "inferred": "is inferred to be there; the latest looks at its place did not confirm it",
    "missing": "is no longer where it was last seen",
}


def lowest(*levels: Confidence) -> Confidence:
    """Return the lowest of the levels, or "high" if there are none."""
    return min(levels, key=_LEVELS.index, default="high")


def of_objects(objects: Iterable[SceneObject]) -> Confidence:
    """Return the confidence that the objects are labelled correctly and are still there."""
    return lowest(*map(_of_object, objects))


def of_sightings(objects: Iterable[SceneObject]) -> Confidence:
    """Return the confidence in what was seen of the objects, even if they have since gone."""
    return of_objects(replace(item, status="tracked") for item in objects)


def of_shapes(objects: Iterable[SceneObject]) -> Confidence:
    """Return the confidence in a result that depends on each object's whole box."""
    return lowest(*map(_of_shape, objects))


def of_place(item: SceneObject) -> Confidence:
    """Return the confidence in an object's position."""
    is_sure = item.uncertainty_m <= _MAX_POSITION_UNCERTAINTY_M and not item.is_estimated
    return lowest(_of_object(item), "high" if is_sure else "medium")


def of_margin(margin: float, uncertainty: float) -> Confidence:
    """Return the confidence in a choice that would flip if the measurement were off by `margin`."""
    if margin > 2 * uncertainty:
        return "high"
    return "medium" if margin > uncertainty else "low"


def of_amount(amount: float, uncertainty: float) -> Confidence:
    """Return the confidence in a measured amount, judged by its relative uncertainty alone."""
    return "high" if uncertainty <= _MAX_RELATIVE_UNCERTAINTY * amount else "medium"


def combined_uncertainty_m(objects: Iterable[SceneObject]) -> float:
    """Return the root sum of squares of the objects' uncertainties."""
    return float(np.linalg.norm([item.uncertainty_m for item in objects]))


def caveats(objects: Iterable[SceneObject]) -> list[str]:
    """Return a warning sentence for each object whose status calls for one."""
    return [
        f"{item.object_id} {_CAVEATS[item.status]}." for item in objects if item.status in _CAVEATS
    ]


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
