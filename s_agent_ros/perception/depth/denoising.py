"""Smoothing a depth image by as much as its own noise calls for."""

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats

_LAG_CELLS = 3
"""Stereo matching errs alike in neighbouring cells."""
_MAD_TO_SIGMA = 1.4826 / np.sqrt(6)
_NEGLIGIBLE_NOISE = 1e-4
_PASSES = ((9, 3.0), (13, 1.5))
"""Each is a window in cells, and the multiple of the noise beyond which a step is an edge."""


def denoised(depth_m: Floats) -> Floats:
    """Works on inverse depth, where planes are flat and a stereo camera's noise is uniform."""
    inverse = 1 / depth_m
    lag = _LAG_CELLS
    bends = inverse[:, : -2 * lag] - 2 * inverse[:, lag:-lag] + inverse[:, 2 * lag :]
    bends = np.abs(bends[np.isfinite(bends)])
    if not bends.size or (noise := _MAD_TO_SIGMA * np.median(bends)) < _NEGLIGIBLE_NOISE:
        return depth_m
    # A hole is as unlike any reading as the sky is, so it blends with none.
    smooth = np.nan_to_num(inverse).astype(np.float32)
    for window, multiple in _PASSES:
        smooth = np.asarray(
            cv2.bilateralFilter(smooth, window, multiple * float(noise), window / 3), np.float32
        )
    return np.divide(1, smooth, out=depth_m.copy(), where=np.isfinite(depth_m))
