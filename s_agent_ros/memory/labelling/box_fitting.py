"""Fitting a box to a track, and estimating which way the object faces and how complete it is."""

import math
from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Vector3, vector3
from s_agent_ros.geometry.bbox import bbox_area, bbox_intersection
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.cloud import upright_box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.observation import View
from s_agent_ros.vocabulary.vocabulary import ObjectClass

_MIN_SIDE_M = 0.01
_NEAR_FLOOR_M = 0.12
_MAX_HOVER_SHARE_OF_HEIGHT = 0.5
_TABLETOP_THICKNESS_M = 0.08
_MIN_TABLETOP_SHARE_OF_POINTS = 0.45

# These compare the 3D box with the detector's 2D boxes.
_MAX_SIGHTINGS_COMPARED = 8
_MIN_SHARE_OF_DETECTION_COVERED = 0.65
_MIN_SHARE_OF_PROJECTION_DETECTED = 0.45
_MIN_SIGHTINGS_TO_EXTEND = 3
_MIN_EXTENSION_SHARE_OF_SIZE = 0.1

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

# The uncertainty grows with range, and for a partly seen object or estimated depth.
_BASE_UNCERTAINTY_M = 0.02
_UNCERTAINTY_PER_M = 0.015
_PARTLY_SEEN_FACTOR = 3
_ESTIMATED_DEPTH_FACTOR = 2.5
_MIN_FACADE_UNCERTAINTY_M = 0.25


@dataclass(frozen=True)
class FittedBox:
    """An object's box, with the direction that the object faces and how reliable the box is."""

    box: Box
    facing: Vector3 | None
    is_whole: bool
    """False if only a part of the object was measured."""
    uncertainty_m: float


def fit_box(track: Track, object_class: ObjectClass, keyframes: Keyframes) -> FittedBox:
    views = [keyframes.view(keyframe_id) for keyframe_id in sorted(track.keyframe_ids)]
    viewpoints = np.array([view.pose.position for view in views])
    points = track.surface.points
    tabletop = _tabletop(points) if object_class.flat_top else None
    measured = tabletop or track.surface.box
    box = Box(measured.pose, measured.extent.clip(_MIN_SIDE_M))
    if not (object_class.flat_top or track.edits.is_merged):
        box = _extend_to_detected_height(box, track, keyframes)
    box = _extend_to_floor(box, object_class, views)

    toward_cameras = _normal_toward_cameras(box, viewpoints)
    facing = toward_cameras if object_class.front == "panel" else None
    if object_class.front == "seat":
        facing = _away_from_backrest(box, points)
    if object_class.front == "lid":
        facing = _away_from_lean(box, points) or _away_from_backrest(box, points)

    # A facade is the one face that was seen of an object that should have depth.
    is_facade = bool(toward_cameras) and object_class.front in (None, "seat") and _is_sheet(box)
    is_undersized = object_class.size_m is not None and box.extent.max() < object_class.size_m[0]
    is_whole = not (is_facade or is_undersized or _hovers(box, views)) and any(
        _fills_detection(box, sighting, keyframes.view(sighting.keyframe_id))
        for sighting in track.best_sightings()[:_MAX_SIGHTINGS_COMPARED]
    )

    range_m = float(np.median(np.linalg.norm(viewpoints - box.center, axis=1)))
    uncertainty_m = _BASE_UNCERTAINTY_M + _UNCERTAINTY_PER_M * range_m
    uncertainty_m *= math.hypot(
        1 if is_whole else _PARTLY_SEEN_FACTOR,
        0 if track.depth_source == "sensor" else _ESTIMATED_DEPTH_FACTOR,
    )
    if is_facade:
        uncertainty_m = max(uncertainty_m, _MIN_FACADE_UNCERTAINTY_M)
    return FittedBox(box, facing, is_whole, uncertainty_m)


def _fills_detection(box: Box, sighting: TrackedSighting, view: View) -> bool:
    """Return whether the box's projection matches the sighting's 2D box.

    It does not if the sighting shows only a part of the object, or if only a part gave depth.
    """
    corners = view.pose.inverse().apply(box.corners)
    if sighting.is_cut_off or corners[:, 2].min() <= 0:
        return False
    pixels, _ = view.intrinsics.project(corners)
    projection = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)])
    shared_area = bbox_intersection(projection, sighting.bbox).item()
    return bool(
        shared_area > _MIN_SHARE_OF_DETECTION_COVERED * bbox_area(sighting.bbox)
        and shared_area > _MIN_SHARE_OF_PROJECTION_DETECTED * bbox_area(projection)
    )


