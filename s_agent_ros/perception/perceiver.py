"""From a keyframe to an Observation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.bbox import cells_of, grown
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception import upright
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.depth.estimation import DepthModel, estimated_depth, filled_holes
from s_agent_ros.perception.detection import Candidates, Detector, Segmenter, distinct_detections
from s_agent_ros.perception.floor import FloorFinder
from s_agent_ros.perception.masks import masked_sightings
from s_agent_ros.perception.observation import Detection, Observation, Sighting, View
from s_agent_ros.perception.outlines import outlines_by_color
from s_agent_ros.perception.people import PERSON, without_people
from s_agent_ros.perception.surfaces import Surfaces
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.codecs import encode_depth_png, encode_jpeg
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.stages import stage

_MIN_HOLE_SHARE, _MIN_FILLED_SCORE, _MAX_FILLED_SIZE_M = 0.15, 0.15, 2.2


class Lifted(NamedTuple):
    frame: Frame
    surfaces: Surfaces
    floor_z_m: float | None
    depth_source: DepthSource


class Perceiver:
    def __init__(
        self,
        detector: Detector,
        vocabulary: Vocabulary,
        config: DetectionConfig,
        segmenter: Segmenter | None = None,
        to_device: ToDevice = np.asarray,
        depth_model: DepthModel | None = None,
    ) -> None:
        self._detector = detector
        self.vocabulary = vocabulary
        self._config = config
        self._segmenter = segmenter
        self._to_device = to_device
        self._depth_model = depth_model
        self._floor = FloorFinder()

    def observe(self, frame: Frame) -> Observation:
        return self.examine(self.lift(frame))

    def lift(self, frame: Frame) -> Lifted:
        """Give it the keyframes in order."""
        source: DepthSource = "sensor"
        if not frame.has_sensor_depth:
            depth_m, source = estimated_depth(frame, self._depth_model)
            frame = replace(frame, depth_m=depth_m)
        with stage("lift"):
            surfaces = Surfaces.of(frame, self._config.max_range_m, self._to_device)
            floor_z_m = self._floor.update(surfaces, float(frame.pose.position[2]))
        return Lifted(frame, surfaces, floor_z_m, source)

    def examine(self, lifted: Lifted) -> Observation:
        """Several threads may call it at once."""
        (frame, surfaces, floor_z_m, source), vocabulary = lifted, self.vocabulary
        background = set(vocabulary.background)
        with stage("detect"):
            candidates = self._candidates(frame)
            found = distinct_detections(candidates, self._config.min_score, background - {PERSON})
        detections = [it for it in found if it.label not in background]
        things, depth_m = self._masked(detections, lifted), surfaces.depth_m
        people = self._masked([it for it in found if it.label in background], lifted)
        placed = {sighting.bbox for sighting in things}
        unplaced = [it for it in detections if it.bbox not in placed]
        if self._config.fill_holes and frame.has_sensor_depth:
            filled, depth_m = self._in_holes(unplaced, lifted)
            things, placed = things + filled, placed | {sighting.bbox for sighting in filled}
        sightings, depth_m = without_people(things, depth_m, people)
        view = View(frame.stamp_ns, frame.pose, frame.intrinsics, floor_z_m, frame.odometry, source)
        with stage("compress"):
            color_jpeg, depth_png = encode_jpeg(frame.color), encode_depth_png(depth_m)
        searched = candidates.searched_labels
        return Observation(
            fixed_frame=frame.fixed_frame,
            view=view,
            color_jpeg=color_jpeg,
            depth_png=depth_png,
            sightings=sightings,
            searched_labels=tuple(vocabulary.things if searched is None else searched),
            features=candidates.features,
            glimpsed_labels=tuple(sorted({it.label for it in detections if it.bbox not in placed})),
        )

    def _candidates(self, frame: Frame) -> Candidates:
        turns, size_px = upright.quarter_turns(frame.pose), frame.color.shape[1::-1]
        found = self._detector(upright.turned(frame.color, turns))
        features = found.features and replace(
            found.features, boxes=upright.boxes_turned_back(found.features.boxes, turns, *size_px)
        )
        boxes = upright.boxes_turned_back(found.boxes, turns, *size_px)
        return replace(found, boxes=boxes, features=features)

    def _in_holes(
        self, unplaced: list[Detection], lifted: Lifted
    ) -> tuple[tuple[Sighting, ...], Floats]:
        """The things that the sensor cannot see, and the depth with theirs filled in."""
        frame, sensed_m = lifted.frame, lifted.surfaces.depth_m
        holes_by_detection = {
            it: holes
            for it in unplaced
            if self._may_be_filled(it) and (holes := _holes_of(it, lifted)) is not None
        }
        if not holes_by_detection:
            return (), sensed_m
        outlines = np.array(list(holes_by_detection.values()))
        found_m, source = filled_holes(frame, np.logical_or.reduce(outlines), self._depth_model)
        depth_m = np.where(found_m <= self._config.max_range_m, found_m, sensed_m)
        with stage("mask"):
            sightings = masked_sightings(
                list(holes_by_detection),
                Surfaces.of_view(DepthView(frame.pose, frame.intrinsics, depth_m), self._to_device),
                frame.intrinsics,
                lifted.floor_z_m,
                self.vocabulary,
                outlines,
            )
        is_used = np.any([np.zeros_like(outlines[0]), *(it.mask for it in sightings)], axis=0)
        filled = tuple(replace(it, depth_source=source) for it in sightings)
        return filled, np.where(is_used, depth_m, sensed_m)

    def _may_be_filled(self, detection: Detection) -> bool:
        """An outline says little of a large plain thing, and the holes at a table are chairs."""
        thing = self.vocabulary.thing(detection.label)
        is_large = thing.flat_top or (thing.size_m and thing.size_m[1] > _MAX_FILLED_SIZE_M)
        return detection.score >= _MIN_FILLED_SCORE and not is_large

    @stage("mask")
    def _masked(self, detections: list[Detection], lifted: Lifted) -> tuple[Sighting, ...]:
        frame, surfaces, floor_z_m, source = lifted
        segmenter = self._segmenter or (None if source == "sensor" else outlines_by_color)
        outlines = None
        if segmenter and detections:
            bboxes = [it.bbox for it in detections]
            outlines = segmenter(frame.color, bboxes, surfaces.depth_m.shape)
        return masked_sightings(
            detections, surfaces, frame.intrinsics, floor_z_m, self.vocabulary, outlines
        )


def _holes_of(detection: Detection, lifted: Lifted) -> Mask | None:
    """The cells of its box that have no depth, if they are enough to be the thing itself."""
    holes = np.zeros_like(lifted.surfaces.valid)
    box = cells_of(grown(detection.bbox, 0), holes.shape[1] / lifted.frame.intrinsics.width)
    left, top, right, bottom = detection.bbox
    # The grid also lacks what was measured, but is out of range.
    if np.isnan(lifted.frame.depth_m[top:bottom, left:right]).mean() < _MIN_HOLE_SHARE:
        return None
    holes[box] = ~lifted.surfaces.valid[box]
    return holes if holes.sum() > _MIN_HOLE_SHARE * holes[box].size else None
