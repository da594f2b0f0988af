"""Adds the errors of a stereo depth camera on a localised robot to a perfect rendering."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.geometry.pose import Pose

# The errors are standard deviations. A stereo camera's error grows with the square of the range.
_DEPTH_ERROR_M = 0.001
_DEPTH_ERROR_PER_M2 = 0.0018
_POSE_ERROR_M = 0.007
_POSE_ERROR_DEG = 0.2
_COLOR_ERROR_LEVELS = 2.0
_LENS_BLUR_PX = 0.6
_DEPTH_NOISE_SIZE_PX = 6

_DEPTH_RANGE_M = 0.3, 6.0
_GRAZING_COSINE = 0.1
_EDGE_STEP_SHARE = 0.08
_EDGE_SHADOW_PX = 5
_DARK_LEVEL = 40
_HOLE_SIZE_PX = 16
_HOLE_SIGMAS = 2.1  # About 2% of any surface gives no depth.
_DARK_HOLE_SIGMAS = 0.9  # About 18% of a black surface gives no depth.


class SensorNoise:
    """Seeded noise for colour, depth and poses. The order of the calls affects the result."""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def apply_to_color(self, rgb: Pixels) -> Pixels:
        grain = _COLOR_ERROR_LEVELS * self._random.standard_normal(rgb.shape, np.float32)
        return (cv2.GaussianBlur(rgb, (0, 0), _LENS_BLUR_PX) + grain).clip(0, 255).astype(np.uint8)

    def apply_to_depth(self, depth_m: Floats, rgb: Pixels, incidence_cosine: Floats) -> Floats:
        """Return noisy depth, with NaN where a stereo camera would give no reading."""
        error_m = _DEPTH_ERROR_M + _DEPTH_ERROR_PER_M2 * depth_m**2
        hole_sigmas = np.where(rgb.max(axis=2) < _DARK_LEVEL, _DARK_HOLE_SIGMAS, _HOLE_SIGMAS)
        is_hole = (
            (self._smooth_noise(depth_m, _HOLE_SIZE_PX) > hole_sigmas)
            | (incidence_cosine < _GRAZING_COSINE)
            | (depth_m.clip(*_DEPTH_RANGE_M) != depth_m)
            | _in_stereo_shadow(depth_m)
        )
        noisy_m = depth_m + error_m * self._smooth_noise(depth_m, _DEPTH_NOISE_SIZE_PX)
        return np.where(is_hole, np.nan, noisy_m)

    def apply_to_pose(self, pose: Pose) -> Pose:
        turn = Rotation.from_rotvec(self._random.normal(0, _POSE_ERROR_DEG, 3), degrees=True)
        return pose @ Pose(self._random.normal(0, _POSE_ERROR_M, 3), turn.as_matrix())

    def _smooth_noise(self, image: Floats, size_px: int) -> Floats:
        """Return smooth noise of the image's shape, with a standard deviation of 1."""
        height, width = image.shape
        coarse = self._random.standard_normal((height // size_px + 2, width // size_px + 2))
        noise = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
        return noise / noise.std()


def _in_stereo_shadow(depth_m: Floats) -> Mask:
    """Find the background just left of a nearer object, which only one of the two lenses sees."""
    nearest_m = cv2.erode(depth_m, np.ones((1, _EDGE_SHADOW_PX)), anchor=(0, 0))
    return depth_m - nearest_m > _EDGE_STEP_SHARE * depth_m
