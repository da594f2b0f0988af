"""Fusing scans and the surface map into one square tile of a storey's floor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.plane_grid import PlaneGrid
from s_agent_ros.geometry.voxels import sums_by_group
from s_agent_ros.memory.scene.floor_map import CELL_M, LAYER_M, LAYERS
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.structure.floor_scan import MAX_LOW_M, FloorScan
from s_agent_ros.memory.surfaces.voxel_map import SurfaceVoxels, surface_voxels
from s_agent_ros.perception.planes.floor import MIN_NORMAL_Z, may_be_floor

TILE_CELLS = 256
MIN_CEILING_M = 2.0

# A tile reads this far beyond its edges, to see what a surface there belongs to.
_MARGIN_M = 0.4
# Votes add up to no more than this either way, so that a few new views overrule many old ones.
_MAX_VOTES = 6
# Voxels are connected if the cubes of this size that they lie in touch.
_LINK_M = 0.07
# A cluster that hangs in the air is noise if it has this few voxels.
_MAX_SPECK_VOXELS = 4
# Up to this size it is noise if keyframes saw through most of it.
_MAX_DOUBTED_VOXELS = 40
# A voxel is a surface's fringe if the one beside it was measured this much more often.
_MAX_FRINGE_SHARE = 0.35
_MAX_UPRIGHT_NORMAL_Z = 0.5
# Lower surfaces say little about walls, and higher ones are mostly lamps and ducts.
_UPRIGHT_HEIGHTS_M = (0.3, 2.3)
_CEILING_SAMPLE_M = 0.2


class Columns(NamedTuple):
    """The upright surfaces over each cell that has any, with one row for each cell."""

    points: Floats
    normals: Floats
    """Horizontal unit vectors that face the side which was seen."""
    voxel_counts: Floats
    bottoms_m: Floats
    tops_m: Floats
    """Both are heights above the floor."""
    ray_heights_m: Floats
    """The greatest height at which a ray passed over the cell."""


class FloorTile(NamedTuple):
    """`FloorMap` describes the grids."""

    surfaces: Ints
    is_ground: Mask
    is_open: Mask
    columns: Columns
    ceiling: Floats
    """The x, the y and the height above the floor of samples of what faces down from overhead."""


class PlacedScan(NamedTuple):
    """A keyframe's scan, with the height of the floor that the keyframe was taken over."""

    scan: FloorScan
    floor_z_m: float


def build_tile(
    corner: Ints, scans: Mapping[int, PlacedScan], keyframes: Keyframes, top_m: float
) -> FloorTile:
    """Build the tile whose first cell is `corner`, from the scans of the keyframes that see it."""
    grid = PlaneGrid(corner * CELL_M, CELL_M, (TILE_CELLS, TILE_CELLS))

    # Add up the scans, the oldest first.
    votes, ray_layers = np.zeros(grid.shape, np.int8), np.zeros(grid.shape, np.uint8)
    is_ground = np.zeros(grid.shape, bool)
    for keyframe_id in keyframes.in_time_order(scans):
        scan = scans[keyframe_id].scan
        own, theirs = _overlap(scan.corner - corner, scan.votes.shape)
        votes[own] = (votes[own] + scan.votes[theirs]).clip(-_MAX_VOTES, _MAX_VOTES)
        is_ground[own] |= scan.votes[theirs] < 0
        ray_layers[own] = np.maximum(ray_layers[own], scan.ray_layers[theirs])

    # Assemble the surfaces. Each is measured from its own keyframe's floor, which shares its drift.
    keyframe_ids = sorted(scans)
    floors_m = np.array([scans[keyframe_id].floor_z_m for keyframe_id in keyframe_ids])
    low = [*(grid.origin - _MARGIN_M), floors_m.min()]
    high = [*(grid.origin + grid.size_m + _MARGIN_M), floors_m.max() + top_m]
    voxels = surface_voxels(keyframes, np.array([low, high]), keyframe_ids)
    seen_by = np.searchsorted(keyframe_ids, voxels.last_keyframe_ids)
    cameras = np.array([keyframes.view(keyframe_id).pose.position for keyframe_id in keyframe_ids])
    heights_m = voxels.points[:, 2] - floors_m[seen_by]
    ranges_m = np.linalg.norm(voxels.points - cameras[seen_by], axis=1)
    is_raised = (heights_m > MAX_LOW_M) & ~may_be_floor(heights_m, voxels.normals, ranges_m)
    voxels, heights_m = voxels.subset(is_raised), heights_m[is_raised]
    rows, columns, is_kept = grid.cells_of(voxels.points)
    is_kept &= ~(_is_speck(voxels, heights_m) | _is_fringe(voxels))

    # Every surface above the floor is an obstacle, whether or not it has a name.
    surfaces = (votes > 0).astype(np.uint32)
    layers = (heights_m / LAYER_M).astype(np.uint32)
    is_low = is_kept & (layers < LAYERS)
    np.bitwise_or.at(surfaces, (rows[is_low], columns[is_low]), np.uint32(1) << layers[is_low])

    points = np.column_stack([voxels.points[:, :2], heights_m])[is_kept]
    normals = voxels.normals[is_kept]
    return FloorTile(
        surfaces,
        is_ground,
        ray_layers > 0,
        _columns(points, normals, grid, ray_layers),
        _ceiling(points, normals),
    )


