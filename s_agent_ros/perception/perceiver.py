"""From a keyframe to an Observation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.depth.estimation import DepthModel, estimated_depth
from s_agent_ros.perception.depth.hole_sightings import HoleFiller
from s_agent_ros.perception.detection import upright
from s_agent_ros.perception.detection.candidates import (
    Candidates,
    Detector,
    Segmenter,
    distinct_detections,
)
from s_agent_ros.perception.detection.people import PERSON, without_people
from s_agent_ros.perception.masks.from_color import outlines_by_color
from s_agent_ros.perception.masks.from_depth import masked_sightings
from s_agent_ros.perception.observation import Detection, Observation, Sighting, View
from s_agent_ros.perception.planes.floor import FloorFinder
from s_agent_ros.perception.planes.surfaces import Surfaces
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.codecs.images import encode_depth_png, encode_jpeg
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.support.stages import stage
from s_agent_ros.vocabulary.vocabulary import Vocabulary


class LiftedFrame(NamedTuple):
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
        self._holes = HoleFiller(config.max_range_m, depth_model, to_device)
        self._floor = FloorFinder()

    def observe(self, frame: Frame) -> Observation:
        return self.examine(self.lift(frame))

    def lift(self, frame: Frame) -> LiftedFrame:
        """Give it the keyframes in order."""
        source: DepthSource = "sensor"
        if not frame.has_sensor_depth:
            depth_m, source = estimated_depth(frame, self._depth_model)
            frame = replace(frame, depth_m=depth_m)
        with stage("lift"):
            surfaces = Surfaces.of(frame, self._config.max_range_m, self._to_device)
            floor_z_m = self._floor.update(surfaces, float(frame.pose.position[2]))
        return LiftedFrame(frame, surfaces, floor_z_m, source)

    def examine(self, lifted: LiftedFrame) -> Observation:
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
            filled, depth_m = self._holes.fill(unplaced, frame, depth_m, floor_z_m, vocabulary)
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

    @stage("mask")
    def _masked(self, detections: list[Detection], lifted: LiftedFrame) -> tuple[Sighting, ...]:
        frame, surfaces, floor_z_m, source = lifted
        segmenter = self._segmenter or (None if source == "sensor" else outlines_by_color)
        outlines = None
        if segmenter and detections:
            bboxes = [it.bbox for it in detections]
            outlines = segmenter(frame.color, bboxes, surfaces.depth_m.shape)
        return masked_sightings(
            detections, surfaces, frame.intrinsics, floor_z_m, self.vocabulary, outlines
        )
