"""Turning colour and depth into images of one ideal pinhole camera."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.calibration import Calibration, undistortion_map

_NEAREST_M = 0.01
_CRACK_SHARE = 0.05


def undistorted_color(color: Pixels, calibration: Calibration) -> Pixels:
    return _undistorted(color, calibration, cv2.INTER_LINEAR, 0)


def undistorted_depth(depth_m: Floats, calibration: Calibration) -> Floats:
    return _undistorted(depth_m, calibration, cv2.INTER_NEAREST, np.nan)


def resized_depth(depth_m: Floats, camera: Intrinsics) -> Floats:
    """Never blended across an edge."""
    size = camera.width, camera.height
    return np.asarray(cv2.resize(depth_m, size, interpolation=cv2.INTER_NEAREST_EXACT))


def registered(depth_m: Floats, sensor: Intrinsics, pose: Pose, camera: Intrinsics) -> Floats:
    """The depth that `camera` would measure. `pose` is the sensor's in the camera's frame."""
    # On a grid finer than the sensor's, the points would leave most cells empty.
    scale = min(1, sensor.fx / camera.fx, sensor.fy / camera.fy)
    grid = camera.resized(*(max(1, round(px * scale)) for px in (camera.width, camera.height)))
    rows, columns = np.nonzero(np.isfinite(depth_m))
    points = pose.apply(sensor.unproject(columns, rows, depth_m[rows, columns]))
    pixels, is_inside = grid.project(points)
    is_inside &= points[:, 2] > _NEAREST_M
    columns, rows = np.rint(pixels[is_inside]).astype(int).T
    nearness = np.zeros((grid.height, grid.width), np.float32)
    inverse_depths = (1 / points[is_inside, 2]).astype(np.float32)
    np.maximum.at(nearness.ravel(), rows * grid.width + columns, inverse_depths)
    # Between the points of a near surface there are cracks, through which a far one shows.
    closed = cv2.morphologyEx(nearness, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    nearness = np.where(closed > nearness * (1 + _CRACK_SHARE), closed, nearness)
    return resized_depth(1 / np.where(nearness > 0, nearness, np.float32("nan")), camera)


def _undistorted(
    image: NDArray[Any], calibration: Calibration, interpolation: int, outside: float
) -> NDArray[Any]:
    if not calibration.distortion:
        return image
    xs, ys = undistortion_map(calibration)
    return cv2.remap(image, xs, ys, interpolation, borderValue=(outside,) * 3)
