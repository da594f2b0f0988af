"""Checking an Observation that came over the network, before it reaches the map."""

from typing import get_args

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Mask
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.limits import MAX_FRAME_NAME_CHARACTERS
from s_agent_ros.perception.observation import Observation, Sighting
from s_agent_ros.perception.pieces.piece import SurfacePiece
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.calibration import check_intrinsics
from s_agent_ros.sensors.codecs.images import decode_color_file, decode_depth_file
from s_agent_ros.vocabulary.vocabulary import MAX_NAME_CHARACTERS

MAX_SIGHTINGS = 500
MAX_GRID_CELLS = 2**20
_MAX_LABELS = 5000
_MAX_CAMERA_HEIGHT_M = 100.0
# Tracks divide by sums of squared scores, which must not round to zero.
_MIN_BEST_SCORE = 1e-9


def validate_observation(observation: Observation) -> None:
    """Raise an InputError that names the first invalid part of the observation, if any."""
    view, camera = observation.view, observation.view.intrinsics
    check_intrinsics(camera, "An observation")
    if observation.surface_piece:
        SurfacePiece.from_bytes(observation.surface_piece)
    has_depth = np.isfinite(decode_depth_file(observation.depth_png))
    image_size_px = decode_color_file(observation.color_jpeg).shape[1::-1]
    camera_height_m = 0 if view.floor_z_m is None else view.pose.position[2] - view.floor_z_m
    is_valid_by_part = {
        "frame": 0 < len(observation.fixed_frame) <= MAX_FRAME_NAME_CHARACTERS,
        "stamp": view.stamp_ns >= 0,
        "floor": abs(camera_height_m) < _MAX_CAMERA_HEIGHT_M,
        "image": image_size_px == (camera.width, camera.height),
        "depth": has_depth.size <= MAX_GRID_CELLS and view.depth_source in get_args(DepthSource),
        "labels": _has_valid_labels(observation),
        "sightings": all(
            _is_valid_sighting(sighting, camera, has_depth) for sighting in observation.sightings
        ),
    }
    for part, is_valid in is_valid_by_part.items():
        if not is_valid:
            raise InputError(f"An observation was refused for its {part}.")


def _has_valid_labels(observation: Observation) -> bool:
    labels = {*observation.searched_labels, *observation.glimpsed_labels}
    labels.update(label for sighting in observation.sightings for label in sighting.scores)
    return len(labels) <= _MAX_LABELS and all(
        label.strip() and len(label) <= MAX_NAME_CHARACTERS for label in labels
    )


def _is_valid_sighting(sighting: Sighting, camera: Intrinsics, has_depth: Mask) -> bool:
    left, top, right, bottom = sighting.bbox
    return (
        0 <= left < right <= camera.width
        and 0 <= top < bottom <= camera.height
        and all(0 <= score <= 1 for score in sighting.scores.values())
        and sighting.depth_source in (None, *get_args(DepthSource))
        and max(sighting.scores.values(), default=0) >= _MIN_BEST_SCORE
        and sighting.mask.shape == has_depth.shape
        and bool(has_depth[sighting.mask].any())
    )
