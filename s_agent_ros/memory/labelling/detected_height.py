"""The height of the parts that the detector sees but depth does not, such as a lamp's stem."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import Box
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import TrackedSighting
from s_agent_ros.perception.observation import View

# One 2D box may be loose, so two must agree.
_MIN_SIGHTINGS = 2
# A 2D box may overshoot by this share of the object's longest side. An excess counts in full from
# twice that, and in part before, so that a small change in the 2D boxes never makes the box jump.
_OVERSHOOT_SHARE = 0.07
# An edge of a 2D box limits the height if its plane's unit normal has at least this z.
_MIN_EDGE_NORMAL_Z = 0.4
# A solid object gives depth at this share of a section's points, and stems or leaves at fewer.
_MIN_SOLID_SHARE = 0.2
# These points cover a level section of the box, as shares of its sides.
_SECTION = np.array(list(product(np.linspace(-0.5, 0.5, 16), np.linspace(-0.5, 0.5, 16), [0])))
# A surface within this share of the section's edge may be the wall behind the object.
_RIM_SHARE = 0.15
_IS_INNER = (np.abs(_SECTION) < 0.5 - _RIM_SHARE).all(axis=1)


def unmeasured_heights_m(
    box: Box, sightings: Sequence[TrackedSighting], keyframes: Keyframes
) -> Floats:
    """Return how far the object reaches below and above the box of its surface."""
    uncut = [sighting for sighting in sightings if not sighting.is_cut_off]
    if len(uncut) < _MIN_SIGHTINGS:
        return np.zeros(2)
    footprint = box.corners[::2, :2]
    spans_m = [_span_m(footprint, seen, keyframes.view(seen.keyframe_id)) for seen in uncut]
    outward, ends_m = np.array([-1, 1]), np.array([box.bottom_m, box.top_m])
    # This is the lower median, so that of two sightings the more cautious one decides.
    excess_m = np.sort((spans_m - ends_m) * outward, axis=0)[(len(uncut) - 1) // 2].clip(0)
    excess_m = np.clip(2 * (excess_m - _OVERSHOOT_SHARE * box.extent.max()), 0, excess_m)
    for end in np.flatnonzero(excess_m):
        middle_m = ends_m[end] + outward[end] * excess_m[end] / 2
        if _depth_rules_out(box, middle_m, uncut, keyframes):
            excess_m[end] = 0
    return excess_m


def _span_m(footprint: Floats, sighting: TrackedSighting, view: View) -> tuple[float, float]:
    """Return the bottom and top at which a box on this footprint first touches the 2D box's edges.

    Each edge is a plane through the camera, so this holds for any roll and pitch.
    """
    camera = view.intrinsics
    left, top, right, bottom = (
        np.reshape(sighting.bbox, (2, 2)) - 0.5 - (camera.cx, camera.cy)
    ).ravel() / ((camera.fx, camera.fy) * 2)
    outward = np.array([[-1, 0, left], [0, -1, top], [1, 0, -right], [0, 1, -bottom]])
    normals = outward / np.linalg.norm(outward, axis=1, keepdims=True) @ view.pose.rotation.T
    lower, upper = normals[normals[:, 2].argmin()], normals[normals[:, 2].argmax()]
    offsets_m, eye_m = footprint - view.pose.position[:2], view.pose.position[2]
    bottom_m, top_m = np.inf, -np.inf
    if lower[2] <= -_MIN_EDGE_NORMAL_Z:
        bottom_m = eye_m + (offsets_m @ lower[:2] / -lower[2]).max()
    if upper[2] >= _MIN_EDGE_NORMAL_Z:
        top_m = eye_m + (offsets_m @ upper[:2] / -upper[2]).min()
    return bottom_m, top_m


def _depth_rules_out(
    box: Box, z_m: float, sightings: Sequence[TrackedSighting], keyframes: Keyframes
) -> bool:
    """Return whether, in most views, depth shows that the object does not reach this height."""
    section = box.pose.apply(_SECTION * box.extent)
    section[:, 2] = z_m
    against_count = 0
    for sighting in sightings:
        depth = keyframes.depth(sighting.keyframe_id)
        visibility = depth.visibility(section)
        is_empty = visibility.seen_through.all()
        is_inside_support = (visibility.seen | visibility.hidden).all()
        # A cabinet's 2D box often includes the television that stands on it.
        behind_m = depth.depth_m[visibility.cells] - depth.pose.apply_inverse(section)[:, 2]
        is_hit = visibility.seen & (np.abs(behind_m) < _RIM_SHARE * box.extent[1])
        is_other_object = z_m > box.top_m and is_hit[_IS_INNER].mean() > _MIN_SOLID_SHARE
        against_count += bool(is_empty or is_inside_support or is_other_object)
    return against_count > len(sightings) / 2
