"""What one depth image says of a place where something was: only depth behind it says 'gone'."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.depth_view import DepthView, Visibility, tolerance_m
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.history import PlaceState
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.perception.observation import View

MAX_RANGE_M = 4.5

_MAX_POINTS = 200
_MIN_IN_IMAGE = 0.6
_POSE_SLACK_M = 0.07
_FOOT_M = 0.03
"""What lies this near the bottom of a thing may be what it stands on."""
_MIN_EMPTY, _EMPTY_ODDS = 0.35, 1.5
_MIN_SEEN, _SEEN_ODDS = 0.25, 2.0
_NEARLY_ALL = 0.8
_BOX_SHARES = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 9)] * 3), axis=-1).reshape(-1, 3)
_MAX_SEEN_OF_BOX = 0.01


def sample_points(track: Track) -> Floats:
    """The points of its surface that tell whether it is there."""
    points = track.surface.points
    return points[:: len(points) // _MAX_POINTS + 1]


def is_in_view(probe: Floats, view: View | DepthView) -> bool:
    local = view.pose.apply_inverse(probe)
    if not local[:, 2].max() > 0 or local[:, 2].sum() > MAX_RANGE_M * len(probe):
        return False
    _, in_image = view.intrinsics.project(local)
    return bool(np.count_nonzero(in_image) / len(probe) >= _MIN_IN_IMAGE)


def place_state(probe: Floats, view: DepthView) -> PlaceState | None:
    """None where the view does not cover the place, or its evidence is mixed."""
    # Estimated depth runs smoothly over a plain or thin thing, as if it were not there.
    if view.is_estimated or not is_in_view(probe, view):
        return None
    foot_m = float(np.percentile(probe[:, 2], 2)) + _FOOT_M
    points = probe[probe[:, 2] > foot_m]
    # A thing as flat as a sheet of paper cannot be told from the table under it.
    if len(points) < len(probe) / 4:
        return None
    sight = view.visibility(points)
    seen, empty = sight.seen.mean(), _plainly_empty(points, foot_m, sight, view).mean()
    if empty >= _MIN_EMPTY and empty >= _EMPTY_ODDS * seen:
        return "empty"
    if seen >= _MIN_SEEN and seen >= _SEEN_ODDS * sight.seen_through.mean():
        return "seen"
    if sight.hidden.mean() >= _NEARLY_ALL * sight.in_image.mean():
        return "hidden"
    has_no_depth = sight.in_image & np.isnan(view.depth_m[sight.cells])
    return "no_depth" if has_no_depth.mean() >= _NEARLY_ALL * sight.in_image.mean() else None


def box_place_state(box: Box, view: DepthView) -> PlaceState | None:
    """For a thing whose surface is unknown. A box is mostly air, so all of it must be empty."""
    foot_m = box.bottom_m + _FOOT_M + _POSE_SLACK_M
    points = box.pose.apply(_BOX_SHARES * box.extent)
    points = points[points[:, 2] > foot_m]
    if view.is_estimated or not len(points) or not is_in_view(points, view):
        return None
    sight = view.visibility(points)
    if sight.seen.mean() > _MAX_SEEN_OF_BOX:
        return "seen"
    return "empty" if _plainly_empty(points, foot_m, sight, view).mean() > _NEARLY_ALL else None


def place_states(
    keyframe_ids: Iterable[int], probe: Floats, keyframes: Keyframes
) -> Iterator[tuple[int, PlaceState]]:
    """Reads the depth of only those that cover the place."""
    center = Pose(probe.mean(axis=0))
    for keyframe_id in keyframe_ids:
        view = keyframes.view(keyframe_id)
        is_covered = view.pose.distance_m(center) < 2 * MAX_RANGE_M and is_in_view(probe, view)
        if is_covered and (sight := place_state(probe, keyframes.depth(keyframe_id))):
            yield keyframe_id, sight


def _plainly_empty(points: Floats, foot_m: float, sight: Visibility, view: DepthView) -> Mask:
    """Seen through, with nothing just beside either: the pose may be a little off."""
    if not sight.seen_through.any():
        return sight.seen_through
    ranges_m = view.pose.inverse().apply(points)[:, 2]
    cells_per_m = view.grid.fx / float(np.median(ranges_m[sight.in_image]))
    window = np.ones((2 * int(np.ceil(_POSE_SLACK_M * cells_per_m)) + 1,) * 2)
    standing_m = np.where(view.heights_m() > foot_m, view.depth_m, np.inf).astype(np.float32)
    nearest_m = cv2.erode(standing_m, window)[sight.cells]
    return sight.seen_through & (nearest_m - ranges_m >= tolerance_m(ranges_m))
