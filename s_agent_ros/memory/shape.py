"""A track's box, facing and completeness, from its points and the views that saw it."""

from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Vector3, vector3
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.memory.track import Track, TrackedSighting
from s_agent_ros.perception.observation import View
from s_agent_ros.perception.vocabulary import Thing

_MIN_SIDE_M = 0.01
_NEAR_FLOOR_M = 0.12
_WHOLE_IN_IMAGE = 0.97
_BACKREST_SHARE = 0.2
_MIN_BACKREST_OFFSET = 0.15
_PANEL_RATIO = 0.5
_BASE_UNCERTAINTY_M, _UNCERTAINTY_PER_M = 0.02, 0.015


@dataclass(frozen=True)
class Shape:
    box: Box
    facing: Vector3 | None
    is_whole: bool
    uncertainty_m: float


def shape_of(track: Track, thing: Thing, keyframes: Keyframes) -> Shape:
    views = [keyframes.view(keyframe_id) for keyframe_id in track.keyframe_ids]
    viewpoints = np.array([view.pose.position for view in views])
    fitted = track.surface.box
    box = _down_to_floor(Box(fitted.pose, fitted.extent.clip(_MIN_SIDE_M)), thing, views)
    is_whole = any(_holds_all(track, it, keyframes.view(it.keyframe_id)) for it in track.sightings)
    range_m = float(np.median(np.linalg.norm(viewpoints - box.center, axis=1)))
    uncertainty_m = (_BASE_UNCERTAINTY_M + _UNCERTAINTY_PER_M * range_m) * (1 if is_whole else 2)
    facing = None
    if thing.front == "seat":
        facing = _away_from_backrest(box, track.surface.points)
    elif thing.front == "panel":
        facing = _toward_viewers(box, viewpoints)
    return Shape(box, facing, is_whole, uncertainty_m)


def _holds_all(track: Track, sighting: TrackedSighting, view: View) -> bool:
    if sighting.is_cut_off:
        return False
    _, in_image = view.intrinsics.project(view.pose.inverse().apply(track.surface.points))
    return bool(in_image.mean() >= _WHOLE_IN_IMAGE)


def _down_to_floor(box: Box, thing: Thing, views: list[View]) -> Box:
    """Masks stop short of the floor, and thin legs give almost no points."""
    floors_m = [view.floor_z_m for view in views if view.floor_z_m is not None]
    if not floors_m:
        return box
    clearance_m = box.center[2] - box.extent[2] / 2 - float(np.median(floors_m))
    if clearance_m < 0 or (clearance_m > _NEAR_FLOOR_M and not thing.stands):
        return box
    growth = np.array([0, 0, clearance_m])
    return Box(Pose(box.center - growth / 2, box.pose.rotation), box.extent + growth)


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


def _toward_viewers(box: Box, viewpoints: Floats) -> Vector3 | None:
    normal = box.pose.rotation[:, 1]
    sides = np.sign((viewpoints - box.center) @ normal)
    if box.extent[1] > _PANEL_RATIO * box.extent[0] or abs(sides.mean()) < 0.5:
        return None
    return vector3(np.sign(sides.mean()) * normal)
