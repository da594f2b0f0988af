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
    detector_margin: float
    """The log of that score over the best label's."""
    views: float
    """The log of the number of views in which the detector fired."""
    detection_rate: float
    """The log of those views' share of all the views that should have shown the thing."""
    crops: float
    """The root of the number of crops that were classified."""
    classifier_margin: float
    """The classifier's log odds for the label less the best label's, times that root."""
    classifier_score: float
    """The classifier's log odds for the label, less those of an ordinary weak score."""
    classifier_habit: float
    """How readily the classifier gives the label to anything at all."""
    undetected: float
    """1 for a segment on which the detector never fired."""
    undetected_margin: float
    """The classifier's margin once more for such a segment, as nothing else tells its label."""
    occasional_class: float
    rare_class: float
    too_large: float
    """The log of the ratio by which the thing exceeds its class's usual size."""
    too_small: float
    mask_fill: float
    """The share of the 2D boxes that the masks fill."""
    estimated_depth: float
    tabletop: float
    """For a class with a flat top, the root of the area of the thing's top, less a small top's."""
    flat_on_wall: float
    """1 if the thing is as flat as the wall around it, and its class may be."""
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
    on_surface: float
    """The share of its surface that touches the other's."""
    classified_as_other: float
    """`inside`, if the classifier prefers the other's label to the track's own."""
    part: float
    """How far it is inside the other, if the vocabulary lists it among the other's parts."""


class JudgeWeights(StrictModel):
    label: LabelWeights
    calibration: CalibrationWeights
    same_label_pair: PairWeights
    other_label_pair: PairWeights
    classifier_habits: dict[str, float] = Field(default_factory=dict)
    """By label, its mean margin over many crops, less the mean of all labels."""

    @classmethod
    def load(cls, file_name: str = "") -> JudgeWeights:
        """Read a weights file, or the package's own if `file_name` is empty."""
        return read_yaml(Path(file_name).expanduser(), cls) if file_name else _default_weights()


@cache
def _default_weights() -> JudgeWeights:
    return read_yaml(DEFAULT_WEIGHTS_FILE, JudgeWeights)
