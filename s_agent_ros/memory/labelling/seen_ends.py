"""Deciding at which faces of its box an object was seen to end.

Probes are placed just beyond each face, next to the surface's outermost points. The depth in their
direction shows the end of the object, or more of the same surface, or nothing at all: the probe may
be outside the image, behind another object, or in a hole of the depth image.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.bbox import contains
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import TrackedSighting

_BEST_SIGHTINGS_READ = 4
_MAX_POINTS = 600
_PROBES_PER_FACE = 12
# A change in depth is a clear step if it is at least this share of the way to the probe.
_MIN_STEP_SHARE = 0.3
# A ray that meets a face's plane more shallowly than this cannot tell a wall from an occluder.
_MIN_BLOCKED_RAY_SLOPE = 0.25
# An object is flat if its shortest side is under this share of the next.
_MAX_FLAT_RATIO = 0.3
# A face needs this share of its probes to show an end, as the object itself hides many of them.
_MIN_ENDED_SHARE = 0.3
# The probes that show an end must outnumber those that show more surface by this factor.
_MIN_ENDED_PER_CONTINUED = 2

# The six faces are the low and the high one of x, then of y, then of z.
_AXES = np.repeat(np.arange(3), 2 * _PROBES_PER_FACE)
_SIGNS = np.tile(np.repeat([-1, 1], _PROBES_PER_FACE), 3)
_PROBES = np.arange(len(_AXES))


class _Readings(NamedTuple):
    """What the depth shows in each probe's direction. NaN stands for no depth."""

    rim_behind_m: Floats
    """How far the measured surface is behind the point that the probe started from."""
    behind_m: Floats
    """How far the measured surface is behind the probe."""
    points: Floats
    """The measured points, in the fixed frame."""
    in_mask: Mask
    is_outside_bbox: Mask


def seen_ends(
    box: Box,
    points: Floats,
    sightings: Sequence[TrackedSighting],
    keyframes: Keyframes,
    *,
    trusts_bboxes: bool,
) -> Mask:
    """Return, as 3 axes x (low, high), the faces at which the surface `points` were seen to end.

    The wall runs on around a poster, and the desk around a mouse. With `trusts_bboxes`, such an
    object ends where its 2D boxes do.
    """
    sightings = _chosen_sightings(box, sightings, keyframes)
    depths = [keyframes.depth(sighting.keyframe_id) for sighting in sightings]
    range_m = np.linalg.norm([depth.pose.position for depth in depths] - box.center, axis=1).mean()
    step_m = float(depths[0].tolerance_m(range_m))
    rim, probes = _rim_and_probes(box, points, step_m)
    by_view = [_read(rim, probes, *pair) for pair in zip(sightings, depths, strict=True)]
    readings = _Readings(*map(np.array, zip(*by_view, strict=True)))
    votes = _votes(
        box, readings, step_m, trusts_bboxes=trusts_bboxes, is_estimated=depths[0].is_estimated
    )
    votes = votes.sum(axis=0).reshape(3, 2, -1)
    ended_share, continued_share = (votes > 0).mean(axis=2), (votes < 0).mean(axis=2)
    return ended_share >= np.maximum(_MIN_ENDED_SHARE, _MIN_ENDED_PER_CONTINUED * continued_share)


def _chosen_sightings(
    box: Box, sightings: Sequence[TrackedSighting], keyframes: Keyframes
) -> list[TrackedSighting]:
    """Return the first sightings, and for each end of the length the one aimed best at it.

    The best views of a long table all show its middle.
    """
    best, others = sightings[:_BEST_SIGHTINGS_READ], sightings[_BEST_SIGHTINGS_READ:]
    if not others:
        return list(best)
    poses = [keyframes.view(sighting.keyframe_id).pose for sighting in others]
    ends = box.center + np.outer([-0.5, 0.5], box.extent[0] * box.pose.rotation[:, 0])
    rays = ends[:, None] - [pose.position for pose in poses]
    ahead_m = (rays * [pose.rotation[:, 2] for pose in poses]).sum(axis=2)
    cosines = ahead_m / np.linalg.norm(rays, axis=2)
    return [*best, *(others[index] for index in set(cosines.argmax(axis=1)))]


