"""The faults of a stereo depth camera on a localised robot, added to a perfect rendering."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.geometry.pose import Pose

_DEPTH_ERROR_M, _DEPTH_ERROR_PER_M2 = 0.001, 0.0018
"""Standard deviations. A stereo camera's error grows with the square of the range."""
_DEPTH_RIPPLE_PX, _HOLE_SIZE_PX = 6, 16
_RANGE_M = 0.3, 6.0
_GRAZING_COSINE = 0.1
_EDGE_STEP_SHARE, _EDGE_SHADOW_PX = 0.08, 5
_DARK_LEVEL = 40
_HOLE_SIGMAS, _DARK_HOLE_SIGMAS = 2.1, 0.9
"""About 2% of any surface gives no depth, and 18% of a black one."""
_LENS_BLUR_PX, _COLOR_NOISE = 0.6, 2.0
_POSE_ERROR_M, _POSE_ERROR_DEG = 0.007, 0.2


class SensorNoise:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def color(self, rgb: Pixels) -> Pixels:
        grain = _COLOR_NOISE * self._random.standard_normal(rgb.shape, np.float32)
        return (cv2.GaussianBlur(rgb, (0, 0), _LENS_BLUR_PX) + grain).clip(0, 255).astype(np.uint8)

    def depth_m(self, depth_m: Floats, rgb: Pixels, incidence_cosine: Floats) -> Floats:
        error_m = _DEPTH_ERROR_M + _DEPTH_ERROR_PER_M2 * depth_m**2
        hole_sigmas = np.where(rgb.max(axis=2) < _DARK_LEVEL, _DARK_HOLE_SIGMAS, _HOLE_SIGMAS)
        is_hole = (
            (self._ripples(depth_m, _HOLE_SIZE_PX) > hole_sigmas)
            | (incidence_cosine < _GRAZING_COSINE)
            | (depth_m.clip(*_RANGE_M) != depth_m)
            | _in_stereo_shadow(depth_m)
        )
        return np.where(
            is_hole, np.nan, depth_m + error_m * self._ripples(depth_m, _DEPTH_RIPPLE_PX)
        )

    def pose(self, pose: Pose) -> Pose:
        turn = Rotation.from_rotvec(self._random.normal(0, _POSE_ERROR_DEG, 3), degrees=True)
        return pose @ Pose(self._random.normal(0, _POSE_ERROR_M, 3), turn.as_matrix())

    def _ripples(self, like: Floats, size_px: int) -> Floats:
        """Smooth noise with a standard deviation of 1."""
        height, width = like.shape
        coarse = self._random.standard_normal((height // size_px + 2, width // size_px + 2))
        ripples = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
        return ripples / ripples.std()


def _in_stereo_shadow(depth_m: Floats) -> Mask:
    """The background just left of a nearer thing, which only one of the two cameras sees."""
    nearest_m = cv2.erode(depth_m, np.ones((1, _EDGE_SHADOW_PX)), anchor=(0, 0))
    return depth_m - nearest_m > _EDGE_STEP_SHARE * depth_m
