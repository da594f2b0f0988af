"""What one keyframe shows of the floor: where it is bare, what lies on it, and how far rays go.

Low things are found within one image, against that image's own floor. Between two images, bent
depth and errors in the poses are larger than a cable or a lamp's base.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.plane_grid import PlaneGrid
from s_agent_ros.geometry.voxels import voxel_keys
from s_agent_ros.memory.scene.floor_map import CELL_M, LAYER_M
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.perception.pieces.fusion import FUSED_GRID_LONG_SIDE_CELLS
from s_agent_ros.perception.pieces.piece import VOXEL_M
from s_agent_ros.perception.planes.surfaces import downsampled

MAX_RANGE_M = 8.0
MAX_LOW_M = 0.2
"""What is lower than this is left to the scans, and what is higher to the surface map."""

# The floor is first looked for this near its known height, and further off with range.
_FLOOR_SLACK_M = 0.05
_FLOOR_SLACK_PER_M = 0.025
_MIN_FLOOR_PIXELS = 200
# Each of these cubes holds 27 whole voxels of a piece.
_PIECE_MATCH_M = 3 * VOXEL_M
_FIT_ROUNDS = 3
# This pull toward a level floor keeps the fit from following a low thing.
_STIFFNESS = 0.05
# A thing counts from this height, or from this many times the floor's own noise.
_MIN_BUMP_M = 0.03
_BUMP_SIGMAS = 4.0
_SIGMAS_PER_MEDIAN = 1.48
# A view has one more vote within each of these ranges.
_VOTE_RANGES_M = (2.5, 4.0)
# A cell at a thing's edge shows floor from one side, so the thing's votes count more.
_BUMP_VOTE_FACTOR = 2
_BEARING_BINS = 240
# Rays stop this short of what they hit, so that none enters a wall.
_RAY_MARGIN_M = 0.08


class FloorScan(NamedTuple):
    """Two small grids, whose cells line up with those of every floor map."""

    corner: Ints
    """The column and row of the first cell, counted from the fixed frame's origin."""
    votes: Ints
    """Positive where something lies on the floor, and negative where the floor is bare."""
    ray_layers: Ints
    """One more than the highest layer in which a ray passed over each cell, or 0."""


class _Floor(NamedTuple):
    """The floor as one image shows it, with the pixels that are on it and just above it."""

    coefficients: Floats
    is_bare: Mask
    is_bump: Mask


def scan_floor(keyframes: Keyframes, keyframe_id: int, floor_z_m: float, top_m: float) -> FloorScan:
    """Scan a keyframe's depth and empty space, up to `top_m` above the floor."""
    depth, empty = keyframes.depth(keyframe_id), keyframes.empty_space(keyframe_id)
    camera = depth.pose.position
    depth = replace(depth, depth_m=downsampled(depth.depth_m, FUSED_GRID_LONG_SIDE_CELLS))
    is_valid = depth.depth_m < MAX_RANGE_M
    is_valid[is_valid] = _is_in_piece(depth.lift(is_valid), keyframes, keyframe_id)
    points = depth.lift(is_valid) - (*camera[:2], floor_z_m)
    floor = _fit_floor(points)
    rays = _rays(empty, camera[2] - floor_z_m, top_m)

    # Make a grid around all that was seen.
    seen = camera[:2] + np.vstack([(0, 0), rays[:, :2], points[floor.is_bare | floor.is_bump, :2]])
    corner = np.floor(seen.min(axis=0) / CELL_M).astype(int)
    columns, rows = np.floor(seen.max(axis=0) / CELL_M).astype(int) - corner + 1
    grid = PlaneGrid(corner * CELL_M, CELL_M, (rows, columns))
    offsets = grid.centers(*np.indices(grid.shape)).reshape(-1, 2) - camera[:2]
    ranges_m = np.hypot(*offsets.T)

    # Each cell looks up its own pixel, since far rows of pixels lie many cells apart.
    is_bare = np.zeros_like(is_valid)
    is_bare[is_valid] = floor.is_bare
    on_floor = np.column_stack(
        [offsets + camera[:2], floor_z_m + _terms(offsets) @ floor.coefficients]
    )
    visibility = depth.visibility(on_floor)
    # The foot of a wall is as low as the floor, but shows nothing of the floor behind it.
    row_gaps_m = ranges_m**2 / (depth.grid.fy * max(LAYER_M, camera[2] - floor_z_m))
    is_shown = visibility.in_image & (visibility.behind_m > -(CELL_M + row_gaps_m) / 2)
    weights = (1 + (ranges_m[:, None] < _VOTE_RANGES_M).sum(axis=1)).reshape(grid.shape)
    votes = np.zeros(grid.shape, np.int8)
    votes -= weights * (is_shown & is_bare[visibility.cells]).reshape(grid.shape)
    bumps = grid.cells_of(camera[:2] + points[floor.is_bump, :2])[:2]
    votes[bumps] = _BUMP_VOTE_FACTOR * weights[bumps]

    heights_m = camera[2] - floor_z_m + _steepest_slopes(rays, offsets) * (ranges_m + CELL_M)
    layers = np.where(np.isfinite(heights_m), heights_m.clip(0, top_m) / LAYER_M + 1, 0)
    return FloorScan(corner, votes, layers.astype(np.uint8).reshape(grid.shape))


