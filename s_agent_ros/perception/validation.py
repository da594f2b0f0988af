"""Refusing an Observation from the network that would spoil the map."""

from typing import get_args

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.limits import MAX_FRAME_NAME_CHARACTERS
from s_agent_ros.perception.observation import Observation, Sighting
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.calibration import check_intrinsics
from s_agent_ros.sensors.codecs.images import decode_color_file, decode_depth_file
from s_agent_ros.vocabulary.vocabulary import MAX_NAME_CHARACTERS

MAX_SIGHTINGS, MAX_GRID_CELLS = 500, 2**20
_MAX_LABELS = 5000
_MAX_FLOOR_BELOW_M = 100.0


def inspect(observation: Observation) -> None:
    view, camera = observation.view, observation.view.intrinsics
    check_intrinsics(camera, "An observation")
    depth_m = decode_depth_file(observation.depth_png)
    has_depth = np.isfinite(depth_m)
    labels = {*observation.searched_labels, *observation.glimpsed_labels}
    labels.update(label for sighting in observation.sightings for label in sighting.scores)

    def is_sound(sighting: Sighting) -> bool:
        left, top, right, bottom = sighting.bbox
        return (
            0 <= left < right <= camera.width
            and 0 <= top < bottom <= camera.height
            and all(0 <= score <= 1 for score in sighting.scores.values())
            and sighting.depth_source in (None, *get_args(DepthSource))
            and any(sighting.scores.values())
            and sighting.mask.shape == depth_m.shape
            and bool(has_depth[sighting.mask].any())
        )

    floor_below_m = 0 if view.floor_z_m is None else view.pose.position[2] - view.floor_z_m
    is_sound_by_part = {
        "frame": 0 < len(observation.fixed_frame) <= MAX_FRAME_NAME_CHARACTERS,
        "stamp": view.stamp_ns >= 0,
        "floor": abs(floor_below_m) < _MAX_FLOOR_BELOW_M,
        "image": decode_color_file(observation.color_jpeg).shape[1::-1]
        == (camera.width, camera.height),
        "depth": depth_m.size <= MAX_GRID_CELLS and view.depth_source in get_args(DepthSource),
        "labels": len(labels) <= _MAX_LABELS
        and all(it.strip() and len(it) <= MAX_NAME_CHARACTERS for it in labels),
        "sightings": all(map(is_sound, observation.sightings)),
    }
    if part := next((name for name, is_ok in is_sound_by_part.items() if not is_ok), None):
        raise InputError(f"An observation was refused for its {part}.")
