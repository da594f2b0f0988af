"""A track's box, facing and completeness, from its points and the views that saw it."""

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
_NEAR_FLOOR_M, _HOVER_SHARE = 0.12, 0.5
_VIEWS_COMPARED = 8
_MIN_DETECTION_COVERED, _MIN_OUTLINE_DETECTED = 0.65, 0.45
_SHEET_RATIO = 0.3
_TOP_THICKNESS_M, _MIN_TOP_SHARE = 0.08, 0.45
_PARTIAL_PENALTY, _UNSEEN_DEPTH_M = 3, 0.25
_BACKREST_SHARE = 0.2
_MIN_BACKREST_OFFSET = 0.15
_PANEL_RATIO = 0.5
_LID_SHARE, _MIN_LID_POINTS = 0.6, 10
_LID_LEANS = 0.07, 0.8
"""As sines. An upright lid does not tell its front, and a level one is shut."""
_MIN_OUTLINES, _OUTLINE_ERROR = 3, 0.1
_BASE_UNCERTAINTY_M, _UNCERTAINTY_PER_M = 0.02, 0.015
_ESTIMATE_PENALTY = 2.5


@dataclass(frozen=True)
class Shape:
    box: Box
    facing: Vector3 | None
    is_whole: bool
    uncertainty_m: float


def shape_of(track: Track, thing: ObjectClass, keyframes: Keyframes) -> Shape:
    views = [keyframes.view(keyframe_id) for keyframe_id in sorted(track.keyframe_ids)]
    viewpoints = np.array([view.pose.position for view in views])
    fitted = _tabletop(track.surface.points) if thing.flat_top else None
    fitted = fitted or track.surface.box
    box = Box(fitted.pose, fitted.extent.clip(_MIN_SIDE_M))
    if not (thing.flat_top or track.edits.is_merged):
        box = _as_tall_as_detected(box, track, keyframes)
    box = _down_to_floor(box, thing, views)

    toward_viewers = _toward_viewers(box, viewpoints)
    facing = toward_viewers if thing.front == "panel" else None
    if thing.front == "seat":
        facing = _away_from_backrest(box, track.surface.points)
    if thing.front == "lid":
        points = track.surface.points
        facing = _away_from_lean(box, points) or _away_from_backrest(box, points)
    is_only_a_facade = bool(toward_viewers) and thing.front in (None, "seat") and _is_sheet(box)
    is_undersized = thing.size_m is not None and box.extent.max() < thing.size_m[0]
    is_whole = not (is_only_a_facade or is_undersized or _hovers(box, views)) and any(
        _fills_its_detection(box, sighting, keyframes.view(sighting.keyframe_id))
        for sighting in track.best_sightings()[:_VIEWS_COMPARED]
    )
    range_m = float(np.median(np.linalg.norm(viewpoints - box.center, axis=1)))
    uncertainty_m = _BASE_UNCERTAINTY_M + _UNCERTAINTY_PER_M * range_m
    is_estimated = track.depth_source != "sensor"
    uncertainty_m *= math.hypot(
        1 if is_whole else _PARTIAL_PENALTY, _ESTIMATE_PENALTY * is_estimated
    )
    return Shape(box, facing, is_whole, max(uncertainty_m, _UNSEEN_DEPTH_M * is_only_a_facade))


def _fills_its_detection(box: Box, sighting: TrackedSighting, view: View) -> bool:
    """False for a view of a part, and for a thing of which only a part gave depth."""
    corners = view.pose.inverse().apply(box.corners)
    if sighting.is_cut_off or corners[:, 2].min() <= 0:
        return False
    pixels, _ = view.intrinsics.project(corners)
    outline = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)])
    shared = bbox_intersection(outline, sighting.bbox).item()
    return bool(
        shared > _MIN_DETECTION_COVERED * bbox_area(sighting.bbox)
        and shared > _MIN_OUTLINE_DETECTED * bbox_area(outline)
    )


def _is_sheet(box: Box) -> bool:
    return bool(box.extent[1] < _SHEET_RATIO * min(box.extent[0], box.extent[2]))


def _tabletop(points: Floats) -> Box | None:
    """The box of the fullest level layer, which leaves out what lies on it or is tucked under."""
    heights_m = np.sort(points[:, 2])
    counts = np.searchsorted(heights_m, heights_m + _TOP_THICKNESS_M) - np.arange(len(heights_m))
    start = int(counts.argmax())
    if counts[start] < _MIN_TOP_SHARE * len(points):
        return None
    top_m = float(np.median(heights_m[start : start + counts[start]]))
    layer = points[np.abs(points[:, 2] - top_m) <= _TOP_THICKNESS_M / 2]
    # Flattened, or noise would add to the height.
    return upright_box(layer * (1, 1, 0) + (0, 0, top_m))


