"""From a detector's many candidate boxes to one detection for each thing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.perception.features import BoxFeatures
from s_agent_ros.perception.observation import Detection, best_label, top_scores

_SAME_THING_IOU, _SAME_BOX_IOU = 0.6, 0.85
_SURE_SCORE, _OTHER_THING_ODDS = 0.25, 2.0
_MIN_SIDE_PX = 10
_SMALL_SHARE, _SMALL_THING_SCORE_SHARE = 0.14, 0.75
_LABELS_KEPT = 6
_MAX_DETECTIONS = 50


@dataclass(frozen=True, eq=False)
class Candidates:
    boxes: Floats
    """Candidates x (left, top, right, bottom), in pixels."""
    scores: Floats
    """Candidates x labels."""
    labels: Sequence[str]
    features: BoxFeatures | None = None
    """Of the same boxes, from a detector that can score them again for another word."""


Detector = Callable[[Pixels], Candidates]
"""Takes an upright RGB image."""


def distinct_detections(
    candidates: Candidates, min_score: float, background: Collection[str] = ()
) -> list[Detection]:
    """Non-maximum suppression across labels: rival names for one box become its scores."""
    best_scores = candidates.scores.max(axis=1)
    sides_px = candidates.boxes[:, 2:] - candidates.boxes[:, :2]
    # The detector scores what is small in the image low. Its boxes span the whole image.
    is_small = sides_px.max(axis=1) < _SMALL_SHARE * candidates.boxes.max(initial=0)
    min_scores = min_score * np.where(is_small, _SMALL_THING_SCORE_SHARE, 1)
    order = np.argsort(-best_scores)
    order = order[((best_scores >= min_scores) & (sides_px.min(axis=1) >= _MIN_SIDE_PX))[order]]
    boxes, scores = candidates.boxes[order], candidates.scores[order]
    best_scores, favourites = best_scores[order], scores.argmax(axis=1)
    overlaps = bbox_iou(boxes, boxes)
    is_free = np.ones(len(boxes), bool)
    detections = []
    for index, box in enumerate(boxes):
        if not is_free[index]:
            continue
        # A chair hides most of the table behind it, but each box is sure of its own label.
        is_other = best_scores > np.maximum(
            _SURE_SCORE, _OTHER_THING_ODDS * scores[index, favourites]
        )
        same_thing = is_free & (
            overlaps[index] > np.where(is_other, _SAME_BOX_IOU, _SAME_THING_IOU)
        )
        is_free &= ~same_thing
        labels = top_scores(scores[same_thing].max(axis=0), candidates.labels, _LABELS_KEPT)
        if best_label(labels) not in background:
            left, top, right, bottom = (round(float(edge)) for edge in box)
            detections.append(Detection((left, top, right, bottom), labels))
    return detections[:_MAX_DETECTIONS]
