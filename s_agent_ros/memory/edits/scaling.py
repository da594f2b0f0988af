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
from s_agent_ros.memory.structure.identity import moved_anchors
from s_agent_ros.memory.surfaces.sweep import sweep_map
from s_agent_ros.provenance import Provenance
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_log = logging.getLogger(__name__)

Side = Literal["length", "height"]
CAMERA = "camera"

_MIN_CAMERA_HEIGHT_ERROR_SHARE = 0.07
_MAX_ERROR_SHARE = 0.75
# Depth is stored as 16-bit millimetres, so its median must stay within these limits.
_MIN_MEDIAN_DEPTH_M = 0.1
_MAX_MEDIAN_DEPTH_M = 12.0


class _Measurement(NamedTuple):
    """The reference's size and its uncertainty, in the map's current unit."""

    name: str
    size: float
    error: float


def set_scale(
    path: Path,
    reference: str,
    side: Side,
    length_m: float,
    vocabulary: Vocabulary,
    config: MemoryConfig,
) -> Provenance:
    """Rescale the map, in one transaction, so that a side of `reference` measures `length_m`.

    `reference` is an object id, a class with only one object, or "camera".
    """
    if side not in get_args(Side) or not 0 < length_m < math.inf:
        raise InputError("A scale takes a length or a height, of more than zero.")
    with open_map(path) as scene_map:
        measurement = _measure(scene_map, reference, side, vocabulary)
        factor = length_m / measurement.size
        _check_plausible(scene_map, factor)
        before = scene_map.snapshot().confirmed_objects
        provenance = replace(
            scene_map.properties.provenance,
            scale="length",
            scale_error=round(measurement.error / measurement.size, 3),
            known_length=f"the {side} of {measurement.name} as {length_m:g} m",
        )
        with scene_map.transaction():
            scene_map.set_properties(provenance=provenance)
            _rescale(scene_map, factor)
            ObjectUpdater(scene_map, vocabulary, config).update(list(scene_map.tracks.values()))
        sweep_map(scene_map, vocabulary, config)
        after = {item.object_id for item in scene_map.snapshot().confirmed_objects}
    lost = [item.object_id for item in before if not (item.object_id in after or item.is_unknown)]
    if lost:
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
        track.undecided_points = track.undecided_points * factor
        inspection = track.history.inspection
        if inspection:
            size_m = inspection.size_m * factor
            track.history.inspection = inspection.model_copy(update={"size_m": size_m})
    before = scene_map.properties
    scene_map.set_properties(
        camera_pose=before.camera_pose.scaled(factor) if before.camera_pose else None,
        floor_z_m=None if before.floor_z_m is None else before.floor_z_m * factor,
        regions={
            name: tuple((x * factor, y * factor) for x, y in outline)
            for name, outline in before.regions.items()
        },
        region_floors_m={name: z_m * factor for name, z_m in before.region_floors_m.items()},
        anchors=moved_anchors(before.anchors, lambda point: point * factor),
        # Earlier searches hold positions in the old unit, and took no account of sizes.
        word_searches={},
    )


def _measure(
    scene_map: SceneMap, reference: str, side: Side, vocabulary: Vocabulary
) -> _Measurement:
    scene = scene_map.snapshot()
    if scene.provenance.scale == "measured":
        raise InputError(f"{scene_map.path} was measured in metres, so it takes no other scale.")
    if any(item.source == "import" for item in scene.objects):
        raise InputError(f"{scene_map.path} holds imported objects, which would no longer fit.")
    if reference.lower() == CAMERA:
        return _camera_height(scene_map, side)
    return _object_side(_find_object(reference, scene, vocabulary), side)


def _find_object(reference: str, scene: Scene, vocabulary: Vocabulary) -> SceneObject:
    class_name = vocabulary.canonical(reference)
    of_class = [item for item in scene.confirmed_objects if item.class_name == class_name]
    found = scene.find(reference)
    if found:
        return found
    if len(of_class) == 1:
        return of_class[0]
    ids = ", ".join(item.object_id for item in of_class or scene.confirmed_objects) or "none"
    problem = "fits several objects" if of_class else "is not in the map"
    raise InputError(f"'{reference}' {problem}. Name the {CAMERA}, or one of these: {ids}.")


def _object_side(item: SceneObject, side: Side) -> _Measurement:
    axis = int(item.box.extent.argmax()) if side == "length" else 2
    if item.is_lower_bound_along(axis):
        raise InputError(
            f"{item.object_id} was only partly seen, so its size would give a wrong scale. Name "
            f"an object that `objects` lists as tracked, or the {CAMERA}'s height."
        )
    size = item.box.extent[axis]
    error = math.sqrt(2) * item.uncertainty_along_m(axis)
    if error > _MAX_ERROR_SHARE * size:
        raise InputError(
            f"The {side} of {item.object_id} is too small to measure the rest by. Name something "
            f"larger, or the {CAMERA}'s height."
        )
    return _Measurement(item.object_id, float(size), error)


def _camera_height(scene_map: SceneMap, side: Side) -> _Measurement:
    if side != "height":
        raise InputError(f"Of the {CAMERA}, only its height above the floor gives a scale.")
    views = scene_map.keyframes.views.values()
    heights = [
        view.pose.position[2] - view.floor_z_m for view in views if view.floor_z_m is not None
    ]
    if not heights:
        raise InputError("The floor has not been seen. Give the size of an object.")
    height = float(np.median(heights))
    return _Measurement(
        f"the {CAMERA}",
        height,
        math.hypot(np.std(heights), _MIN_CAMERA_HEIGHT_ERROR_SHARE * height),
    )


def _check_plausible(scene_map: SceneMap, factor: float) -> None:
    keyframes = scene_map.keyframes
    depths = [keyframes.depth(keyframe_id).depth_m.ravel() for keyframe_id in keyframes.views]
    median_m = factor * float(np.nanmedian(np.concatenate(depths)))
    if not _MIN_MEDIAN_DEPTH_M < median_m < _MAX_MEDIAN_DEPTH_M:
        raise InputError(
            f"That would put things about {median_m:.3g} m from the camera, and a map takes "
            f"{_MIN_MEDIAN_DEPTH_M:g} to {_MAX_MEDIAN_DEPTH_M:g} m. Check the length's unit."
        )
