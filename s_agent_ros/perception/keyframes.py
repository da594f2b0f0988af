"""Choosing the frames that are worth a pass of the detector."""

from collections import deque

import cv2
import numpy as np

from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception.config import KeyframeConfig
from s_agent_ros.perception.surfaces import depth_grid
from s_agent_ros.sensors.frame import Frame

_COVERAGE_GRID_LONG_SIDE = 80
_SHARPNESS_WIDTH_PX = 320
_SHARPNESS_HISTORY = 15
_BLUR_PATIENCE = 2.0
"""A view this many times newer than is needed is taken however blurred it is."""


class KeyframeSelector:
    def __init__(self, config: KeyframeConfig) -> None:
        self._config = config
        self._last: DepthView | None = None
        self._recent_sharpness: deque[float] = deque(maxlen=_SHARPNESS_HISTORY)

    def accepts(self, frame: Frame) -> bool:
        """Offer every frame, in order."""
        view = DepthView(frame.pose, frame.intrinsics, depth_grid(frame, _COVERAGE_GRID_LONG_SIDE))
        self._recent_sharpness.append(_sharpness(frame))
        usual_sharpness = float(np.median(self._recent_sharpness))
        is_sharp = self._recent_sharpness[-1] >= self._config.min_sharpness * usual_sharpness
        if self._novelty(view) < (1 if is_sharp else _BLUR_PATIENCE):
            return False
        self._last = view
        return True

    def _novelty(self, view: DepthView) -> float:
        """1 where the view has just become new enough, by motion or by coverage."""
        if self._last is None:
            return np.inf
        return max(
            view.pose.distance_m(self._last.pose) / self._config.move_m,
            view.pose.angle_deg(self._last.pose) / self._config.turn_deg,
            _new_coverage(view, self._last) / self._config.new_coverage,
        )


def _new_coverage(view: DepthView, last: DepthView) -> float:
    """The share of the image with surfaces that the last keyframe did not measure."""
    earlier = last.visibility(view.lift(np.isfinite(view.depth_m)))
    # Depth that flickers in and out on dark surfaces is not news.
    had_no_depth = earlier.in_image & np.isnan(last.depth_m[earlier.cells])
    return float(np.sum(~earlier.seen & ~had_no_depth) / view.depth_m.size)


def _sharpness(frame: Frame) -> float:
    """Fine detail as a share of coarse detail, which depends little on what is in view."""
    gray = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY).astype(np.float32)
    size = _SHARPNESS_WIDTH_PX, max(1, gray.shape[0] * _SHARPNESS_WIDTH_PX // gray.shape[1])
    small = cv2.resize(gray, size, interpolation=cv2.INTER_AREA)
    fine, coarse = (
        float(cv2.Laplacian(image, cv2.CV_32F).std())
        for image in (small, cv2.GaussianBlur(small, (0, 0), 2))
    )
    return fine / (coarse + 1e-6)
