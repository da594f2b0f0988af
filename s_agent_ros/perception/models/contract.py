"""What every detector must provide, so that no later stage depends on which one runs.

A detector gives candidate boxes with a score for each of the vocabulary's labels, and lists in
`searched_labels` the classes whose absence it can vouch for. Its scores are then put on the common
scale, which is that of OWL-ViT B/32: a detection with a calibrated score of 0.2 is right as often
as one to which OWL-ViT gives 0.2. Every threshold and fitted weight is on that scale.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.features import Embedding
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.tensors import to_host
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# No detector is as certain as a score of 1 says, and its log-odds would be infinite.
MAX_SCORE = 0.9999


class DetectorModel(Protocol):
    """A loaded detector. Several threads may call it at once."""

    def detect(self, images: Sequence[Pixels]) -> list[DetectorOutput]:
        """Detect in a batch of upright RGB images, which all have the same size."""

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        """Look for this vocabulary's labels from now on."""


@runtime_checkable
class WordFinder(DetectorModel, Protocol):
    """A detector whose outputs have features, in which any word can be searched for later."""

    def embed(self, phrase: str) -> Embedding:
        """Encode a phrase, to be scored against the features."""


class Calibration(NamedTuple):
    """A detector's own scores that are worth 0.1 and 0.3 on the common scale.

    Other scores follow the straight line through these two, in log-odds.
    """

    weak_score: float
    strong_score: float

    def unless_set_in(self, config: ModelsConfig) -> "Calibration":
        """Return the setting `models.calibration`, or this calibration if that is empty."""
        if not config.calibration:
            return self
        return Calibration(*map(float, config.calibration.split(",")))

    def scores(self, raw_scores: Floats) -> Floats:
        """Put a detector's own scores on the common scale."""
        slope, offset = self._line()
        log_odds = scipy.special.logit(np.minimum(raw_scores, MAX_SCORE))
        return scipy.special.expit(slope * log_odds + offset)

    def output(self, raw: DetectorOutput) -> DetectorOutput:
        """Calibrate an output's scores, and those that its features will give to new words."""
        if self == COMMON_SCALE:
            return raw
        slope, offset = self._line()
        features = raw.features
        if features is not None:
            biases = slope * features.biases + offset
            features = replace(features, gains=slope * features.gains, biases=biases)
        return replace(raw, scores=self.scores(to_host(raw.scores)), features=features)

    def _line(self) -> tuple[float, float]:
        """Return the slope and the offset that turn the detector's log-odds into common ones."""
        slope, offset = np.polyfit(scipy.special.logit(self), scipy.special.logit(COMMON_SCALE), 1)
        return float(slope), float(offset)


COMMON_SCALE = Calibration(0.1, 0.3)
# This was not measured. Detectors that score each class with a sigmoid are usually cut off at about
# 0.5, which this makes worth as much as DETR's usual cut-off of 0.9 was measured to be.
SIGMOID_CALIBRATION = Calibration(0.25, 0.7)
