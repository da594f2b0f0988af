"""The judge's weights, and the file that holds them. `s-agent fit judge` writes such a file."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from pydantic import Field

from s_agent_ros.support.resources import CONFIG_DIR
from s_agent_ros.support.user_files import StrictModel, read_yaml

DEFAULT_WEIGHTS_FILE = CONFIG_DIR / "judge.yaml"


class LabelWeights(StrictModel):
    """How much each piece of evidence adds to a label's log odds against "none of these"."""

    bias: float
    detector_score: float
    """The log of the detector's mean score for the label."""
    views: float
    """The log of the number of views in which the detector fired."""
    detection_rate: float
    """The log of those views' share of all the views that should have shown the thing."""
    crops: float
    """The root of the number of crops that were classified."""
    classifier_margin: float
    """The classifier's log odds for the label less the best label's, times that root. If every
    label scores very low, "no label" is the best."""
    classifier_score: float
    """The root of the classifier's score for the label. Only a clear crop scores high."""
    sure_margin: float
    """The margin, times the root of the best label's score."""
    habit: float
    """How readily the models give the label to anything at all."""
    segment: float
    """1 for a segment: depth shows that something is there, whatever it is."""
    decisive_margin: float
    """The margin once more, where the detector tells little: for a segment or a new word."""
    occasional_class: float
    rare_class: float
    too_large: float
    """The log of the ratio by which the thing exceeds its class's usual size."""
    too_small: float
    impossible_size: float
    """The part of that log that lies beyond any error of measurement, plus its square."""
    mask_fill: float
    """The share of the 2D boxes that the masks fill."""
    estimated_depth: float
    only_pictured: float
    """1 if the class is solid, and yet the thing is as flat as the wall around it."""


class CalibrationWeights(StrictModel):
    """The log odds that the likeliest label is a right name. Several labels may be right."""

    bias: float
    label: float
    """The log odds of that label against all others."""
    any_label: float
    """The log odds that some label is right."""


class PairWeights(StrictModel):
    """The log odds that a track is only a part or a copy of a likelier track."""

    bias: float
    inside: float
    """The share of its surface that is in the other's box."""
    encloses: float
    """The share of the other's surface that is in its box."""
    coincides: float
    """The product of those two shares."""
    seen_apart: float
    """The share of their common keyframes that show them side by side."""
    seen_nested: float
    """The share of their common keyframes that show one within the other."""
    nearness: float
    """1 if their centres coincide, falling with their distance over the other's size."""
    classified_as_other: float
    """`inside`, if it is large beside the other and the classifier gives it the other's label."""
    part: float
    """How far it is inside the other, if the vocabulary lists it among the other's parts."""


class JudgeWeights(StrictModel):
    label: LabelWeights
    calibration: CalibrationWeights
    same_label_pair: PairWeights
    other_label_pair: PairWeights
    habits: dict[str, float] = Field(default_factory=dict)
    """By label, how near the classifier's best it tends to come, whatever a crop shows."""

    @classmethod
    def load(cls, file_name: str = "") -> JudgeWeights:
        """Read a weights file, or the package's own if `file_name` is empty."""
        return read_yaml(Path(file_name).expanduser(), cls) if file_name else _default_weights()


@cache
def _default_weights() -> JudgeWeights:
    return read_yaml(DEFAULT_WEIGHTS_FILE, JudgeWeights)