def _is_in_piece(points: Floats, keyframes: Keyframes, keyframe_id: int) -> Mask:
    """Tell measured depth from what was estimated to fill its holes, which no piece holds."""
    piece = keyframes.surface_piece(keyframe_id)
    local = (keyframes.view(keyframe_id).pose @ piece.lattice_pose).apply_inverse(points)
    return np.isin(voxel_keys(local.T, _PIECE_MATCH_M), voxel_keys(piece.points, _PIECE_MATCH_M))


def _fit_floor(points: Floats) -> _Floor:
    """Fit a gently curved floor to points that are measured from the floor under the camera."""
    ranges_m, terms = np.hypot(*points[:, :2].T), _terms(points)
    slack_m = _FLOOR_SLACK_M + _FLOOR_SLACK_PER_M * ranges_m
    coefficients, limits_m, heights_m = np.zeros(terms.shape[1]), slack_m, points[:, 2]
    for _ in range(_FIT_ROUNDS):
        is_floor = np.abs(heights_m) < limits_m
        if is_floor.sum() < _MIN_FLOOR_PIXELS:
            break
        used = terms[is_floor]
        stiffness = _STIFFNESS * len(used) * np.diag([0, 0.1, 0.1, 1, 1, 1])
        coefficients = np.linalg.solve(used.T @ used + stiffness, used.T @ points[is_floor, 2])
        heights_m = points[:, 2] - terms @ coefficients
        # A depth camera's noise grows with range.
        scales = 1 + ranges_m
        sigmas_m = _SIGMAS_PER_MEDIAN * np.median(np.abs(heights_m / scales)[is_floor]) * scales
        limits_m = np.minimum(slack_m, np.maximum(_MIN_BUMP_M, _BUMP_SIGMAS * sigmas_m))
    is_bump = (heights_m >= limits_m) & (heights_m < MAX_LOW_M + limits_m)
    return _Floor(coefficients, np.abs(heights_m) < limits_m, is_bump)


def _terms(points: Floats) -> Floats:
    x, y = points[:, 0], points[:, 1]
    return np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])


def _rays(empty: DepthView, camera_height_m: float, top_m: float) -> Floats:
    """Return the empty rays as vectors, cut off where they leave the storey."""
    rays = empty.sampled(1) - empty.pose.position
    lengths_m = np.hypot(*rays[:, :2].T).clip(1e-6)
    room_m = np.where(rays[:, 2] > 0, top_m - camera_height_m, camera_height_m)
    shares = np.minimum(
        np.minimum(lengths_m - _RAY_MARGIN_M, MAX_RANGE_M) / lengths_m,
        room_m / np.abs(rays[:, 2]).clip(1e-6),
    )
    return (rays * shares[:, None])[shares > 0]


def _steepest_slopes(rays: Floats, offsets: Floats) -> Floats:
    """Return the greatest slope of the rays that pass over each offset, or minus infinity."""

    def bins(vectors: Floats) -> tuple[Ints, Ints]:
        turns = np.arctan2(vectors[:, 1], vectors[:, 0]) / (2 * np.pi) + 0.5
        rings = np.minimum(np.hypot(*vectors[:, :2].T), MAX_RANGE_M + CELL_M) / CELL_M
        return (turns * _BEARING_BINS).astype(int) % _BEARING_BINS, rings.astype(int)

    slopes = np.full((_BEARING_BINS, round(MAX_RANGE_M / CELL_M) + 2), -np.inf, np.float32)
    np.maximum.at(slopes, bins(rays), rays[:, 2] / np.hypot(*rays[:, :2].T).clip(1e-6))
    # A ray also passes over all that is nearer than its end.
    slopes = np.maximum.accumulate(slopes[:, ::-1], axis=1)[:, ::-1]
    # A wide lens leaves some bearings without a ray.
    closed = cv2.morphologyEx(np.ascontiguousarray(slopes), cv2.MORPH_CLOSE, np.ones((3, 1)))
    return np.where(closed > -1e9, closed, -np.inf)[bins(offsets)]