def _overlap(offset: Ints, shape: tuple[int, ...]) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Return the slices of the tile and of a grid at this offset that cover the same cells."""
    starts = offset[::-1].clip(0, TILE_CELLS)
    ends = (offset[::-1] + shape).clip(starts, TILE_CELLS)
    own = tuple(map(slice, starts, ends))
    return own, tuple(map(slice, starts - offset[::-1], ends - offset[::-1]))


def _is_speck(voxels: SurfaceVoxels, heights_m: Floats) -> Mask:
    """Return the clusters that hang in the air, as a sensor makes at edges and from reflections."""
    stands = heights_m < MAX_LOW_M + 2 * voxels.voxel_m

    def refuted(among: Mask, max_size: float, noise_size: int) -> Mask:
        """Return the clusters that keyframes mostly saw through, or that are only noise."""
        clusters = _clusters(voxels.points[among])
        sizes = np.bincount(clusters)
        is_doubted = (np.bincount(clusters, stands[among]) == 0) & (sizes <= max_size)
        doubted = voxels.points[among][is_doubted[clusters]]
        misses = np.bincount(
            clusters[is_doubted[clusters]], voxels.miss_counts(doubted), len(sizes)
        )
        is_refuted = np.zeros_like(among)
        is_refuted[among] = (is_doubted & ((misses > sizes / 2) | (sizes <= noise_size)))[clusters]
        return is_refuted

    # What only single frames measured may be of any size, and may touch a real thing.
    is_speck = refuted(voxels.view_counts == 1, np.inf, 0)
    return is_speck | refuted(~is_speck, _MAX_DOUBTED_VOXELS, _MAX_SPECK_VOXELS)


def _is_fringe(voxels: SurfaceVoxels) -> Mask:
    """Return the voxels that noise puts beside a surface, and that would narrow every door."""
    if not len(voxels.points):
        return np.zeros(0, bool)
    cubes = np.rint(voxels.points / voxels.voxel_m).astype(int)
    x, y, z = (cubes - cubes.min(axis=0)).T
    counts = np.zeros((z.max() + 1, y.max() + 3, x.max() + 1), np.uint8)
    counts[z, y + 1, x] = voxels.view_counts.clip(max=255)
    # The layers lie one after the other in one image, with empty rows between them.
    most = cv2.dilate(counts.reshape(-1, counts.shape[2]), np.ones((3, 3))).reshape(counts.shape)
    return voxels.view_counts < _MAX_FRINGE_SHARE * most[z, y + 1, x]


def _clusters(points: Floats) -> Ints:
    """Give the same number to the points whose cubes touch, directly or through others."""
    if not len(points):
        return np.zeros(0, int)
    cubes = tuple(((points - points.min(axis=0)) / _LINK_M).astype(int).T)
    is_filled = np.zeros(np.max(cubes, axis=1) + 1, bool)
    is_filled[cubes] = True
    return scipy.ndimage.label(is_filled, np.ones((3, 3, 3)))[0][cubes]


def _columns(points: Floats, normals: Floats, grid: PlaneGrid, ray_layers: Ints) -> Columns:
    is_upright = np.abs(normals[:, 2]) < _MAX_UPRIGHT_NORMAL_Z
    is_upright &= points[:, 2].clip(*_UPRIGHT_HEIGHTS_M) == points[:, 2]
    points, normals = points[is_upright], normals[is_upright]
    rows, columns, _ = grid.cells_of(points)
    cells, groups = np.unique(rows * TILE_CELLS + columns, return_inverse=True)
    counts = np.bincount(groups).astype(float)
    sums = sums_by_group(groups, np.hstack([points[:, :2], normals[:, :2]]).T).T
    bottoms_m, tops_m = np.full(len(cells), np.inf), np.zeros(len(cells))
    np.minimum.at(bottoms_m, groups, points[:, 2])
    np.maximum.at(tops_m, groups, points[:, 2])
    return Columns(
        sums[:, :2] / counts[:, None],
        sums[:, 2:] / np.hypot(*sums[:, 2:].T).clip(1e-6)[:, None],
        counts,
        bottoms_m,
        tops_m,
        (ray_layers.ravel()[cells] - 1.0) * LAYER_M,
    )


def _ceiling(points: Floats, normals: Floats) -> Floats:
    """Return the highest downward face in each coarse cell, since lamps and ducts hang lower."""
    points = points[(normals[:, 2] < -MIN_NORMAL_Z) & (points[:, 2] > MIN_CEILING_M)]
    cells = np.floor(points[:, :2] / _CEILING_SAMPLE_M) @ (1, 1e8)
    _, groups = np.unique(cells, return_inverse=True)
    highest_m = np.zeros(len(points))
    np.maximum.at(highest_m, groups, points[:, 2])
    is_top = points[:, 2] > highest_m[groups] - LAYER_M
    return (sums_by_group(groups[is_top], points[is_top].T) / np.bincount(groups[is_top])).T
