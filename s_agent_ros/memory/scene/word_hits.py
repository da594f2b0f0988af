"""Detecting a word in stored keyframes from the detector's saved features, with no image pass."""

import heapq
from collections import defaultdict

import numpy as np

from s_agent_ros.geometry.bbox import Bbox, bbox_iou
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.perception.detection.features import Embedding
from s_agent_ros.perception.detection.suppression import DetectorOutput, distinct_detections
from s_agent_ros.perception.observation import Detection

SAME_BOX_IOU = 0.55
_NOISE_SCORE = 0.01


class WordHits:
    """One word's scores for the boxes that the detector stored with each keyframe."""

    def __init__(self, word: str, embedding: Embedding, keyframes: Keyframes) -> None:
        self._candidates: dict[int, DetectorOutput] = {}
        for keyframe_id, features in keyframes.features(embedding.model):
            scores = features.scores(embedding)
            is_above_noise = scores > _NOISE_SCORE
            self._candidates[keyframe_id] = DetectorOutput(
                features.boxes[is_above_noise], scores[is_above_noise, None], [word]
            )
        self.searched_count = len(self._candidates)

    def score_at(self, keyframe_id: int, bbox: Bbox) -> float:
        """Return the word's best score among the keyframe's boxes that match `bbox`, or 0."""
        candidates = self._candidates.get(keyframe_id)
        if candidates is None or not len(candidates.boxes):
            return 0
        is_same_box = bbox_iou(candidates.boxes, np.array([bbox]))[:, 0] > SAME_BOX_IOU
        return float(candidates.scores[is_same_box].max(initial=0))

    def best(self, count: int, min_score: float) -> dict[int, list[Detection]]:
        """Return the `count` strongest detections by keyframe id, the strongest keyframe first."""
        detections = (
            (keyframe_id, detection)
            for keyframe_id, candidates in self._candidates.items()
            for detection in distinct_detections(candidates, min_score)
        )
        by_keyframe = defaultdict(list)
        for keyframe_id, detection in heapq.nlargest(count, detections, lambda hit: hit[1].score):
            by_keyframe[keyframe_id].append(detection)
        return dict(by_keyframe)
