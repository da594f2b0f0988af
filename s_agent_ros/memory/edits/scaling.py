"""Giving a map that was made from images alone its scale, from one known length."""

import logging
import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.scene.snapshot import Scene, SceneObject
from s_agent_ros.memory.storage.store import SceneStore
from s_agent_ros.provenance import Provenance
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_log = logging.getLogger(__name__)

Side = Literal["length", "height"]
CAMERA = "camera"

_LEAST_CAMERA_ERROR, _MAX_ERROR = 0.07, 0.75
_MIN_DEPTH_M, _MAX_DEPTH_M = 0.1, 12.0
"""Of the median. Depth is stored as 16-bit millimetres."""


class _Measure(NamedTuple):
    name: str
    size: float
    error: float


def set_scale(
    path: Path,
    thing: str,
    side: Side,
    length_m: float,
    vocabulary: Vocabulary,
    config: MemoryConfig,
) -> Provenance:
    """`thing` is an id, a class with one object, or the camera. All of it is stored, or none."""
    if side not in get_args(Side) or not 0 < length_m < math.inf:
        raise InputError("A scale takes a length or a height, of more than zero.")
    with closing(SceneStore.existing(path)) as store:
        measure = _measure(store, thing, side, vocabulary)
        factor = length_m / measure.size
        _check_plausible(store, factor)
        before = store.scene().confirmed_objects
        provenance = replace(
            store.provenance,
            scale="length",
            scale_error=round(measure.error / measure.size, 3),
            known_length=f"the {side} of {measure.name} as {length_m:g} m",
        )
        with store.transaction():
            store.set_provenance(provenance)
            store.rescale(factor)
            ObjectUpdater(store, vocabulary, config).update(list(store.tracks.values()))
        after = {item.object_id for item in store.scene().confirmed_objects}
    if lost := [item.object_id for item in before if item.object_id not in after]:
        _log.warning(
            "At this scale, these no longer have the size of their class: %s. If they were "
            "right, check the length and its unit, and give it again.",
            ", ".join(lost),
        )
    return provenance


def _measure(store: SceneStore, thing: str, side: Side, vocabulary: Vocabulary) -> _Measure:
    scene = store.scene()
    if scene.provenance.scale == "measured":
        raise InputError(f"{store.path} was measured in metres, so it takes no other scale.")
    if any(item.source == "import" for item in scene.objects):
        raise InputError(f"{store.path} holds imported objects, which would no longer fit.")
    if thing.lower() == CAMERA:
        return _camera_height(store, side)
    return _side_of(_named(thing, scene, vocabulary), side)


def _named(thing: str, scene: Scene, vocabulary: Vocabulary) -> SceneObject:
    of_class = [
        it for it in scene.confirmed_objects if it.class_name == vocabulary.canonical(thing)
    ]
    if item := scene.find(thing) or (of_class[0] if len(of_class) == 1 else None):
        return item
    ids = ", ".join(it.object_id for it in of_class or scene.confirmed_objects) or "none"
    fault = "fits several objects" if of_class else "is not in the map"
    raise InputError(f"'{thing}' {fault}. Name the {CAMERA}, or one of these: {ids}.")


def _side_of(item: SceneObject, side: Side) -> _Measure:
    if item.size_is_lower_bound:
        raise InputError(
            f"{item.object_id} was only partly seen, so its size would give a wrong scale. Name "
            f"an object that `objects` lists as tracked, or the {CAMERA}'s height."
        )
    size = item.box.extent.max() if side == "length" else item.box.extent[2]
    if (error := math.sqrt(2) * item.uncertainty_m) > _MAX_ERROR * size:
        raise InputError(
            f"The {side} of {item.object_id} is too small to measure the rest by. Name something "
            f"larger, or the {CAMERA}'s height."
        )
    return _Measure(item.object_id, float(size), error)


def _camera_height(store: SceneStore, side: Side) -> _Measure:
    if side != "height":
        raise InputError(f"Of the {CAMERA}, only its height above the floor gives a scale.")
    views = store.keyframes.views.values()
    heights = [it.pose.position[2] - it.floor_z_m for it in views if it.floor_z_m is not None]
    if not heights:
        raise InputError("The floor has not been seen. Give the size of an object.")
    height = float(np.median(heights))
    return _Measure(
        f"the {CAMERA}", height, math.hypot(np.std(heights), _LEAST_CAMERA_ERROR * height)
    )


def _check_plausible(store: SceneStore, factor: float) -> None:
    depths = [store.keyframes.depth(it).depth_m.ravel() for it in store.keyframes.views]
    median_m = factor * float(np.nanmedian(np.concatenate(depths)))
    if not _MIN_DEPTH_M < median_m < _MAX_DEPTH_M:
        raise InputError(
            f"That would put things about {median_m:.3g} m from the camera, and a map takes "
            f"{_MIN_DEPTH_M:g} to {_MAX_DEPTH_M:g} m. Check the length's unit."
        )