def _as_tall_as_detected(box: Box, track: Track, keyframes: Keyframes) -> Box:
    """A lamp's stem gives no depth, but the detector's boxes show where it ends."""
    whole = [it for it in track.best_sightings()[:_VIEWS_COMPARED] if not it.is_cut_off]
    if len(whole) < _MIN_OUTLINES:
        return box
    spans_m = [_heights_m(box, it, keyframes.view(it.keyframe_id)) for it in whole]
    measured_m = np.array([box.bottom_m, box.top_m])
    beyond_m = (np.median(spans_m, axis=0) - measured_m) * (-1, 1)
    bottom_m, top_m = measured_m + (-1, 1) * np.where(
        beyond_m > _OUTLINE_ERROR * box.extent.max(), beyond_m, 0
    )
    center = np.array([*box.center[:2], (bottom_m + top_m) / 2])
    return Box(Pose(center, box.pose.rotation), np.array([*box.extent[:2], top_m - bottom_m]))


def _heights_m(box: Box, sighting: TrackedSighting, view: View) -> tuple[float, float]:
    """The highest bottom and the lowest top that its outline allows over the box's footprint."""
    left, top, right, bottom = sighting.bbox
    columns, rows = np.array([(left + right) / 2] * 2), np.array([bottom, top], float)
    rays = view.intrinsics.unproject(columns, rows, np.ones(2)) @ view.pose.rotation.T
    slopes = np.sort(rays[:, 2] / np.linalg.norm(rays[:, :2], axis=1).clip(1e-6))
    ranges_m = np.linalg.norm((box.corners - view.pose.position)[:, :2], axis=1)
    low_m, high_m = view.pose.position[2] + np.outer(slopes, ranges_m)
    return float(low_m.max()), float(high_m.min())


def _down_to_floor(box: Box, thing: ObjectClass, views: list[View]) -> Box:
    """Masks stop short of the floor, thin legs give almost no points, and outlines overshoot."""
    clearance_m = _clearance_m(box, views)
    is_near = abs(clearance_m) <= _NEAR_FLOOR_M and -clearance_m < box.extent[2] / 2
    if not (is_near or (clearance_m > 0 and (thing.stands or thing.flat_top))):
        return box
    growth = np.array([0, 0, clearance_m])
    return Box(Pose(box.center - growth / 2, box.pose.rotation), box.extent + growth)


def _hovers(box: Box, views: list[View]) -> bool:
    """A tall thing that ends a little above the floor may stand on a foot too thin for depth."""
    return bool(_NEAR_FLOOR_M < _clearance_m(box, views) < _HOVER_SHARE * box.extent[2])


def _clearance_m(box: Box, views: list[View]) -> float:
    """0 if the floor has not been seen."""
    floors_m = [view.floor_z_m for view in views if view.floor_z_m is not None]
    return box.bottom_m - float(np.median(floors_m)) if floors_m else 0


def _away_from_backrest(box: Box, points: Floats) -> Vector3 | None:
    local = box.pose.inverse().apply(points) / box.extent
    top = local[local[:, 2] > 0.5 - _BACKREST_SHARE, :2]
    if not len(top):
        return None
    offset = top.mean(axis=0)
    axis = int(np.argmax(np.abs(offset)))
    if abs(offset[axis]) < max(_MIN_BACKREST_OFFSET, 1.5 * abs(offset[1 - axis])):
        return None
    return vector3(-np.sign(offset[axis]) * box.pose.rotation[:, axis])


def _away_from_lean(box: Box, points: Floats) -> Vector3 | None:
    lid = points[points[:, 2] > box.top_m - _LID_SHARE * box.extent[2]]
    if len(lid) < _MIN_LID_POINTS:
        return None
    normal = np.linalg.eigh(np.cov(lid.T)).eigenvectors[:, 0]
    if not _LID_LEANS[0] < abs(normal[2]) < _LID_LEANS[1]:
        return None
    level = np.sign(normal[2]) * normal * (1, 1, 0)
    return vector3(level / np.linalg.norm(level))


def _toward_viewers(box: Box, viewpoints: Floats) -> Vector3 | None:
    normal = box.pose.rotation[:, 1]
    sides = np.sign((viewpoints - box.center) @ normal)
    if box.extent[1] > _PANEL_RATIO * box.extent[0] or abs(sides.mean()) < 0.5:
        return None
    return vector3(np.sign(sides.mean()) * normal)
