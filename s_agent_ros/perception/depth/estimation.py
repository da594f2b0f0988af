"""The best depth that a frame's colour images give, with a monocular model or without."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.perception.depth.holes import depth_in_holes
from s_agent_ros.perception.depth.triangulation import triangulated_depth
from s_agent_ros.perception.detection import upright
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.support.stages import stage

_MIN_ANCHORS, _ANCHORS_USED = 300, 3000
_REWEIGHTINGS = 10
_FITTING_SHARE, _MIN_FITTING = 0.1, 0.6
"""A model is believed if that many of the measured points are within that share of it."""
_MIN_SPREAD = 0.15
"""Of the measured nearness. One flat wall does not tell how a model's values grow with depth."""


@dataclass(frozen=True)
class DepthModel:
    nearness: Callable[[Pixels], Floats]
    """From an upright RGB image to one over its depth, the size of the image."""
    is_metric: bool
    """Otherwise the nearness is known only up to a factor and an offset."""

    def nearness_in(self, frame: Frame) -> Floats:
        turns = upright.quarter_turns(frame.pose)
        return np.rot90(self.nearness(upright.turned(frame.color, turns)), -turns)


@stage("depth")
def estimated_depth(frame: Frame, model: DepthModel | None) -> tuple[Floats, DepthSource]:
    """For a frame with none. A model takes its scale from the triangulated points."""
    depth_m = triangulated_depth(frame)
    if model and (fitted_m := _fitted_m(model, frame, depth_m)) is not None:
        return fitted_m, "model"
    return depth_m, "triangulation"


@stage("depth")
def filled_holes(frame: Frame, holes: Mask, model: DepthModel | None) -> tuple[Floats, DepthSource]:
    """The shape of `holes`, and NaN outside them. A model takes its scale from the sensor."""
    if model and (fitted_m := _fitted_m(model, frame, frame.depth_m)) is not None:
        grid_m = cv2.resize(fitted_m, holes.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return np.where(holes, grid_m, np.nan).astype(np.float32), "model"
    return depth_in_holes(frame, holes), "triangulation"


def _fitted_m(model: DepthModel, frame: Frame, measured_m: Floats) -> Floats | None:
    if np.isfinite(measured_m).sum() < _MIN_ANCHORS:
        return None
    guessed = model.nearness_in(frame)
    is_anchor = np.isfinite(measured_m) & np.isfinite(guessed)
    stride = np.count_nonzero(is_anchor) // _ANCHORS_USED + 1
    own, true = guessed[is_anchor][::stride], 1 / measured_m[is_anchor][::stride]
    if not own.size or not (model.is_metric or _spread(true) > _MIN_SPREAD):
        return None
    terms = np.column_stack([own, np.full(len(own), float(not model.is_metric))]) / true[:, None]
    weights = np.ones(len(own))
    for _ in range(_REWEIGHTINGS):
        factor, offset = line = np.linalg.lstsq(terms * weights[:, None], weights, rcond=None)[0]
        misses = np.abs(terms @ line - 1)
        weights = 1 / np.hypot(1, 2 * misses / _FITTING_SHARE)
    if factor <= 0 or np.mean(misses < _FITTING_SHARE) < _MIN_FITTING:
        return None
    nearness = factor * guessed + offset
    return (1 / np.where(nearness > 0, nearness, np.nan)).astype(np.float32)


def _spread(values: Floats) -> float:
    low, middle, high = np.percentile(values, [10, 50, 90])
    return float((high - low) / middle)
