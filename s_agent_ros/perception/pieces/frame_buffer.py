"""Keeping the depth of the frames between two keyframes, for the next keyframe's piece."""

from collections import deque
from contextlib import suppress
from dataclasses import replace

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.pieces.fusion import FUSED_GRID_LONG_SIDE_CELLS
from s_agent_ros.perception.planes.surfaces import downsampled
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.frame import NS_PER_S, Frame, Odometry
from s_agent_ros.support.stages import stage

# A frame adds little unless the camera has moved this far, or turned as below, since the last.
_MIN_MOVE_M = 0.06
_MIN_TURN_DEG = 3.0
# This bounds the time that one keyframe takes. The oldest frames are dropped.
_MAX_FRAMES = 8
# An older frame may show things that have gone since, and its pose has drifted.
_MAX_AGE_NS = 10 * NS_PER_S


class FrameBuffer:
    """Holds coarse depth of the latest frames that are not keyframes."""

    def __init__(self, max_range_m: float) -> None:
        self._max_range_m = max_range_m
        self._frames: deque[tuple[int, Odometry | None, DepthView]] = deque(maxlen=_MAX_FRAMES)
        self._last_pose: Pose | None = None

    def add(self, capture: Capture, frame: Frame | None = None) -> None:
        """Keep a capture's depth if the camera has moved. Give `frame` if it is decoded already."""
        pose, last_pose = capture.pose, self._last_pose
        if not capture.depth or last_pose is None:
            return
        if pose.distance_m(last_pose) < _MIN_MOVE_M and pose.angle_deg(last_pose) < _MIN_TURN_DEG:
            return
        self._last_pose = pose
        # The keyframes report damaged images, and the map does without this one.
        with stage("decode depth"), suppress(InputError):
            view = (
                DepthView(pose, frame.intrinsics, frame.depth_m)
                if frame
                else capture.decode_depth()
            )
            depth_m = downsampled(view.depth_m, FUSED_GRID_LONG_SIDE_CELLS)
            view = replace(view, depth_m=np.where(depth_m <= self._max_range_m, depth_m, np.nan))
            self._frames.append((capture.color.stamp_ns, capture.odometry, view))

    def take(self, keyframe: Frame) -> tuple[DepthView, ...]:
        """Empty the buffer, and return its frames posed so that they fit the keyframe."""
        views = []
        for stamp_ns, odometry, view in self._frames:
            if not 0 <= keyframe.stamp_ns - stamp_ns <= _MAX_AGE_NS:
                continue
            if not (odometry or keyframe.odometry):
                views.append(view)
            elif odometry and keyframe.odometry and odometry.run_ns == keyframe.odometry.run_ns:
                # Odometry does not jump when a loop closes.
                pose = keyframe.pose @ keyframe.odometry.pose.inverse() @ odometry.pose
                views.append(replace(view, pose=pose))
        self._frames.clear()
        self._last_pose = keyframe.pose
        return tuple(views)
