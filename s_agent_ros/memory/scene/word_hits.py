"""Where the stored detector features see a word."""

import heapq
from collections import defaultdict

import numpy as np

from s_agent_ros.geometry.bbox import Bbox, bbox_iou
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.perception.detection.candidates import Candidates, distinct_detections
from s_agent_ros.perception.detection.features import Embedding
from s_agent_ros.perception.observation import Detection

SAME_BOX_IOU = 0.55
_NOISE_SCORE = 0.01


class WordHits:
    def __init__(self, word: str, embedding: Embedding, keyframes: Keyframes) -> None:
        self._candidates: dict[int, Candidates] = {}
        for keyframe_id, features in keyframes.features(embedding.model):
            scores = features.scores(embedding)
            heard = scores > _NOISE_SCORE
            self._candidates[keyframe_id] = Candidates(
                features.boxes[heard], scores[heard, None], [word]
            )
        self.searched_count = len(self._candidates)

    def score_at(self, keyframe_id: int, bbox: Bbox) -> float:
        found = self._candidates.get(keyframe_id)
        if found is None or not len(found.boxes):
            return 0
        is_same_box = bbox_iou(found.boxes, np.array([bbox]))[:, 0] > SAME_BOX_IOU
        return float(found.scores[is_same_box].max(initial=0))

    def best(self, count: int, min_score: float) -> dict[int, list[Detection]]:
        """The strongest detections, by keyframe, the keyframe with the strongest first."""
        detections = (
            (keyframe_id, detection)
            for keyframe_id, found in self._candidates.items()
            for detection in distinct_detections(found, min_score)
        )
        by_keyframe = defaultdict(list)
        for keyframe_id, detection in heapq.nlargest(count, detections, lambda it: it[1].score):
            by_keyframe[keyframe_id].append(detection)
        return dict(by_keyframe)