def _rim_and_probes(box: Box, points: Floats, step_m: float) -> tuple[Floats, Floats]:
    """Return some of the surface's points at each face, and the same `step_m` beyond that face."""
    half = box.extent / 2
    local = box.pose.apply_inverse(points[:: len(points) // _MAX_POINTS + 1]).clip(-half, half)
    outward_m = np.stack([-local.T, local.T], axis=1).reshape(6, -1)
    is_rim = outward_m >= outward_m.max(axis=1, keepdims=True) - step_m / 2
    shares = (np.arange(_PROBES_PER_FACE) + 0.5) / _PROBES_PER_FACE
    rims = map(np.flatnonzero, is_rim)
    rim = local[np.concatenate([indices[(shares * len(indices)).astype(int)] for indices in rims])]
    probes = rim.copy()
    probes[_PROBES, _AXES] = _SIGNS * (half[_AXES] + step_m)
    return box.pose.apply(rim), box.pose.apply(probes)


def _read(rim: Floats, probes: Floats, sighting: TrackedSighting, depth: DepthView) -> _Readings:
    local = depth.pose.apply_inverse(np.vstack([rim, probes]))
    pixels, in_image = depth.intrinsics.project(local)
    cells = depth.cells_of(pixels, in_image)
    depth_m = np.where(in_image, depth.depth_m[cells], np.nan)
    behind_m, count = depth_m - local[:, 2], len(rim)
    return _Readings(
        rim_behind_m=behind_m[:count],
        behind_m=behind_m[count:],
        points=depth.pose.apply(local[count:] * (depth_m[count:] / local[count:, 2])[:, None]),
        in_mask=sighting.mask[cells][count:],
        is_outside_bbox=in_image[count:] & ~contains(np.array(sighting.bbox), pixels[count:]),
    )


def _votes(
    box: Box, readings: _Readings, step_m: float, *, trusts_bboxes: bool, is_estimated: bool
) -> Ints:
    """Return, by view and probe, 1 if the object ends, -1 if it runs on, and otherwise 0."""
    local = box.pose.apply_inverse(readings.points.reshape(-1, 3)).reshape(readings.points.shape)
    beyond_face_m = _SIGNS * local[:, _PROBES, _AXES] - box.extent[_AXES] / 2
    is_outside = np.abs(local) > box.extent / 2
    is_outside[:, _PROBES, _AXES] = False

    is_free = readings.behind_m > step_m
    # A wall behind the object, or a table under it, lies in the plane of the face and beside it.
    is_blocked = is_outside.any(axis=2) & ~readings.in_mask & (beyond_face_m > -step_m / 2)
    is_blocked &= step_m - beyond_face_m > _MIN_BLOCKED_RAY_SLOPE * np.abs(readings.behind_m)
    has_surface = (np.abs(readings.behind_m) <= step_m) & (beyond_face_m >= step_m / 2)
    # An error in the pose is the same at the rim and at the probe, so their difference is exact.
    is_level = np.abs(readings.behind_m - readings.rim_behind_m) < _MIN_STEP_SHARE * step_m
    runs_on = has_surface & (readings.in_mask | is_level)
    # The plane that an object lies on runs on around it, so there the 2D box must show the end.
    shortest_m, middle_m, _ = np.sort(box.extent)
    is_flat = shortest_m < _MAX_FLAT_RATIO * middle_m
    is_low = local[..., 2] < (step_m - box.extent[2]) / 2
    # The same holds for estimated depth, which smears a surface past its edge.
    is_support = trusts_bboxes & (is_flat | is_low | is_estimated)
    outside_share = readings.is_outside_bbox.reshape(len(local), 6, -1).mean(axis=2)
    runs_on &= ~(is_support & (outside_share >= _MIN_ENDED_SHARE).repeat(_PROBES_PER_FACE, axis=1))
    is_step = has_surface & (np.abs(readings.rim_behind_m) <= step_m)
    return np.where(runs_on, -1, is_free | is_blocked | is_step)
