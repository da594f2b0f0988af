"""Depth for the holes that black and shiny things leave in a sensor's.

Such a thing has too little texture for optical flow, but its outline matches in the neighbouring
views at one depth only.
"""

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.sensors.frame import Frame

_NEAREST_M, _FARTHEST_M, _STEPS = 0.5, 8.0, 64
_RIM_CELLS, _WINDOW_CELLS = 1, 21
_BLACK_LEVEL, _MAX_MISMATCH = 20, 0.5
_MIN_NEIGHBOURS = 2
_RIVAL_STEPS, _CLEAR_SHARE, _CLEAR_MARGIN = 4, 0.85, 0.015


def depth_in_holes(frame: Frame, holes: Mask) -> Floats:
    """The shape of `holes`, and NaN outside them and wherever no depth clearly fits best."""
    depth_m = np.full(holes.shape, np.nan, np.float32)
    if not holes.any() or len(neighbours := frame.neighbours()) < _MIN_NEIGHBOURS:
        return depth_m
    grid = frame.intrinsics.resized(*holes.shape[::-1])
    outlined = cv2.dilate(holes.astype(np.uint8), np.ones((2 * _RIM_CELLS + 1,) * 2))
    left, top, width, height = cv2.boundingRect(outlined)
    window = np.s_[top : top + height, left : left + width]
    own, weights = _shades(frame, grid)[window], outlined[window].astype(np.float32)
    to_rays = np.linalg.inv(grid.matrix) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
    nearness = np.linspace(1 / _FARTHEST_M, 1 / _NEAREST_M, _STEPS)
    totals, counts = np.zeros((2, _STEPS, height, width), np.float32)
    for neighbour in neighbours:
        into_other, shades = neighbour.pose.inverse() @ frame.pose, _shades(neighbour, grid)
        camera = neighbour.intrinsics.resized(grid.width, grid.height)
        for step, near in enumerate(nearness):
            by_plane = into_other.rotation + np.outer(into_other.position, (0, 0, near))
            warped = cv2.warpPerspective(
                shades,
                camera.matrix @ by_plane @ to_rays,
                (width, height),
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderValue=(np.nan,),
            )
            counted = weights * (warped == warped)
            totals[step] += np.fmin(np.abs(warped - own), _MAX_MISMATCH) * counted
            counts[step] += counted
    sums, sizes = (
        np.array([cv2.blur(it, (_WINDOW_CELLS,) * 2) for it in stack]) for stack in (totals, counts)
    )
    cells = holes[window]
    sums, sizes = sums[:, cells], sizes[:, cells]
    is_seen = sizes > (_MIN_NEIGHBOURS - 0.5) * cv2.blur(weights, (_WINDOW_CELLS,) * 2)[cells]
    depth_m[window][cells] = _best_m(
        np.where(is_seen, sums / (sizes + 1e-9), _MAX_MISMATCH), nearness
    )
    return depth_m


def _shades(frame: Frame, grid: Intrinsics) -> Floats:
    """Less their mean, for the exposure changes between views."""
    gray = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(gray, (grid.width, grid.height), interpolation=cv2.INTER_AREA)
    light = np.log(small.astype(np.float32) + _BLACK_LEVEL)
    return light - cv2.blur(light, (grid.width // 3,) * 2)


def _best_m(costs: Floats, nearness: Floats) -> Floats:
    """`costs` is steps x cells. The least is placed between its steps by a parabola."""
    best, cells = costs.argmin(axis=0), np.arange(costs.shape[1])
    inner = best.clip(1, _STEPS - 2)
    before, least, after = (costs[inner + it, cells] for it in (-1, 0, 1))
    step = inner + (before - after) / (2 * np.maximum(before - 2 * least + after, 1e-6))
    is_rival = np.abs(np.arange(_STEPS)[:, None] - best) > _RIVAL_STEPS
    rival = np.where(is_rival, costs, np.inf).min(axis=0)
    is_clear = (best == inner) & (least < np.minimum(_CLEAR_SHARE * rival, rival - _CLEAR_MARGIN))
    return np.where(is_clear, 1 / np.interp(step, np.arange(_STEPS), nearness), np.nan)
