"""Plane-sweep stereo for the holes that black and shiny objects leave in a sensor's depth.

Such an object has too little texture for optical flow, but its outline matches in the neighbouring
views at only one depth.
"""

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.sensors.frame import Frame

_NEAREST_M = 0.5
_FARTHEST_M = 8.0
_PLANE_COUNT = 64
# A rim this wide around the holes is matched too, to include the object's outline.
_RIM_CELLS = 1
_WINDOW_CELLS = 21
# Added to each grey level before the logarithm, which would otherwise amplify dark noise.
_BLACK_LEVEL = 20
_MAX_COST = 0.5
_MIN_NEIGHBOURS = 2
# The best plane must beat every plane further off than this, by both the ratio and the margin.
_RIVAL_DISTANCE_PLANES = 4
_MAX_COST_RATIO = 0.85
_MIN_COST_MARGIN = 0.015


def depth_in_holes(frame: Frame, holes: Mask) -> Floats:
    """Return depth shaped like `holes`: NaN outside them, and where no depth clearly fits best."""
    depth_m = np.full(holes.shape, np.nan, np.float32)
    if not holes.any():
        return depth_m
    neighbours = frame.neighbours()
    if len(neighbours) < _MIN_NEIGHBOURS:
        return depth_m

    # Work only in the rectangle around the holes and their rim.
    grid = frame.intrinsics.resized(*holes.shape[::-1])
    with_rim = cv2.dilate(holes.astype(np.uint8), np.ones((2 * _RIM_CELLS + 1,) * 2))
    left, top, width, height = cv2.boundingRect(with_rim)
    region = np.s_[top : top + height, left : left + width]
    reference, weights = _log_intensity(frame, grid)[region], with_rim[region].astype(np.float32)
    to_rays = np.linalg.inv(grid.matrix) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]

    # Warp each neighbour onto each plane, and add up how much it differs from this frame.
    inverse_depths = np.linspace(1 / _FARTHEST_M, 1 / _NEAREST_M, _PLANE_COUNT)
    totals, counts = np.zeros((2, _PLANE_COUNT, height, width), np.float32)
    for neighbour in neighbours:
        into_other = neighbour.pose.inverse() @ frame.pose
        intensity = _log_intensity(neighbour, grid)
        camera = neighbour.intrinsics.resized(grid.width, grid.height)
        for plane, inverse_depth in enumerate(inverse_depths):
            homography = into_other.rotation + np.outer(into_other.position, (0, 0, inverse_depth))
            warped = cv2.warpPerspective(
                intensity,
                camera.matrix @ homography @ to_rays,
                (width, height),
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderValue=(np.nan,),
            )
            counted = weights * ~np.isnan(warped)
            totals[plane] += np.fmin(np.abs(warped - reference), _MAX_COST) * counted
            counts[plane] += counted

    # Average the costs around each hole cell, and take its cheapest plane.
    cells = holes[region]
    mean_totals = np.array([_window_mean(total) for total in totals])[:, cells]
    mean_counts = np.array([_window_mean(count) for count in counts])[:, cells]
    is_seen = mean_counts > (_MIN_NEIGHBOURS - 0.5) * _window_mean(weights)[cells]
    costs = np.where(is_seen, mean_totals / (mean_counts + 1e-9), _MAX_COST)
    depth_m[region][cells] = _best_depth_m(costs, inverse_depths)
    return depth_m


def _window_mean(image: Floats) -> Floats:
    return np.asarray(cv2.blur(image, (_WINDOW_CELLS, _WINDOW_CELLS)), np.float32)


def _log_intensity(frame: Frame, grid: Intrinsics) -> Floats:
    """Return log intensity less its local mean, because exposure changes between views."""
    gray = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(gray, (grid.width, grid.height), interpolation=cv2.INTER_AREA)
    intensity = np.log(small.astype(np.float32) + _BLACK_LEVEL)
    return intensity - cv2.blur(intensity, (grid.width // 3,) * 2)


def _best_depth_m(costs: Floats, inverse_depths: Floats) -> Floats:
    """`costs` is planes x cells. A parabola places each cell's minimum between two planes."""
    planes = np.arange(_PLANE_COUNT)
    best, cells = costs.argmin(axis=0), np.arange(costs.shape[1])
    inner = best.clip(1, _PLANE_COUNT - 2)
    before, least, after = (costs[inner + offset, cells] for offset in (-1, 0, 1))
    refined = inner + (before - after) / (2 * np.maximum(before - 2 * least + after, 1e-6))
    is_rival = np.abs(planes[:, None] - best) > _RIVAL_DISTANCE_PLANES
    rival_cost = np.where(is_rival, costs, np.inf).min(axis=0)
    max_cost = np.minimum(_MAX_COST_RATIO * rival_cost, rival_cost - _MIN_COST_MARGIN)
    is_clear = (best == inner) & (least < max_cost)
    return np.where(is_clear, 1 / np.interp(refined, planes, inverse_depths), np.nan)
