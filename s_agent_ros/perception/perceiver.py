"""From a keyframe to an Observation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from s_agent_ros.perception import upright
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.detection import Candidates, Detector, Segmenter, distinct_detections
from s_agent_ros.perception.floor import FloorFinder
from s_agent_ros.perception.masks import masked_sightings
from s_agent_ros.perception.observation import Detection, Observation, Sighting, View
from s_agent_ros.perception.people import PERSON, without_people
from s_agent_ros.perception.surfaces import Surfaces
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.sensors.codecs import encode_depth_png, encode_jpeg
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.stages import stage


class Lifted(NamedTuple):
    frame: Frame
    surfaces: Surfaces
    floor_z_m: float | None


class Perceiver:
    def __init__(
        self,
        detector: Detector,
        vocabulary: Vocabulary,
        config: DetectionConfig,
        segmenter: Segmenter | None = None,
        to_device: ToDevice = np.asarray,
    ) -> None:
        self._detector = detector
        self.vocabulary = vocabulary
        self._config = config
        self._segmenter = segmenter
        self._to_device = to_device
        self._floor = FloorFinder()

    def observe(self, frame: Frame) -> Observation:
        return self.examine(self.lift(frame))

    @stage("lift")
    def lift(self, frame: Frame) -> Lifted:
        """Give it the keyframes in order."""
        surfaces = Surfaces.of(frame, self._config.max_range_m, self._to_device)
        return Lifted(frame, surfaces, self._floor.update(surfaces, float(frame.pose.position[2])))

    def examine(self, lifted: Lifted) -> Observation:
        """Several threads may call it at once."""
        (frame, surfaces, floor_z_m), vocabulary = lifted, self.vocabulary
        background = set(vocabulary.background)
        with stage("detect"):
            candidates = self._candidates(frame)
            found = distinct_detections(candidates, self._config.min_score, background - {PERSON})
        detections = [it for it in found if it.label not in background]
        things = self._masked(detections, lifted)
        people = self._masked([it for it in found if it.label in background], lifted)
        placed = {sighting.bbox for sighting in things}
        sightings, depth_m = without_people(things, surfaces.depth_m, people)
        with stage("compress"):
            color_jpeg, depth_png = encode_jpeg(frame.color), encode_depth_png(depth_m)
        return Observation(
            fixed_frame=frame.fixed_frame,
            view=View(frame.stamp_ns, frame.pose, frame.intrinsics, floor_z_m, frame.odometry),
            color_jpeg=color_jpeg,
            depth_png=depth_png,
            sightings=sightings,
            searched_labels=tuple(vocabulary.things),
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
    def _masked(self, detections: list[Detection], lifted: Lifted) -> tuple[Sighting, ...]:
        frame, surfaces, floor_z_m = lifted
        outlines = None
        if self._segmenter and detections:
            bboxes = [it.bbox for it in detections]
            outlines = self._segmenter(frame.color, bboxes, surfaces.depth_m.shape)
        return masked_sightings(
            detections, surfaces, frame.intrinsics, floor_z_m, self.vocabulary, outlines
        )
