"""Finding which way is up, and where the floor is, in poses that came from images alone."""

from collections.abc import Sequence

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.planes.surfaces import Surfaces, depth_grid
from s_agent_ros.sensors.frame import Frame

_GRID_LONG_SIDE = 80
_CANDIDATES, _NORMALS_USED = 400, 20_000
_LEVEL_COSINE = np.cos(np.radians(10))
_MAX_PITCH_COSINE = np.cos(np.radians(70))
_USUAL_ROLL_SINE = 0.25
_MIN_LEVEL_SHARE, _MIN_FLOOR_SHARE = 0.02, 0.15
_FLOOR_THICKNESS = 0.08
"""As a share of the camera's height above it."""
_REFINEMENTS = 5


def coarse_view(frame: Frame) -> DepthView:
    """Coarse enough for triangulated depth to give steady normals."""
    return DepthView(frame.pose, frame.intrinsics, depth_grid(frame, _GRID_LONG_SIDE))


def levelled(views: Sequence[DepthView]) -> Pose:
    """The views' frame in one with z up, whose origin is on the floor under the first view."""
    surfaces = [Surfaces.of_view(view) for view in views]
    points = np.vstack([it.points.reshape(-1, 3) for it in surfaces])
    normals = np.vstack([it.normals.reshape(-1, 3) for it in surfaces])
    usable = np.flatnonzero(np.isfinite(normals).all(axis=1))
    usable = usable[:: len(usable) // _NORMALS_USED + 1]
    points, normals = points[usable], normals[usable]
    up = _up(normals, np.array([view.pose.rotation for view in views]))
    eye_height = float(np.median([view.pose.position @ up for view in views]))
    is_level = (normals @ up > _LEVEL_COSINE) & (points @ up < eye_height)
    if is_level.sum() <= _MIN_LEVEL_SHARE * len(points):
        raise _no_floor()
    floor_height = eye_height - _deepest_layer(eye_height - points[is_level] @ up)

    first = views[0].pose
    ahead = np.cross(up, first.rotation[:, 0])
    ahead /= np.linalg.norm(ahead)
    origin = first.position + (floor_height - first.position @ up) * up
    return Pose(origin, np.column_stack([ahead, np.cross(up, ahead), up])).inverse()


def _up(normals: Floats, rotations: Floats) -> Floats:
    """The commonest normal among those that leave the camera upright, and its horizon level."""
    held_up = -rotations[:, :, 1].mean(axis=0)
    held_up /= np.linalg.norm(held_up)
    candidates = normals[normals @ held_up > _MAX_PITCH_COSINE]
    if not len(candidates):
        raise _no_floor()
    candidates = candidates[:: len(candidates) // _CANDIDATES + 1]
    support = (candidates @ normals.T > _LEVEL_COSINE).sum(axis=1)
    rolls = np.median(np.abs(candidates @ rotations[:, :, 0].T), axis=1) / _USUAL_ROLL_SINE
    # To a camera that looks well down, a wall too seems to face up.
    up = candidates[np.argmax(support * (candidates @ held_up) ** 4 / (1 + rolls**4))]
    for _ in range(_REFINEMENTS):
        up = normals[normals @ up > _LEVEL_COSINE].mean(axis=0)
        up /= np.linalg.norm(up)
    return up


def _deepest_layer(drops: Floats) -> float:
    drops = np.sort(drops)
    ends = np.searchsorted(drops, drops * (1 + _FLOOR_THICKNESS))
    counts = ends - np.arange(len(drops))
    deepest = drops[counts >= _MIN_FLOOR_SHARE * counts.max()][-1]
    start = np.argmax(counts * (drops > deepest * (1 - 2 * _FLOOR_THICKNESS)))
    return float(np.median(drops[start : ends[start]]))


def _no_floor() -> InputError:
    return InputError(
        "No floor or other level surface is in view, so it is not known which way is up. "
        "Hold the camera upright, and take in the floor."
    )
