"""Estimating depth from colour images, by triangulation or with a monocular model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.perception.depth.triangulation import triangulated_depth
from s_agent_ros.perception.detection import upright
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.support.stages import stage

_MIN_MEASURED_POINTS = 300
_MAX_SAMPLED_POINTS = 3000
_REWEIGHTING_ROUNDS = 10
# A model's depth is used only if enough of the measured points lie within this share of it.
_INLIER_ERROR_SHARE = 0.1
_MIN_INLIER_SHARE = 0.6
# The measured points must vary in depth: one flat wall cannot fix both a scale and an offset.
_MIN_RELATIVE_SPREAD = 0.15


@dataclass(frozen=True)
class DepthModel:
    """A monocular depth model."""

    inverse_depth: Callable[[Pixels], Floats]
    """Takes an upright RGB image, and returns its inverse depth at the same size."""
    is_metric: bool
    """If false, the inverse depth is known only up to a scale and an offset."""

    def inverse_depth_of(self, frame: Frame) -> Floats:
        """Run the model on the upright image, and turn its output back to match the frame."""
        turns = upright.quarter_turns(frame.pose)
        return np.rot90(self.inverse_depth(upright.turned(frame.color, turns)), -turns)


@stage("depth")
def estimated_depth(frame: Frame, model: DepthModel | None) -> tuple[Floats, DepthSource]:
    """Estimate a whole frame's depth. A model takes its scale from the triangulated points."""
    triangulated_m = triangulated_depth(frame)
    fitted_m = fitted_depth_m(model, frame, triangulated_m) if model else None
    if fitted_m is None:
        return triangulated_m, "triangulation"
    return fitted_m, "model"


def fitted_depth_m(model: DepthModel, frame: Frame, measured_m: Floats) -> Floats | None:
    """Scale the model's depth to the measured points. Return None if it does not fit them."""
    if np.isfinite(measured_m).sum() < _MIN_MEASURED_POINTS:
        return None
    prediction = model.inverse_depth_of(frame)
    has_both = np.isfinite(measured_m) & np.isfinite(prediction)
    stride = np.count_nonzero(has_both) // _MAX_SAMPLED_POINTS + 1
    predicted, measured = prediction[has_both][::stride], 1 / measured_m[has_both][::stride]
    if not predicted.size:
        return None
    if not (model.is_metric or _relative_spread(measured) > _MIN_RELATIVE_SPREAD):
        return None

    # Fit a scale and an offset by reweighted least squares. A metric model gets no offset.
    offset_term = np.full(len(predicted), 0.0 if model.is_metric else 1.0)
    terms = np.column_stack([predicted, offset_term]) / measured[:, None]
    weights = np.ones(len(predicted))
    for _ in range(_REWEIGHTING_ROUNDS):
        solution = np.linalg.lstsq(terms * weights[:, None], weights, rcond=None)[0]
        error_shares = np.abs(terms @ solution - 1)
        weights = 1 / np.hypot(1, 2 * error_shares / _INLIER_ERROR_SHARE)
    scale, offset = solution
    if scale <= 0 or np.mean(error_shares < _INLIER_ERROR_SHARE) < _MIN_INLIER_SHARE:
        return None
    inverse_depth = scale * prediction + offset
    return (1 / np.where(inverse_depth > 0, inverse_depth, np.nan)).astype(np.float32)


def _relative_spread(values: Floats) -> float:
    low, middle, high = np.percentile(values, [10, 50, 90])
    return float((high - low) / middle)
