"""Giving a map that was made from images alone its scale, from one known length."""

import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.cloud import Cloud
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.properties import CORRECTION_COUNTER
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.storage.writer import open_map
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
    with open_map(path) as scene_map:
        measure = _measure(scene_map, thing, side, vocabulary)
        factor = length_m / measure.size
        _check_plausible(scene_map, factor)
        before = scene_map.snapshot().confirmed_objects
        provenance = replace(
            scene_map.properties.provenance,
            scale="length",
            scale_error=round(measure.error / measure.size, 3),
            known_length=f"the {side} of {measure.name} as {length_m:g} m",
        )
        with scene_map.transaction():
            scene_map.set_properties(provenance=provenance)
            _rescale(scene_map, factor)
            ObjectUpdater(scene_map, vocabulary, config).update(list(scene_map.tracks.values()))
        after = {item.object_id for item in scene_map.snapshot().confirmed_objects}
    if lost := [item.object_id for item in before if item.object_id not in after]:
        _log.warning(
            "At this scale, these no longer have the size of their class: %s. If they were "
            "right, check the length and its unit, and give it again.",
            ", ".join(lost),
        )
    return provenance


def _rescale(scene_map: SceneMap, factor: float) -> None:
    """Multiply every length by `factor`. The caller then updates the tracks' objects."""
    scene_map.keyframes.rescale(factor)
    scene_map.next_number(CORRECTION_COUNTER)
    for track in scene_map.tracks.values():
        track.surface = Cloud(track.surface.points * factor)
        track.fringe = track.fringe * factor
    before = scene_map.properties
    scene_map.set_properties(
        camera_pose=before.camera_pose.scaled(factor) if before.camera_pose else None,
        floor_z_m=None if before.floor_z_m is None else before.floor_z_m * factor,
        regions={
            name: tuple((x * factor, y * factor) for x, y in outline)
            for name, outline in before.regions.items()
        },
        # Earlier searches hold positions in the old unit, and took no account of sizes.
        lookups={},
    )


def _measure(scene_map: SceneMap, thing: str, side: Side, vocabulary: Vocabulary) -> _Measure:
    scene = scene_map.snapshot()
    if scene.provenance.scale == "measured":
        raise InputError(f"{scene_map.path} was measured in metres, so it takes no other scale.")
    if any(item.source == "import" for item in scene.objects):
        raise InputError(f"{scene_map.path} holds imported objects, which would no longer fit.")
    if thing.lower() == CAMERA:
        return _camera_height(scene_map, side)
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


def _camera_height(scene_map: SceneMap, side: Side) -> _Measure:
    if side != "height":
        raise InputError(f"Of the {CAMERA}, only its height above the floor gives a scale.")
    views = scene_map.keyframes.views.values()
    heights = [it.pose.position[2] - it.floor_z_m for it in views if it.floor_z_m is not None]
    if not heights:
        raise InputError("The floor has not been seen. Give the size of an object.")
    height = float(np.median(heights))
    return _Measure(
        f"the {CAMERA}", height, math.hypot(np.std(heights), _LEAST_CAMERA_ERROR * height)
    )


def _check_plausible(scene_map: SceneMap, factor: float) -> None:
    depths = [scene_map.keyframes.depth(it).depth_m.ravel() for it in scene_map.keyframes.views]
    median_m = factor * float(np.nanmedian(np.concatenate(depths)))
    if not _MIN_DEPTH_M < median_m < _MAX_DEPTH_M:
        raise InputError(
            f"That would put things about {median_m:.3g} m from the camera, and a map takes "
            f"{_MIN_DEPTH_M:g} to {_MAX_DEPTH_M:g} m. Check the length's unit."
        )
