"""Fitting a box to a track, and estimating which way the object faces and how complete it is."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask, Vector3, vector3
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.cloud import upright_box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.labelling.detected_height import unmeasured_heights_m
from s_agent_ros.memory.labelling.seen_ends import seen_ends
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.observation import View
from s_agent_ros.vocabulary.vocabulary import ObjectClass

_MIN_SIDE_M = 0.01
_NEAR_FLOOR_M = 0.12
_TABLETOP_THICKNESS_M = 0.08
_MIN_TABLETOP_SHARE_OF_POINTS = 0.45

# The box's height is compared with this many of the best sightings.
_MAX_SIGHTINGS_COMPARED = 6
# A box that covers less than this share of its 2D boxes holds only a part of the object.
_MIN_SHARE_OF_DETECTION_COVERED = 0.55
_MAX_DETECTIONS_COVERED = 3
# The footprint is whole only if this share of the object's height gave depth.
_MIN_MEASURED_SHARE_OF_HEIGHT = 0.5

# These find the direction that an object faces.
_MAX_SHEET_DEPTH_RATIO = 0.3
_MAX_PANEL_DEPTH_RATIO = 0.5
_BACKREST_SHARE_OF_HEIGHT = 0.2
_MIN_BACKREST_OFFSET_SHARE = 0.15
_LID_SHARE_OF_HEIGHT = 0.6
_MIN_LID_POINTS = 10
# An upright lid does not show which side is the front, and a level lid is shut.
_MIN_LID_LEAN_SINE = 0.07
_MAX_LID_LEAN_SINE = 0.8

# The uncertainty grows with range, with each side that was not seen whole, and for estimated depth.
_BASE_UNCERTAINTY_M = 0.02
_UNCERTAINTY_PER_M = 0.015
_MAX_PARTLY_SEEN_FACTOR = 3
_ESTIMATED_DEPTH_FACTOR = 2.5
_MIN_FACADE_UNCERTAINTY_M = 0.25
# A height that only the 2D boxes show may be off by this share.
_UNMEASURED_HEIGHT_ERROR_SHARE = 0.25


@dataclass(frozen=True)
class FittedBox:
    """An object's box, with the direction that the object faces and how reliable the box is."""

    box: Box
    facing: Vector3 | None
    is_whole: bool
    """False if only a part of the object was measured."""
    uncertainty_m: float
    lower_bound_sides: tuple[bool, bool, bool]
    whole_side_uncertainty_m: float


def fit_box(
    track: Track, object_class: ObjectClass, keyframes: Keyframes, *, is_rough: bool = False
) -> FittedBox:
    """Fit a box to the track's surface. A rough box costs less, and no side of it is whole."""
    views = [keyframes.view(keyframe_id) for keyframe_id in sorted(track.keyframe_ids)]
    viewpoints = np.array([view.pose.position for view in views])
    sightings = [] if is_rough else track.best_sightings()
    tabletop = _tabletop(track.surface.points) if object_class.flat_top else None
    points = track.surface.points if tabletop is None else tabletop
    measured = track.surface.box if tabletop is None else upright_box(tabletop)
    measured = Box(measured.pose, measured.extent.clip(_MIN_SIDE_M))

    # The 2D boxes add the heights that gave no depth, and the floor has the last word.
    added_m: Floats = np.zeros(2)
    if not (object_class.flat_top or track.edits.is_merged or track.history.is_segment):
        added_m = unmeasured_heights_m(measured, sightings[:_MAX_SIGHTINGS_COMPARED], keyframes)
    bottom_m, top_m = measured.bottom_m - added_m[0], measured.top_m + added_m[1]
    floor_m = _floor_m(views)
    is_on_floor = False
    if floor_m is not None and _reaches_floor(bottom_m - floor_m, top_m - floor_m, object_class):
        bottom_m, added_m[0], is_on_floor = floor_m, 0, True
    center = np.array([*measured.center[:2], (bottom_m + top_m) / 2])
    extent = np.array([*measured.extent[:2], top_m - bottom_m])
    box = Box(Pose(center, measured.pose.rotation), extent)

    toward_cameras = _normal_toward_cameras(box, viewpoints)
    facing = toward_cameras if object_class.front == "panel" else None
    if object_class.front == "seat":
        facing = _away_from_backrest(box, points)
    if object_class.front == "lid":
        facing = _away_from_lean(box, points) or _away_from_backrest(box, points)

    ends: Mask = np.zeros((3, 2), bool)
    if sightings and not _is_fragment(box, object_class, sightings, keyframes):
        # A segment's 2D boxes are its own projections, and a tabletop is itself the plane.
        trusts_bboxes = not (object_class.flat_top or track.history.is_segment)
        ends = seen_ends(measured, points, sightings, keyframes, trusts_bboxes=trusts_bboxes)
        ends[2] |= added_m > 0
        ends[2, 1] |= tabletop is not None
        if is_on_floor or _stands(object_class):
            ends[2, 0] = is_on_floor
    is_bound = ~(ends[:, 0] & ends[:, 1])
    # A backrest alone does not show how far the rest of a chair reaches.
    if tabletop is None and measured.extent[2] < _MIN_MEASURED_SHARE_OF_HEIGHT * box.extent[2]:
        is_bound[:2] = True
    # The depth of an object that showed only one face is unknown, but a panel has little to hide.
    is_one_face = bool(toward_cameras) and _is_sheet(box)
    is_panel = is_one_face and object_class.front == "panel"
    is_bound[1] |= is_one_face
    unseen_count = int(is_bound.sum()) - is_panel

    range_m = statistics.median(np.linalg.norm(viewpoints - box.center, axis=1).tolist())
    sensor_error_m = _BASE_UNCERTAINTY_M + _UNCERTAINTY_PER_M * range_m
    other_error_m = math.hypot(
        0 if track.depth_source == "sensor" else _ESTIMATED_DEPTH_FACTOR * sensor_error_m,
        _UNMEASURED_HEIGHT_ERROR_SHARE * added_m.max(),
    )
    factor = min(1 + unseen_count, _MAX_PARTLY_SEEN_FACTOR)
    uncertainty_m = math.hypot(factor * sensor_error_m, other_error_m)
    if is_one_face and not is_panel:
        uncertainty_m = max(uncertainty_m, _MIN_FACADE_UNCERTAINTY_M)
    return FittedBox(
        box,
        facing,
        is_whole=not unseen_count,
        uncertainty_m=uncertainty_m,
        lower_bound_sides=(bool(is_bound[0]), bool(is_bound[1]), bool(is_bound[2])),
        whole_side_uncertainty_m=math.hypot(sensor_error_m, other_error_m),
    )


