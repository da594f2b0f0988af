"""Noticing an object list whose lengths are not in metres."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_UNITS_PER_M = {"feet": 3.2808, "inches": 39.37, "centimetres": 100, "millimetres": 1000}
# This is the range of the longest side for a class that has no usual size.
_ANY_SIZE_M = (0.1, 6.0)
# No object is this many times as long as the longest of its class.
_IMPOSSIBLE_RATIO = 10
# Nor are all objects of a list this many times as long, if it has at least so many.
_IMPLAUSIBLE_RATIO = 1.2
_MIN_IMPLAUSIBLE_COUNT = 3


def check_in_metres(objects: Sequence[SceneObject], vocabulary: Vocabulary, path: Path) -> None:
    """Refuse a list whose objects are far too large, and name the unit that fits them best."""
    if not objects:
        return
    classes = [vocabulary.object_class(vocabulary.class_of(item.class_name)) for item in objects]
    is_known = np.array([bool(object_class.size_m) for object_class in classes])
    usual_m = np.array([object_class.size_m or _ANY_SIZE_M for object_class in classes])
    lengths = np.array([item.box.extent.max() for item in objects])
    ratios = lengths / usual_m[:, 1]

    # A class without a usual size may be a corridor, so it counts only if no other class can tell.
    is_suspect = is_known & (ratios > _IMPOSSIBLE_RATIO)
    if not is_known.any() and np.median(ratios) > _IMPOSSIBLE_RATIO:
        is_suspect = ratios > _IMPOSSIBLE_RATIO
    if (
        is_known.sum() >= _MIN_IMPLAUSIBLE_COUNT
        and np.median(ratios[is_known]) > _IMPLAUSIBLE_RATIO
    ):
        is_suspect = is_known & (lengths > 0)
    if not is_suspect.any():
        return

    factor = np.median((lengths / np.sqrt(usual_m.prod(axis=1)))[is_suspect])
    unit = min(_UNITS_PER_M, key=lambda unit: abs(np.log(factor / _UNITS_PER_M[unit])))
    worst = int(np.argmax(ratios * is_suspect))
    raise InputError(
        f"{path} seems to be in {unit}: its {objects[worst].class_name} would be "
        f"{lengths[worst]:g} m long. Give center_3d and extent in metres, by dividing them by "
        f"{_UNITS_PER_M[unit]:g}."
    )
