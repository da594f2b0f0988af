"""Fusing a keyframe's depth, and that of the frames before it, into a piece of the surface map."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.geometry.voxels import sums_by_group, unit_columns, voxel_keys
from s_agent_ros.perception.pieces.piece import (
    EMPTY_GRID_LONG_SIDE_CELLS,
    MAX_DEPTH_M,
    VOXEL_M,
    SurfacePiece,
)
from s_agent_ros.perception.planes.surfaces import downsampled

# At 5 m, the cells of this grid are about one voxel apart.
FUSED_GRID_LONG_SIDE_CELLS = 160

# Slopes are measured over this many cells to each side, to be steadier than the depth's noise.
_SLOPE_CELLS = 2
# An edge runs through a cell if its slopes to the two sides differ by this share of its depth.
_EDGE_SHARE = 0.04
# Space is empty only up to the nearest surface within this share of the image's long side, so
# that a small error in a pose does not erase a thin thing.
_EMPTY_MARGIN_SHARE = 0.018
# A cell of the empty grid says nothing if more than this share of it has no depth.
_MAX_HOLE_SHARE = 0.25
# People move between frames, so their outline is widened by this share of the image's long side.
_PERSON_MARGIN_SHARE = 0.05
# A frame is fused only if the keyframe agrees with this share of its upright surfaces.
_MIN_AGREEING_SHARE = 0.7
_MAX_UPRIGHT_NORMAL_Z = 0.7


def fuse_piece(
    keyframe: DepthView,
    earlier: Sequence[DepthView] = (),
    people: Mask | None = None,
    empty_depth_m: Floats | None = None,
) -> SurfacePiece:
    """Fuse the keyframe with earlier frames, whose poses are in the same frame as its own.

    `people` marks the cells that were cut out of the keyframe's depth. `empty_depth_m` is that
    depth with the cells filled in whose rays are known to be empty although they hit no surface.
    """
    # Measure from a voxel centre beside the camera, so that 32-bit floats are exact enough.
    to_lattice = Pose(-np.rint(keyframe.pose.position / VOXEL_M) * VOXEL_M)
    keyframe = replace(keyframe, pose=to_lattice @ keyframe.pose)
    earlier = [replace(view, pose=to_lattice @ view.pose) for view in earlier]
    empty = _empty_space(
        keyframe if empty_depth_m is None else replace(keyframe, depth_m=empty_depth_m)
    )

    # Reduce each frame to voxels. Leave out frames that were posed before a jump, or blocked.
    frames, witnesses = [_voxels(keyframe)], [empty]
    for view in earlier:
        voxels = _voxels(view)
        if _agrees(voxels, keyframe):
            frames.append(voxels)
            witnesses.append(_empty_space(view))

    # Merge the frames' voxels.
    merged = np.hstack(frames)
    _, groups = np.unique(voxel_keys(merged[:3], VOXEL_M), return_inverse=True)
    view_counts, sums = np.bincount(groups), sums_by_group(groups, merged)
    points, normals = sums[:3] / view_counts, unit_columns(sums[3:])

    # The keyframe is free of people, but what only the other frames show may not be.
    is_kept = np.zeros(len(view_counts), bool)
    is_kept[groups[: frames[0].shape[1]]] = True
    is_kept[~is_kept] = _is_static(points[:, ~is_kept].T, keyframe, witnesses, people)
    return SurfacePiece(
        keyframe.pose.inverse(),
        points[:, is_kept],
        normals[:, is_kept],
        view_counts[is_kept],
        empty.depth_m,
    )


def _is_static(
    points: Floats, keyframe: DepthView, witnesses: list[DepthView], people: Mask | None
) -> Mask:
    """Return the points that the detector saw no person at, and that no frame saw through."""
    visibility = keyframe.visibility(points)
    is_static = visibility.in_image.copy()
    if people is not None and people.any():
        widened = cv2.dilate(people.astype(np.uint8), _window(people, _PERSON_MARGIN_SHARE))
        is_static &= widened[visibility.cells] == 0
    for witness in witnesses:
        is_static &= ~witness.visibility(points).seen_through
    return is_static


def _agrees(voxels: Floats, keyframe: DepthView) -> bool:
    # A level surface slides along itself when the pose jumps, so it proves nothing.
    upright = voxels[:3, np.abs(voxels[5]) < _MAX_UPRIGHT_NORMAL_Z]
    visibility = keyframe.visibility((upright if upright.size else voxels[:3]).T)
    compared = visibility.seen | visibility.seen_through | visibility.hidden
    return bool(visibility.seen.sum() >= _MIN_AGREEING_SHARE * compared.sum())


def _voxels(view: DepthView) -> Floats:
    """Return the mean point and normal in each voxel that the view measured, as 6 x N."""
    view = replace(view, depth_m=downsampled(view.depth_m, FUSED_GRID_LONG_SIDE_CELLS))
    grid, depth_m = view.grid, view.depth_m
    x, y = np.meshgrid(
        (np.arange(grid.width, dtype=np.float32) - np.float32(grid.cx)) / np.float32(grid.fx),
        (np.arange(grid.height, dtype=np.float32) - np.float32(grid.cy)) / np.float32(grid.fy),
    )
    is_valid = depth_m * np.sqrt(1 + x * x + y * y) < MAX_DEPTH_M - VOXEL_M

    # On a plane, the inverse of the depth is linear in x and y, and its terms are the normal.
    inverse = 1 / depth_m
    along_x, along_y = (
        _slopes(inverse.T).T[is_valid] * grid.fx,
        _slopes(inverse)[is_valid] * grid.fy,
    )
    x, y, z = x[is_valid], y[is_valid], depth_m[is_valid]
    normals = -unit_columns(np.array([along_x, along_y, 1 / z - x * along_x - y * along_y]))

    rotation = view.pose.rotation
    points = rotation @ np.array([x * z, y * z, z]) + view.pose.position[:, None]
    _, groups = np.unique(voxel_keys(points, VOXEL_M), return_inverse=True)
    sums = sums_by_group(groups, np.vstack([points, rotation @ normals]))
    return np.vstack([sums[:3] / np.bincount(groups), unit_columns(sums[3:])])


def _slopes(values: Floats) -> Floats:
    """Return the change from one row to the next. Beside an edge or a hole, use the other side."""
    padded = np.pad(values, ((_SLOPE_CELLS, _SLOPE_CELLS), (0, 0)), constant_values=np.nan)
    before, after = values - padded[: len(values)], padded[-len(values) :] - values
    gentler = np.where((np.abs(before) < np.abs(after)) | np.isnan(after), before, after)
    is_smooth = np.abs(before - after) < _EDGE_SHARE * values
    slopes = np.where(is_smooth, (before + after) / 2, gentler) / _SLOPE_CELLS
    return np.where(np.isnan(slopes), 0, slopes)


def _empty_space(view: DepthView) -> DepthView:
    """Return a coarse view whose depth is nowhere greater than this view's."""
    is_hole = np.isnan(view.depth_m)
    depth_m = np.fmin(view.depth_m, MAX_DEPTH_M).astype(np.float32)
    nearest_m = cv2.erode(depth_m, _window(is_hole, _EMPTY_MARGIN_SHARE))
    coarse_m = downsampled(np.asarray(nearest_m, np.float32), EMPTY_GRID_LONG_SIDE_CELLS)
    hole_shares = cv2.resize(
        is_hole.astype(np.float32), coarse_m.shape[::-1], interpolation=cv2.INTER_AREA
    )
    return replace(view, depth_m=np.where(hole_shares > _MAX_HOLE_SHARE, np.nan, coarse_m))


def _window(image: Mask, margin_share: float) -> Floats:
    side = 2 * round(margin_share * max(image.shape)) + 1
    return np.ones((side, side))