def _is_fragment(
    box: Box, object_class: ObjectClass, sightings: Sequence[TrackedSighting], keyframes: Keyframes
) -> bool:
    """Return whether the box is too small for its class, or for most of its 2D boxes."""
    if object_class.size_m is not None and box.extent.max() < object_class.size_m[0]:
        return True
    corners, sightings = box.corners, sightings[:_MAX_DETECTIONS_COVERED]
    small_count = sum(
        _share_covered(corners, sighting, keyframes.view(sighting.keyframe_id))
        < _MIN_SHARE_OF_DETECTION_COVERED
        for sighting in sightings
    )
    return small_count > len(sightings) / 2


def _share_covered(corners: Floats, sighting: TrackedSighting, view: View) -> float:
    """Return the share of the sighting's 2D box that the projection of a 3D box covers."""
    local = view.pose.apply_inverse(corners)
    if local[:, 2].min() <= 0:
        return 1
    pixels, _ = view.intrinsics.project(local)
    low, high = np.reshape(sighting.bbox, (2, 2))
    shared = np.minimum(high, pixels.max(axis=0)) - np.maximum(low, pixels.min(axis=0))
    return float(np.prod(shared.clip(0) / (high - low).clip(1)))


def _is_sheet(box: Box) -> bool:
    """Return whether the box is flat and stands upright."""
    return bool(box.extent[1] < _MAX_SHEET_DEPTH_RATIO * min(box.extent[0], box.extent[2]))


def _tabletop(points: Floats) -> Floats | None:
    """Return the level layer with the most points, without what is on or under it."""
    heights_m = np.sort(points[:, 2])
    layer_ends = np.searchsorted(heights_m, heights_m + _TABLETOP_THICKNESS_M)
    counts = layer_ends - np.arange(len(heights_m))
    start = int(counts.argmax())
    if counts[start] < _MIN_TABLETOP_SHARE_OF_POINTS * len(points):
        return None
    top_m = float(np.median(heights_m[start : start + counts[start]]))
    layer = points[np.abs(points[:, 2] - top_m) <= _TABLETOP_THICKNESS_M / 2]
    # The layer is flattened, because noise would otherwise add to the table's height.
    return layer * (1, 1, 0) + (0, 0, top_m)


def _floor_m(views: list[View]) -> float | None:
    floors_m = [view.floor_z_m for view in views if view.floor_z_m is not None]
    return statistics.median(floors_m) if floors_m else None


def _reaches_floor(bottom_m: float, top_m: float, object_class: ObjectClass) -> bool:
    """Return whether a box with these heights above the floor should end at the floor.

    Masks stop short of the floor, thin legs give almost no points, and 2D boxes overshoot.
    """
    return top_m >= _MIN_SIDE_M and (_stands(object_class) or bottom_m <= _NEAR_FLOOR_M)


def _stands(object_class: ObjectClass) -> bool:
    return object_class.stands or object_class.flat_top


def _away_from_backrest(box: Box, points: Floats) -> Vector3 | None:
    local = box.pose.inverse().apply(points) / box.extent
    top = local[local[:, 2] > 0.5 - _BACKREST_SHARE_OF_HEIGHT, :2]
    if not len(top):
        return None
    offset = top.mean(axis=0)
    axis = int(np.argmax(np.abs(offset)))
    if abs(offset[axis]) < max(_MIN_BACKREST_OFFSET_SHARE, 1.5 * abs(offset[1 - axis])):
        return None
    return vector3(-np.sign(offset[axis]) * box.pose.rotation[:, axis])


def _away_from_lean(box: Box, points: Floats) -> Vector3 | None:
    lid = points[points[:, 2] > box.top_m - _LID_SHARE_OF_HEIGHT * box.extent[2]]
    if len(lid) < _MIN_LID_POINTS:
        return None
    normal = np.linalg.eigh(np.cov(lid.T)).eigenvectors[:, 0]
    if not _MIN_LID_LEAN_SINE < abs(normal[2]) < _MAX_LID_LEAN_SINE:
        return None
    level = np.sign(normal[2]) * normal * (1, 1, 0)
    return vector3(level / np.linalg.norm(level))


def _normal_toward_cameras(box: Box, viewpoints: Floats) -> Vector3 | None:
    """Return the normal of a thin box on the side from which it was mostly seen, if any."""
    normal = box.pose.rotation[:, 1]
    sides = np.sign((viewpoints - box.center) @ normal)
    if box.extent[1] > _MAX_PANEL_DEPTH_RATIO * box.extent[0] or abs(sides.mean()) < 0.5:
        return None
    return vector3(np.sign(sides.mean()) * normal)
