"""The types of detector that `models.detector` may name, and loading one behind the contract."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from transformers.models.auto.modeling_auto import MODEL_FOR_OBJECT_DETECTION_MAPPING_NAMES

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.features import Embedding
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.models.closed_set import ClosedSetDetector
from s_agent_ros.perception.models.contract import (
    COMMON_SCALE,
    SIGMOID_CALIBRATION,
    Calibration,
    DetectorModel,
    WordFinder,
)
from s_agent_ros.perception.models.grounding_dino import DINO_TYPE, DinoDetector
from s_agent_ros.perception.models.owl import OWL_TYPES, OwlDetector
from s_agent_ros.perception.models.pretrained import model_type_of
from s_agent_ros.perception.tensors import to_host
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# `s-agent fit detector` measured this for facebook/detr-resnet-50.
_SOFTMAX_CALIBRATION = Calibration(0.65, 0.986)
# This was not measured. It makes Grounding DINO's usual cut-off of 0.4 worth as much as DETR's.
_DINO_CALIBRATION = Calibration(0.25, 0.55)
# Two detectors' boxes that overlap this much show one object.
_SAME_BOX_IOU = 0.5


class DetectorType(NamedTuple):
    """How to load one type of model, and what its scores are worth unless the user says."""

    load: Callable[[str, ModelsConfig, Vocabulary], DetectorModel]
    calibration: Calibration


# The keys are transformers' model types. A later entry replaces an earlier one.
DETECTOR_TYPES = {
    **dict.fromkeys(
        MODEL_FOR_OBJECT_DETECTION_MAPPING_NAMES,
        DetectorType(ClosedSetDetector, SIGMOID_CALIBRATION),
    ),
    **dict.fromkeys(
        ("detr", "table-transformer", "yolos"),
        DetectorType(ClosedSetDetector, _SOFTMAX_CALIBRATION),
    ),
    # OWLv2 is usually cut off at 0.1, as OWL-ViT is.
    **dict.fromkeys(OWL_TYPES, DetectorType(OwlDetector, COMMON_SCALE)),
    DINO_TYPE: DetectorType(DinoDetector, _DINO_CALIBRATION),
}


def detector_type_of(name: str) -> DetectorType:
    return DETECTOR_TYPES[model_type_of(name, sorted(DETECTOR_TYPES))]


class CalibratedDetector:
    """The configured detector on the common scale, with a word finder beside it if it needs one."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        load, usual_calibration = detector_type_of(config.detector)
        self._calibration = usual_calibration.unless_set_in(config)
        self._detector = load(config.detector, config, vocabulary)
        self._word_finder: WordFinder | None = None
        if config.word_finder and not isinstance(self._detector, WordFinder):
            self._word_finder = OwlDetector(config.word_finder, config, vocabulary)

    def detect(self, images: Sequence[Pixels]) -> list[DetectorOutput]:
        outputs = [self._calibration.output(raw) for raw in self._detector.detect(images)]
        if self._word_finder is None:
            return outputs
        return list(map(_with_word_finder, outputs, self._word_finder.detect(images)))

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._detector.use_vocabulary(vocabulary)
        if self._word_finder is not None:
            self._word_finder.use_vocabulary(vocabulary)

    def embed(self, phrase: str) -> Embedding:
        word_finder = self._word_finder or self._detector
        if not isinstance(word_finder, WordFinder):
            raise ModelError(f"'{phrase}' cannot be looked for: models.word_finder is empty.")
        return word_finder.embed(phrase)


def _with_word_finder(output: DetectorOutput, found: DetectorOutput) -> DetectorOutput:
    """Add the word finder's features, and its boxes too if the detector lacks some classes.

    Those boxes keep all their scores. Without its score as a chair, a chair that the detector
    missed would become a stool.
    """
    if output.searched_labels is None:
        return replace(output, features=found.features)
    # The columns differ only if the vocabulary changed between the two passes.
    if output.labels != found.labels:
        return found
    boxes = np.concatenate([output.boxes, found.boxes])
    scores = np.concatenate([_with_ties_broken(output, found), to_host(found.scores)])
    return replace(found, boxes=boxes, scores=scores)


def _with_ties_broken(output: DetectorOutput, found: DetectorOutput) -> Floats:
    """Let the word finder choose between the classes of one label, such as television and monitor.

    The class that it prefers keeps the detector's score, and the other loses in proportion.
    """
    scores, found_scores = to_host(output.scores).copy(), to_host(found.scores)
    is_best = scores == scores.max(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        is_same_box = bbox_iou(output.boxes, found.boxes) > _SAME_BOX_IOU
    for row in np.flatnonzero(is_best.sum(axis=1) > 1):
        preferences = found_scores[is_same_box[row]][:, is_best[row]].max(axis=0, initial=0)
        if preferences.any():
            scores[row, is_best[row]] *= preferences / preferences.max()
    return scores
