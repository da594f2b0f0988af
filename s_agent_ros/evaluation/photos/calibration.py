"""Measuring what a detector's scores are worth on the common scale, from labelled photos.

For each of two detectors, a logistic curve gives the share of detections that are right at each
score. Scores with equal shares are equivalent. Objects without a box lower both curves alike.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.photos.labelled_photos import LabelledPhoto
from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.perception.detection.suppression import Detector, distinct_detections
from s_agent_ros.perception.models.contract import COMMON_SCALE, MAX_SCORE, Calibration

# A detection is of a labelled box if they overlap this much, as in PASCAL VOC.
_MIN_IOU = 0.5
# Every detector's scores under this are noise.
_MIN_SCORE = 0.03
# With fewer right or fewer wrong detections than this, a curve's slope is a guess.
_MIN_DETECTIONS = 20
# The setting takes no score of 0 or 1, and is given to this many decimals.
_DECIMALS = 4


class CheckedDetection(NamedTuple):
    """A detection of a class that the photos label, and whether a box bears it out."""

    label: str
    score: float
    is_right: bool


class CalibrationFit(NamedTuple):
    """A calibration, with the detections that it was fitted to."""

    calibration: Calibration
    detections: list[CheckedDetection]
    reference_detections: list[CheckedDetection]


def checked_detections(
    detector: Detector, photos: Iterable[LabelledPhoto], classes_by_name: Mapping[str, set[str]]
) -> list[CheckedDetection]:
    """Run the detector on the photos. Each box bears out only its best detection."""
    labelled_classes = set().union(*classes_by_name.values())
    checked = []
    for photo in photos:
        color, edges = photo.load()
        unclaimed = [classes_by_name.get(box.name, set()) for box in photo.boxes]
        for detection in distinct_detections(detector(color), _MIN_SCORE):
            # One label of a closed set may stand for two classes, which then tie.
            tied = {label for label, score in detection.scores.items() if score == detection.score}
            labels = tied & labelled_classes
            if not labels:
                continue
            ious = bbox_iou(np.array([detection.bbox]), edges)[0]
            ious *= [bool(labels & classes) for classes in unclaimed]
            is_right = bool(ious.max(initial=0) >= _MIN_IOU)
            if is_right:
                unclaimed[ious.argmax()] = set()
            checked.append(CheckedDetection(min(labels), detection.score, is_right))
    return checked


def fit_calibration(
    detections: Sequence[CheckedDetection], reference_detections: Sequence[CheckedDetection]
) -> CalibrationFit:
    """Compare a detector with one that is on the common scale, on the classes that both found."""
    both = detections, reference_detections
    shared_labels = set.intersection(*({found.label for found in each} for each in both))
    ours, theirs = ([found for found in each if found.label in shared_labels] for each in both)
    slope, offset = _precision_curve(ours, "The detector")
    reference_slope, reference_offset = _precision_curve(theirs, "OWL-ViT")
    precision_log_odds = reference_slope * logit(COMMON_SCALE) + reference_offset
    weak_score, strong_score = expit((precision_log_odds - offset) / slope).round(_DECIMALS)
    if not (reference_slope > 0 and slope > 0 and 0 < weak_score < strong_score < 1):
        raise InputError(
            "On these photos, higher scores are not clearly right more often. Check the boxes."
        )
    return CalibrationFit(Calibration(float(weak_score), float(strong_score)), ours, theirs)


def _precision_curve(detections: Sequence[CheckedDetection], subject: str) -> tuple[float, float]:
    """Return the slope and offset that turn a score's log-odds into those of being right."""
    is_right = np.array([found.is_right for found in detections], bool)
    right_count, wrong_count = is_right.sum(), (~is_right).sum()
    if min(right_count, wrong_count) < _MIN_DETECTIONS:
        raise InputError(
            f"{subject} has {right_count} right and {wrong_count} wrong detections of the classes "
            f"that both detectors found, and needs {_MIN_DETECTIONS} of each. Use more photos."
        )
    score_log_odds = logit(np.minimum([found.score for found in detections], MAX_SCORE))

    def log_loss(line: Sequence[float]) -> float:
        log_odds = line[0] * score_log_odds + line[1]
        return float(np.mean(np.logaddexp(0, log_odds) - is_right * log_odds))

    slope, offset = minimize(log_loss, [1.0, 0.0]).x
    return slope, offset
