"""From a detector's many candidate boxes to one detection for each thing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
from array_api_compat import array_namespace

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.perception.detection.features import BoxFeatures
from s_agent_ros.perception.observation import Detection, best_label, top_scores
from s_agent_ros.perception.tensors import Tensor, beside, to_host

_SAME_THING_IOU, _SAME_BOX_IOU = 0.6, 0.85
_SURE_SCORE, _OTHER_THING_ODDS = 0.25, 2.0
_MIN_SIDE_PX = 10
_SMALL_SHARE, _SMALL_THING_SCORE_SHARE = 0.14, 0.75
_LABELS_KEPT = 6
_MAX_CANDIDATES, _MAX_DETECTIONS = 300, 50


@dataclass(frozen=True, eq=False)
class Candidates:
    boxes: Floats
    """Candidates x (left, top, right, bottom), in pixels."""
    scores: Tensor
    """Candidates x labels. They stay on a GPU that made them."""
    labels: Sequence[str]
    features: BoxFeatures | None = None
    """From a detector that can score its boxes again for another word."""
    searched_labels: Sequence[str] | None = None
    """From a detector that does not look for the whole vocabulary."""


Detector = Callable[[Pixels], Candidates]
"""Takes an upright RGB image."""
Segmenter = Callable[[Pixels, Sequence[Bbox], tuple[int, ...]], Mask]
"""From an image and boxes in it to a mask for each, of the rows and columns asked for."""


def distinct_detections(
    candidates: Candidates, min_score: float, background: Collection[str] = ()
) -> list[Detection]:
    """Non-maximum suppression across labels: rival names for one box become its scores."""
    xp = array_namespace(candidates.scores)
    sides_px = candidates.boxes[:, 2:] - candidates.boxes[:, :2]
    # The detector scores what is small in the image low. Its boxes span the whole image.
    is_small = sides_px.max(axis=1) < _SMALL_SHARE * candidates.boxes.max(initial=0)
    min_scores = min_score * np.where(is_small, _SMALL_THING_SCORE_SHARE, 1)
    best_scores = to_host(xp.max(candidates.scores, axis=1))
    order = np.argsort(-best_scores)
    order = order[((best_scores >= min_scores) & (sides_px.min(axis=1) >= _MIN_SIDE_PX))[order]]
    if not order.size:
        return []
    order = order[:_MAX_CANDIDATES]
    scores = candidates.scores[beside(candidates.scores, order)]
    leaders, merged = _suppress(beside(scores, candidates.boxes[order]), scores)
    detections = []
    for box, row in zip(candidates.boxes[order[to_host(leaders)]], to_host(merged), strict=True):
        if best_label(labels := top_scores(row, candidates.labels, _LABELS_KEPT)) not in background:
            left, top, right, bottom = (round(float(edge)) for edge in box)
            detections.append(Detection((left, top, right, bottom), labels))
    return detections[:_MAX_DETECTIONS]


def _suppress(boxes: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """Of boxes in order of score: which are kept, and each one's best scores with those it ousts.

    It repeats a matrix step until nothing changes, which gives what the greedy loop would.
    """
    xp = array_namespace(scores)
    corners = boxes[:, None], boxes[None]
    sides = xp.clip(xp.minimum(*corners)[..., 2:] - xp.maximum(*corners)[..., :2], 0)
    shared, areas = sides[..., 0] * sides[..., 1], xp.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    overlaps = shared / (areas[:, None] + areas - shared)
    # A chair hides most of the table behind it, but each box is sure of its own label.
    rival_scores = _OTHER_THING_ODDS * scores[:, xp.argmax(scores, axis=1)]
    is_other = xp.max(scores, axis=1) > xp.clip(rival_scores, _SURE_SCORE)
    is_same = (overlaps > _SAME_BOX_IOU) | (~is_other & (overlaps > _SAME_THING_IOU))
    ousts = xp.triu(is_same, k=1)
    is_kept = ~xp.any(ousts, axis=0)
    while xp.any((is_left := ~xp.any(ousts & is_kept[:, None], axis=0)) != is_kept):
        is_kept = is_left
    claims = xp.triu(is_same)[is_kept]
    owns = claims & (xp.cumulative_sum(xp.astype(claims, xp.int32), axis=0) == 1)
    return is_kept, xp.max(owns[..., None] * scores, axis=1)
