"""Relations between boxes. Each gives a margin in metres, positive where it holds."""

import numpy as np
import shapely

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.snapshot import SceneObject

TOUCHING_M, NEXT_TO_M, NEAR_M = 0.05, 0.5, 1.0
FACING_DEG, AWAY_DEG = 50.0, 110.0
"""Off a thing's front: within the first it faces a target, and past the second, away."""
RESTING_M = 0.08
"""How far a thing's underside may be from the surface that it rests on."""
_OVERHANG_M = 0.15
_THIN_M = 0.01
_LEG_SHARE, _TALL_M = 0.2, 1.3


def on(box: Box, support: Box, *, only_on_top: bool, slack_m: float) -> float:
    """A seat's box takes in its backrest, and a shelf's every board, so on may be within."""
    reach_m = RESTING_M + slack_m
    height_m = support.top_m - support.bottom_m
    lowest_m = support.top_m - reach_m
    if not only_on_top and box.volume_m3 < support.volume_m3:
        # There is room under a seat, but a tall piece has its lowest shelf at the floor.
        legs_m = _LEG_SHARE * height_m if height_m < _TALL_M else _THIN_M
        lowest_m = min(lowest_m, support.bottom_m + legs_m)
    return min(
        _inset_m(box.center, support) + slack_m,
        box.bottom_m - lowest_m,
        support.top_m + reach_m - box.bottom_m,
        # Two flat things side by side are not on each other.
        1.0
        if box.center[2] > support.center[2] or box.bottom_m > support.bottom_m + _THIN_M
        else -1.0,
    )


def under(box: Box, cover: Box) -> float:
    """Beneath it, or between its legs."""
    if box.top_m > cover.bottom_m + RESTING_M:
        return min(
            _inset_m(box.center, cover),
            cover.top_m - box.top_m,
            cover.bottom_m + 2 * RESTING_M - box.bottom_m,
        )
    reach_m = _OVERHANG_M - box.footprint.distance(cover.footprint)
    is_lower = box.center[2] < cover.center[2] and box.top_m < cover.top_m
    return min(reach_m, _overlap_across_m(box, cover)) if is_lower else -1.0


def inside(box: Box, container: Box) -> float:
    return float(np.min(container.extent / 2 - np.abs(container.pose.inverse().apply(box.center))))


def between(box: Box, first: Box, second: Box) -> float:
    """In the corridor that joins their footprints, and neither over nor under it."""
    span = (second.center - first.center)[:2]
    if not (length_m := float(np.linalg.norm(span))):
        return -1.0
    along_m = float((box.center - first.center)[:2] @ span) / length_m
    corridor = shapely.convex_hull(first.footprint | second.footprint)
    half_width_m = float(np.ptp(box.corners[:, :2] @ (-span[1], span[0]))) / length_m / 2
    point = shapely.Point(box.center[:2])
    return min(
        along_m,
        length_m - along_m,
        _OVERHANG_M + half_width_m / 2 - corridor.distance(point),
        # What lies on one of the two is not between them.
        -1.0 if any(_inset_m(box.center, end) > 0 for end in (first, second)) else 1.0,
        max(first.top_m, second.top_m) + NEXT_TO_M - box.bottom_m,
        # Nor is the table that both stand on.
        1.0 if box.top_m > min(first.bottom_m, second.bottom_m) + _THIN_M else -1.0,
    )


def ahead_m(box: Box, viewer: Box, direction: Floats) -> float:
    """How far into the strip that `viewer` looks along `box` reaches, if it is ahead at all."""
    across = np.array([-direction[1], direction[0], 0])
    offsets_m = (box.corners - viewer.center) @ across
    half_width_m = max(float(np.ptp(viewer.corners @ across)) / 4, _OVERHANG_M)
    return min(
        half_width_m - max(float(offsets_m.min()), -float(offsets_m.max())),
        float((box.center - viewer.center) @ direction - np.ptp(viewer.corners @ direction) / 2),
    )


def turn_to_face_deg(item: SceneObject, direction: Floats, target: SceneObject) -> float:
    """Toward its centre or its nearest point: a chair at a long table's end faces the table."""
    frame = Observer.heading(item.box.center, direction)
    nearest, _ = target.box.closest_points(item.box.center_point)
    turn_deg = abs(frame.azimuth_deg(target.box.center))
    if np.linalg.norm((nearest - item.box.center)[:2]) < TOUCHING_M or turn_deg > 90:
        return turn_deg
    return min(turn_deg, abs(frame.azimuth_deg(nearest)))


def _inset_m(point: Floats, box: Box) -> float:
    """How far inside the footprint the point is; negative outside."""
    spot, footprint = shapely.Point(point[:2]), box.footprint
    return (
        footprint.boundary.distance(spot) if footprint.contains(spot) else -footprint.distance(spot)
    )


def _overlap_across_m(box: Box, other: Box) -> float:
    """A picture over a sofa is off its footprint, but one's centre lies near the other's."""
    return 3 * _OVERHANG_M + max(_inset_m(box.center, other), _inset_m(other.center, box))
