"""From a keyframe to an Observation."""

from dataclasses import replace

from s_agent_ros.perception import upright
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.detection import Candidates, Detector, distinct_detections
from s_agent_ros.perception.floor import FloorFinder
from s_agent_ros.perception.masks import masked_sightings
from s_agent_ros.perception.observation import Observation, View
from s_agent_ros.perception.people import PERSON, without_people
from s_agent_ros.perception.surfaces import Surfaces
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.sensors.codecs import encode_depth_png, encode_jpeg
from s_agent_ros.sensors.frame import Frame


class Perceiver:
    def __init__(self, detector: Detector, vocabulary: Vocabulary, config: DetectionConfig) -> None:
        self._detector = detector
        self.vocabulary = vocabulary
        self._config = config
        self._floor = FloorFinder()

    def observe(self, frame: Frame) -> Observation:
        candidates = self._candidates(frame)
        background = set(self.vocabulary.background)
        found = distinct_detections(candidates, self._config.min_score, background - {PERSON})
        detections = [it for it in found if it.label not in background]
        surfaces = Surfaces.of(frame, self._config.max_range_m)
        floor_z_m = self._floor.update(surfaces, float(frame.pose.position[2]))
        things, people = (
            masked_sightings(group, surfaces, frame.intrinsics, floor_z_m, self.vocabulary)
            for group in (detections, [it for it in found if it.label in background])
        )
        placed = {sighting.bbox for sighting in things}
        sightings, depth_m = without_people(things, surfaces.depth_m, people)
        return Observation(
            fixed_frame=frame.fixed_frame,
            view=View(frame.stamp_ns, frame.pose, frame.intrinsics, floor_z_m, frame.odometry),
            color_jpeg=encode_jpeg(frame.color),
            depth_png=encode_depth_png(depth_m),
            sightings=sightings,
            searched_labels=tuple(self.vocabulary.things),
            features=candidates.features,
            glimpsed_labels=tuple(sorted({it.label for it in detections if it.bbox not in placed})),
        )

    def _candidates(self, frame: Frame) -> Candidates:
        turns = upright.quarter_turns(frame.pose)
        candidates = self._detector(upright.turned(frame.color, turns))
        height, width, _ = frame.color.shape
        boxes = upright.boxes_turned_back(candidates.boxes, turns, width, height)
        features = candidates.features and replace(candidates.features, boxes=boxes)
        return replace(candidates, boxes=boxes, features=features)
