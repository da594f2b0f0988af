"""Relations between boxes. Each returns a margin in metres, positive if the relation holds."""

import numpy as np
import shapely

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.objects import SceneObject

# These are the largest gaps at which "touching", "next to" and "near" hold.
TOUCHING_M = 0.05
NEXT_TO_M = 0.5
NEAR_M = 1.0
FACING_DEG = 50.0
"""An object faces a target that is within this angle of its front."""
AWAY_DEG = 110.0
"""An object faces away from a target that is more than this angle from its front."""
RESTING_M = 0.08
"""How far an object's underside may be from the surface that it rests on."""
# The horizontal tolerance of "under", "between" and "ahead".
_OVERHANG_M = 0.15
# Heights that differ by less than this count as equal.
_THIN_M = 0.01
# The bottom share of a support's height is taken to be legs, unless the support is tall.
_LEG_SHARE = 0.2
_TALL_M = 1.3
# However rough a support's box is, it carries nothing beyond this share of its width.
_MAX_OVERHANG_SHARE = 0.2
# A box is an upright sheet if its thickness is under this share of its height.
_SHEET_THICKNESS_SHARE = 0.15
# To stand on a foot or to lean, a sheet needs this share of its height as room behind its middle.
_SHEET_ROOM_SHARE = 0.1


def on(box: Box, support: Box, *, only_on_top: bool, slack_m: float) -> float:
    """Return the margin by which `box` rests on `support`.

    A seat's box includes its backrest, and a shelf's box includes every board. So, unless
    `only_on_top` is set, a box may be on its support while it is inside the support's box.

    `slack_m` allows for the boxes' errors, within limits. A very rough box makes the verdict less
    certain, but does not put the object on what is merely near it.
    """
    reach_m = RESTING_M + min(slack_m, RESTING_M)
    overhang_m = min(slack_m, _MAX_OVERHANG_SHARE * support.extent[support.axes_by_role[1]])
    height_m = support.top_m - support.bottom_m
    lowest_m = support.top_m - reach_m
    if not only_on_top and box.volume_m3 < support.volume_m3:
        # There is room under a seat, but tall furniture has its lowest shelf at the floor.
        legs_m = _LEG_SHARE * height_m if height_m < _TALL_M else _THIN_M
        lowest_m = min(lowest_m, support.bottom_m + legs_m)
    # Two flat objects side by side are not on each other.
    is_higher = box.center[2] > support.center[2] or box.bottom_m > support.bottom_m + _THIN_M
    return min(
        _inset_m(box.center, support) - _least_inset_m(box, overhang_m),
        box.bottom_m - lowest_m,
        support.top_m + reach_m - box.bottom_m,
        1.0 if is_higher else -1.0,
    )


def under(box: Box, cover: Box) -> float:
    """Return the margin by which `box` is beneath `cover`, or between its legs."""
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
    """Return the margin by which the centre of `box` is inside `container`."""
    return float(np.min(container.extent / 2 - np.abs(container.pose.inverse().apply(box.center))))


def between(box: Box, first: Box, second: Box) -> float:
    """Return the margin by which `box` is in the corridor that joins the other two boxes."""
    span = (second.center - first.center)[:2]
    length_m = float(np.linalg.norm(span))
    if not length_m:
        return -1.0
    along_m = float((box.center - first.center)[:2] @ span) / length_m
    corridor = shapely.convex_hull(first.footprint | second.footprint)
    half_width_m = float(np.ptp(box.corners[:, :2] @ (-span[1], span[0]))) / length_m / 2
    point = shapely.Point(box.center[:2])
    return min(
        along_m,
        length_m - along_m,
        _OVERHANG_M + half_width_m / 2 - corridor.distance(point),
        # An object that lies on one of the two is not between them.
        -1.0 if any(_inset_m(box.center, end) > 0 for end in (first, second)) else 1.0,
        max(first.top_m, second.top_m) + NEXT_TO_M - box.bottom_m,
        # A table that both stand on is not between them either.
        1.0 if box.top_m > min(first.bottom_m, second.bottom_m) + _THIN_M else -1.0,
    )


def ahead_m(box: Box, viewer: Box, direction: Floats) -> float:
    """Return the margin by which `box` is in the strip ahead of `viewer` along `direction`."""
    across = np.array([-direction[1], direction[0], 0])
    offsets_m = (box.corners - viewer.center) @ across
    half_width_m = max(float(np.ptp(viewer.corners @ across)) / 4, _OVERHANG_M)
    return min(
        half_width_m - max(float(offsets_m.min()), -float(offsets_m.max())),
        float((box.center - viewer.center) @ direction - np.ptp(viewer.corners @ direction) / 2),
    )


def turn_to_face_deg(item: SceneObject, direction: Floats, target: SceneObject) -> float:
    """Return the angle from `direction` to the target's centre or nearest point, if smaller.

    The nearest point counts so that a chair near the end of a long table faces the table.
    """
    frame = Observer.heading(item.box.center, direction)
    nearest, _ = target.box.closest_points(item.box.center_point)
    turn_deg = abs(frame.azimuth_deg(target.box.center))
    if np.linalg.norm((nearest - item.box.center)[:2]) < TOUCHING_M or turn_deg > 90:
        return turn_deg
    return min(turn_deg, abs(frame.azimuth_deg(nearest)))


def _least_inset_m(box: Box, overhang_m: float) -> float:
    """Return how far inside its support's footprint the box's centre must be.

    An upright sheet at the very edge could not stand there: it hangs on the wall behind.
    """
    if not is_upright_sheet(box):
        return -overhang_m
    height_m, thickness_m = box.extent[list(box.axes_by_role[:2])]
    return float(_SHEET_ROOM_SHARE * height_m - thickness_m / 2)


def is_upright_sheet(box: Box) -> bool:
    """Return whether the box is shaped like a door or a picture."""
    height_m, thickness_m = box.extent[list(box.axes_by_role[:2])]
    return bool(thickness_m < _SHEET_THICKNESS_SHARE * height_m)


def _inset_m(point: Floats, box: Box) -> float:
    """Return how far inside the box's footprint the point is. It is negative outside."""
    spot, footprint = shapely.Point(point[:2]), box.footprint
    return (
        footprint.boundary.distance(spot) if footprint.contains(spot) else -footprint.distance(spot)
    )


def _overlap_across_m(box: Box, other: Box) -> float:
    """Return the margin by which either box's centre is near the other's footprint.

    The footprints need not overlap, since a picture over a sofa hangs behind the sofa.
    """
    return 3 * _OVERHANG_M + max(_inset_m(box.center, other), _inset_m(other.center, box))
