"""Sightings of the objects that leave only holes in a sensor's depth."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.bbox import bbox_slices, expand_bbox
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception.depth.estimation import DepthModel, estimated_hole_depth
from s_agent_ros.perception.masks.from_depth import masked_sightings
from s_agent_ros.perception.observation import Detection, Sighting
from s_agent_ros.perception.planes.surfaces import Surfaces
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.support.stages import stage
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary

# Holes are taken for the object itself only if they cover this share of its box.
_MIN_HOLE_SHARE = 0.15
_MIN_SCORE = 0.15
_MAX_OBJECT_SIZE_M = 2.2


@dataclass(frozen=True)
class HoleFiller:
    """Estimates depth from colour for the detections that the depth sensor could not see."""

    max_range_m: float
    model: DepthModel | None
    to_device: ToDevice

    def fill(
        self,
        detections: Iterable[Detection],
        frame: Frame,
        sensor_depth_m: Floats,
        floor_z_m: float | None,
        vocabulary: Vocabulary,
    ) -> tuple[tuple[Sighting, ...], Floats]:
        """Return the new sightings, and the grid `sensor_depth_m` with their depth filled in."""
        holes_by_detection = {}
        for detection in detections:
            if detection.score >= _MIN_SCORE and not _is_large(
                vocabulary.object_class(detection.label)
            ):
                holes = _holes_in_box(detection, frame, sensor_depth_m)
                if holes is not None:
                    holes_by_detection[detection] = holes
        if not holes_by_detection:
            return (), sensor_depth_m

        outlines = np.array(list(holes_by_detection.values()))
        estimated_m, source = estimated_hole_depth(
            frame, np.logical_or.reduce(outlines), self.model
        )
        depth_m = np.where(estimated_m <= self.max_range_m, estimated_m, sensor_depth_m)
        with stage("mask"):
            view = DepthView(frame.pose, frame.intrinsics, depth_m)
            surfaces = Surfaces.of_view(view, self.to_device)
            sightings = masked_sightings(
                list(holes_by_detection),
                surfaces,
                frame.intrinsics,
                floor_z_m,
                vocabulary,
                outlines,
            )

        # Estimated depth is kept only where it became part of a sighting.
        is_sighted = np.zeros_like(outlines[0])
        for sighting in sightings:
            is_sighted |= sighting.mask
        filled = tuple(replace(sighting, depth_source=source) for sighting in sightings)
        return filled, np.where(is_sighted, depth_m, sensor_depth_m)


def _is_large(object_class: ObjectClass) -> bool:
    """An outline says little about a large plain object, and the holes at a table are chairs."""
    size_m = object_class.size_m
    return object_class.flat_top or (size_m is not None and size_m[1] > _MAX_OBJECT_SIZE_M)


def _holes_in_box(detection: Detection, frame: Frame, sensor_depth_m: Floats) -> Mask | None:
    """Return the box's cells that have no depth, or None if they are too few to be the object."""
    left, top, right, bottom = detection.bbox
    # The frame is checked first, because the grid also has holes where depth was out of range.
    if np.isnan(frame.depth_m[top:bottom, left:right]).mean() < _MIN_HOLE_SHARE:
        return None
    holes = np.zeros(sensor_depth_m.shape, bool)
    box = bbox_slices(
        expand_bbox(detection.bbox, 0), sensor_depth_m.shape[1] / frame.intrinsics.width
    )
    holes[box] = np.isnan(sensor_depth_m[box])
    return holes if holes.sum() > _MIN_HOLE_SHARE * holes[box].size else None
