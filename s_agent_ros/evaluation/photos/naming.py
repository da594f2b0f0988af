"""How many of a photo's labelled boxes the detector finds, and how well the models name them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from s_agent_ros.evaluation.photos.labelled_photos import LabelledPhoto
from s_agent_ros.evaluation.share import Share
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.labelling.evidence import Evidence
from s_agent_ros.memory.labelling.judge import Judge
from s_agent_ros.memory.labelling.weights import JudgeWeights
from s_agent_ros.memory.tracking.history import Inspection
from s_agent_ros.perception.detection.crops import crop
from s_agent_ros.perception.detection.suppression import DetectorOutput, distinct_detections
from s_agent_ros.perception.models.loading import Models
from s_agent_ros.perception.observation import LabelScores, best_label, top_scores
from s_agent_ros.perception.tensors import to_host
from s_agent_ros.settings import Settings
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# A detection is of a labelled box if they overlap this much, as in PASCAL VOC.
_MIN_IOU = 0.5
# The detector's scores are cut to as many labels as a detection keeps.
_LABELS_KEPT = 12


@dataclass(frozen=True)
class BoxResult:
    """What the models made of one labelled box."""

    name: str
    """The box's class, as the photos call it."""
    is_detected: bool
    is_named_by_detector: bool
    is_named_by_classifier: bool
    is_named_by_both: bool


def joint_label(detector_scores: LabelScores, classifier_scores: LabelScores, judge: Judge) -> str:
    """Return the judge's label for one view. A photo gives no size, so `judge` must use none."""
    detected = [detector_scores] if detector_scores else []
    return judge.judge(Evidence(detected, [classifier_scores], Inspection(size_m=1))).label


def score_photo(
    photo: LabelledPhoto,
    classes_by_name: Mapping[str, set[str]],
    models: Models,
    vocabulary: Vocabulary,
    settings: Settings,
) -> list[BoxResult]:
    """Score the photo's boxes, except for those whose name is not in `classes_by_name`."""
    scored = [index for index, box in enumerate(photo.boxes) if box.name in classes_by_name]
    if not scored:
        return []
    color, all_edges = photo.load()
    edges = all_edges[scored]
    candidates = models.detector(color)
    detections = distinct_detections(
        candidates, settings.detection.min_score, vocabulary.background
    )
    detected = _detected_boxes(edges, np.reshape([found.bbox for found in detections], (-1, 4)))
    # A photo is upright already, and the default pose leaves its crops unturned.
    crops = [crop(color, tuple(bbox), Pose()) for bbox in edges.round().astype(int).tolist()]
    opinions = zip(_detector_scores(edges, candidates), models.classifier(crops), strict=True)
    judge = Judge(vocabulary.without_sizes(), JudgeWeights.load(settings.memory.judge_file))
    results = []
    for row, (detector_scores, classifier_scores) in enumerate(opinions):
        name = photo.boxes[scored[row]].name
        right = classes_by_name[name]
        results.append(
            BoxResult(
                name,
                is_detected=row in detected,
                is_named_by_detector=bool(detector_scores) and best_label(detector_scores) in right,
                is_named_by_classifier=best_label(classifier_scores) in right,
                is_named_by_both=joint_label(detector_scores, classifier_scores, judge) in right,
            )
        )
    return results


def naming_figures(results: Sequence[BoxResult]) -> dict[str, Share]:
    return {
        "detected": Share.of(result.is_detected for result in results),
        "named_by_detector": Share.of(result.is_named_by_detector for result in results),
        "named_by_classifier": Share.of(result.is_named_by_classifier for result in results),
        "named_by_both": Share.of(result.is_named_by_both for result in results),
    }


def _detected_boxes(edges: Floats, detected_edges: Floats) -> set[int]:
    """Return the indices of the boxes that have a detection of their own, under any label."""
    overlaps = bbox_iou(edges, detected_edges) >= _MIN_IOU
    rows, columns = linear_sum_assignment(overlaps, maximize=True)
    return set(rows[overlaps[rows, columns]].tolist())


def _detector_scores(edges: Floats, candidates: DetectorOutput) -> list[LabelScores]:
    """Give each box the best scores of the detector's boxes that overlap it, however low."""
    scores = to_host(candidates.scores)
    return [
        top_scores(scores[overlaps].max(axis=0), candidates.labels, _LABELS_KEPT)
        if overlaps.any()
        else {}
        for overlaps in bbox_iou(edges, candidates.boxes) >= _MIN_IOU
    ]
