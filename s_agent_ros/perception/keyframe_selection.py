"""Choosing the frames that are worth a pass of the detector."""

from collections import deque

import cv2
import numpy as np

from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.config import KeyframeConfig
from s_agent_ros.perception.planes.surfaces import depth_grid
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.frame import NS_PER_S, Frame
from s_agent_ros.support.stages import stage

_COVERAGE_GRID_LONG_SIDE = 80
_SHARPNESS_WIDTH_PX = 320
_SHARPNESS_HISTORY = 15
_LOOK_EVERY_NS = NS_PER_S
"""While the camera hardly moves, only this often is depth decoded to see whether things have."""
_REPEAT_MOTION = 0.15
_BLUR_PATIENCE = 2.0
"""A view this many times newer than is needed is taken however blurred it is."""


class KeyframeSelector:
    def __init__(self, config: KeyframeConfig) -> None:
        self._config = config
        self._last: DepthView | None = None
        self._looked_ns = 0
        self._previous: Pose | None = None
        self._lead = 0.0
        self._recent_sharpness: deque[float] = deque(maxlen=_SHARPNESS_HISTORY)

    def is_worth_decoding(self, stamp_ns: int, pose: Pose) -> bool:
        """Ask this of every frame, in order."""
        # Counting half of the next step keeps keyframes as far apart at any frame rate.
        self._lead = min(1, motion(pose, self._previous or pose, self._config)) / 2
        self._previous = pose
        return (
            self._last is None
            or abs(stamp_ns - self._looked_ns) >= _LOOK_EVERY_NS
            or motion(pose, self._last.pose, self._config) + self._lead >= 1
        )

    @stage("select")
    def accepts(self, frame: Frame) -> bool:
        """Offer the frames in order."""
        self._looked_ns = frame.stamp_ns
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
            motion(view.pose, self._last.pose, self._config) + self._lead,
            _new_coverage(view, self._last) / self._config.new_coverage,
        )


def repeats(capture: Capture, earlier: Capture, config: KeyframeConfig) -> bool:
    """Whether it is so like the earlier one that a fast camera's queue can do without it."""
    is_soon = 0 <= capture.color.stamp_ns - earlier.color.stamp_ns < _LOOK_EVERY_NS // 2
    return is_soon and motion(capture.pose, earlier.pose, config) < _REPEAT_MOTION


def motion(pose: Pose, other: Pose, config: KeyframeConfig) -> float:
    """1 where it is just enough for a keyframe."""
    return max(pose.distance_m(other) / config.move_m, pose.angle_deg(other) / config.turn_deg)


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
