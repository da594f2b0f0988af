"""The intrinsics of a layout's camera, and its pose at each frame."""

import numpy as np
from scipy.interpolate import CubicSpline

from s_agent_ros.evaluation.room_layout import Camera
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose

# The start must not be zero, which tf2 reads as "the latest".
_START_NS = 1_700_000_000 * 10**9


def camera_intrinsics(camera: Camera) -> Intrinsics:
    width, height = camera.size_px
    focal_px = float(width / 2 / np.tan(np.radians(camera.horizontal_view_deg) / 2))
    return Intrinsics(focal_px, focal_px, (width - 1) / 2, (height - 1) / 2, width, height)


def camera_poses(camera: Camera) -> dict[int, Pose]:
    """Return the optical frame's poses on a spline through the waypoints, by stamp in ns."""
    knots = [
        (*waypoint.at_m, np.radians(waypoint.heading_deg), np.radians(waypoint.tilt_down_deg))
        for waypoint in camera.waypoints
    ]
    spline = CubicSpline(np.linspace(0, 1, len(knots)), knots, bc_type="natural")
    poses = {}
    for index, (x, y, heading, tilt) in enumerate(spline(np.linspace(0, 1, camera.frame_count))):
        eye = np.array([x, y, camera.height_m])
        gaze = np.array([np.cos(heading), np.sin(heading), -np.tan(tilt)])
        stamp_ns = _START_NS + round((camera.start_s + index / camera.rate_hz) * 1e9)
        poses[stamp_ns] = Pose.looking_at(eye, eye + gaze)
    return poses
