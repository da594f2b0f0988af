"""Sightings of the things that leave only holes in a sensor's depth."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.bbox import cells_of, grown
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception.depth.estimation import DepthModel, filled_holes
from s_agent_ros.perception.masks.from_depth import masked_sightings
from s_agent_ros.perception.observation import Detection, Sighting
from s_agent_ros.perception.planes.surfaces import Surfaces
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.support.stages import stage
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary

_MIN_HOLE_SHARE, _MIN_SCORE, _MAX_SIZE_M = 0.15, 0.15, 2.2


@dataclass(frozen=True)
class HoleFiller:
    max_range_m: float
    model: DepthModel | None
    to_device: ToDevice

    def fill(
        self,
        unplaced: Iterable[Detection],
        frame: Frame,
        sensed_m: Floats,
        floor_z_m: float | None,
        vocabulary: Vocabulary,
    ) -> tuple[tuple[Sighting, ...], Floats]:
        """Their sightings, and the grid `sensed_m` with their depth filled in."""
        holes_by_detection = {
            it: holes
            for it in unplaced
            if it.score >= _MIN_SCORE and not _is_large(vocabulary.thing(it.label))
            if (holes := _holes_of(it, frame, sensed_m)) is not None
        }
        if not holes_by_detection:
            return (), sensed_m
        outlines = np.array(list(holes_by_detection.values()))
        found_m, source = filled_holes(frame, np.logical_or.reduce(outlines), self.model)
        depth_m = np.where(found_m <= self.max_range_m, found_m, sensed_m)
        with stage("mask"):
            view = DepthView(frame.pose, frame.intrinsics, depth_m)
            surfaces, detections = Surfaces.of_view(view, self.to_device), list(holes_by_detection)
            sightings = masked_sightings(
                detections, surfaces, frame.intrinsics, floor_z_m, vocabulary, outlines
            )
        is_used = np.any([np.zeros_like(outlines[0]), *(it.mask for it in sightings)], axis=0)
        filled = tuple(replace(it, depth_source=source) for it in sightings)
        return filled, np.where(is_used, depth_m, sensed_m)


def _is_large(thing: ObjectClass) -> bool:
    """An outline says little of a large plain thing, and the holes at a table are chairs."""
    return thing.flat_top or (thing.size_m is not None and thing.size_m[1] > _MAX_SIZE_M)


def _holes_of(detection: Detection, frame: Frame, sensed_m: Floats) -> Mask | None:
    """The cells of its box that have no depth, if they are enough to be the thing itself."""
    left, top, right, bottom = detection.bbox
    # The grid also lacks what was measured, but is out of range.
    if np.isnan(frame.depth_m[top:bottom, left:right]).mean() < _MIN_HOLE_SHARE:
        return None
    holes = np.zeros(sensed_m.shape, bool)
    box = cells_of(grown(detection.bbox, 0), sensed_m.shape[1] / frame.intrinsics.width)
    holes[box] = np.isnan(sensed_m[box])
    return holes if holes.sum() > _MIN_HOLE_SHARE * holes[box].size else None