def _is_sheet(box: Box) -> bool:
    return bool(box.extent[1] < _MAX_SHEET_DEPTH_RATIO * min(box.extent[0], box.extent[2]))


def _tabletop(points: Floats) -> Box | None:
    """Return the box of the level layer with the most points, without what is on or under it."""
    heights_m = np.sort(points[:, 2])
    layer_ends = np.searchsorted(heights_m, heights_m + _TABLETOP_THICKNESS_M)
    counts = layer_ends - np.arange(len(heights_m))
    start = int(counts.argmax())
    if counts[start] < _MIN_TABLETOP_SHARE_OF_POINTS * len(points):
        return None
    top_m = float(np.median(heights_m[start : start + counts[start]]))
    layer = points[np.abs(points[:, 2] - top_m) <= _TABLETOP_THICKNESS_M / 2]
    # The layer is flattened, because noise would otherwise add to the table's height.
    return upright_box(layer * (1, 1, 0) + (0, 0, top_m))


def _extend_to_detected_height(box: Box, track: Track, keyframes: Keyframes) -> Box:
    """Extend the box up and down as far as the 2D boxes reach. A lamp's stem gives no depth."""
    best = track.best_sightings()[:_MAX_SIGHTINGS_COMPARED]
    uncut = [sighting for sighting in best if not sighting.is_cut_off]
    if len(uncut) < _MIN_SIGHTINGS_TO_EXTEND:
        return box
    spans_m = [
        _detected_span_m(box, sighting, keyframes.view(sighting.keyframe_id)) for sighting in uncut
    ]
    measured_m = np.array([box.bottom_m, box.top_m])
    beyond_m = (np.median(spans_m, axis=0) - measured_m) * (-1, 1)
    bottom_m, top_m = measured_m + (-1, 1) * np.where(
        beyond_m > _MIN_EXTENSION_SHARE_OF_SIZE * box.extent.max(), beyond_m, 0
    )
    center = np.array([*box.center[:2], (bottom_m + top_m) / 2])
    return Box(Pose(center, box.pose.rotation), np.array([*box.extent[:2], top_m - bottom_m]))


def _detected_span_m(box: Box, sighting: TrackedSighting, view: View) -> tuple[float, float]:
    """Return the highest bottom and lowest top that the 2D box allows over the box's footprint."""
    left, top, right, bottom = sighting.bbox
    columns, rows = np.array([(left + right) / 2] * 2), np.array([bottom, top], float)
    rays = view.intrinsics.unproject(columns, rows, np.ones(2)) @ view.pose.rotation.T
    slopes = np.sort(rays[:, 2] / np.linalg.norm(rays[:, :2], axis=1).clip(1e-6))
    ranges_m = np.linalg.norm((box.corners - view.pose.position)[:, :2], axis=1)
    low_m, high_m = view.pose.position[2] + np.outer(slopes, ranges_m)
    return float(low_m.max()), float(high_m.min())


def _extend_to_floor(box: Box, object_class: ObjectClass, views: list[View]) -> Box:
    """Move the box's bottom to the floor, if it is near the floor or its class stands there.

    Masks stop short of the floor, thin legs give almost no points, and 2D boxes overshoot.
    """
    clearance_m = _floor_clearance_m(box, views)
    is_near = abs(clearance_m) <= _NEAR_FLOOR_M and -clearance_m < box.extent[2] / 2
    if not (is_near or (clearance_m > 0 and (object_class.stands or object_class.flat_top))):
        return box
    growth = np.array([0, 0, clearance_m])
    return Box(Pose(box.center - growth / 2, box.pose.rotation), box.extent + growth)


def _hovers(box: Box, views: list[View]) -> bool:
    """Return whether a tall box ends a little above the floor, as if its foot gave no depth."""
    clearance_m = _floor_clearance_m(box, views)
    return bool(_NEAR_FLOOR_M < clearance_m < _MAX_HOVER_SHARE_OF_HEIGHT * box.extent[2])


def _floor_clearance_m(box: Box, views: list[View]) -> float:
    """Return the height of the box's bottom above the floor, or 0 if no floor has been seen."""
    floors_m = [view.floor_z_m for view in views if view.floor_z_m is not None]
    return box.bottom_m - float(np.median(floors_m)) if floors_m else 0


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
