"""Recognising from flat surfaces a fixed frame that leans, and depth that is range."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.poses.scans import PosedScan, Scan

# Lines through this share of the image are long enough for range to bend them well beyond noise.
_LINE_SHARE = 0.36
_LINE_SPACING_SHARE = 0.04
_MAX_STRAIGHT_BEND = 0.008
_MIN_LINES = 40
# One reading of the depth is right if it makes this many times as many lines straight.
_STRAIGHTER_RATIO = 2.0
_MIN_STRAIGHT_SHARE = 0.1

# Good poses and a good mount leave floors within this of level.
_MAX_LEAN_DEG = 4.0
_MAX_SEARCHED_LEAN_DEG = 50.0
_NORMAL_SCATTER_DEG = 6.0
_MAX_UP_DIRECTIONS_TRIED = 60
_REFINEMENTS = 4
_MIN_LEVEL_SHARE = 0.06
_MIN_NORMALS = 50
# With the measured up, this many more of the surfaces must be level or upright than with z.
_MIN_SQUARER_SHARE = 0.08


class SetupFault(NamedTuple):
    """A mistake in the robot's setup that would make every measurement wrong."""

    check: str
    cause: str
    fix: str


class SetupVerdict(NamedTuple):
    fault: SetupFault | None
    is_sound: bool
    """Whether the scans rule both faults out. With few flat surfaces, neither field is set."""


def examine_setup(scans: Sequence[PosedScan]) -> SetupVerdict:
    """Judge by a sensor's depth only, since estimated depth is not flat enough."""
    scans = [posed for posed in scans if not posed.scan.depth.is_estimated]
    if not scans:
        return SetupVerdict(None, False)
    line_count, straight_as_z, straight_as_range = np.sum(
        [_count_straight_lines(posed.scan) for posed in scans], axis=0
    )
    least = max(_MIN_LINES, _MIN_STRAIGHT_SHARE * line_count)
    if straight_as_range > max(least, _STRAIGHTER_RATIO * straight_as_z):
        cause = (
            "Flat surfaces come out curved, and would be flat if depth were the range along each "
            "ray and not the distance along the camera's axis."
        )
        fix = "Set input.depth_kind to range, or back to z if it is set."
        return SetupVerdict(SetupFault("depth kind", cause, fix), False)

    normals = np.vstack([posed.scan.normals @ posed.pose.rotation.T for posed in scans])
    up = _commonest_upward_normal(normals)
    if up is None:
        return SetupVerdict(None, False)
    lean_deg = float(np.degrees(np.arccos(min(1, up[2]))))
    if lean_deg <= _MAX_LEAN_DEG:
        return SetupVerdict(None, straight_as_z > max(least, straight_as_range))
    if _square_share(normals @ up) < _square_share(normals[:, 2]) + _MIN_SQUARER_SHARE:
        return SetupVerdict(None, False)
    cause = (
        f"The floor and other level surfaces lean by {lean_deg:.0f}° in the fixed frame: up is "
        f"({up[0]:.3f}, {up[1]:.3f}, {up[2]:.3f}) there, so heights would be wrong."
    )
    fix = (
        "Publish a level frame above it and name that in input.fixed_frame, or correct the "
        "camera's mount in TF."
    )
    return SetupVerdict(SetupFault("level", cause, fix), False)


def _count_straight_lines(scan: Scan) -> tuple[int, int, int]:
    """Count lines across the image: all, those straight as z, and those straight as range."""
    depth_m = scan.depth.depth_m
    spacing = max(1, round(_LINE_SPACING_SHARE * max(depth_m.shape)))
    rows, columns = np.mgrid[: depth_m.shape[0] : spacing, : depth_m.shape[1] : spacing]
    rays = scan.depth.intrinsics.unproject(columns, rows, np.ones(rows.shape))
    # On a plane, the inverse of z is linear in the pixel.
    inverses = (
        np.array([np.ones(rows.shape), np.linalg.norm(rays, axis=2)]) / depth_m[rows, columns]
    )
    half = int(_LINE_SHARE / _LINE_SPACING_SHARE / 2)
    bends = np.hstack(
        [
            ((grid[:, : -2 * half] + grid[:, 2 * half :]) / 2 / grid[:, half:-half]).reshape(2, -1)
            for grid in (inverses, inverses.transpose(0, 2, 1))
        ]
    )
    as_z, as_range = (np.abs(bends - 1) < _MAX_STRAIGHT_BEND).sum(axis=1).tolist()
    return int(np.isfinite(bends[0]).sum()), as_z, as_range


def _commonest_upward_normal(normals: Floats) -> Floats | None:
    upward = normals[normals[:, 2] > np.cos(np.radians(_MAX_SEARCHED_LEAN_DEG))]
    if len(upward) < _MIN_NORMALS:
        return None
    min_cosine = np.cos(np.radians(_NORMAL_SCATTER_DEG))
    tried = upward[:: len(upward) // _MAX_UP_DIRECTIONS_TRIED + 1]
    up = tried[(tried @ upward.T > min_cosine).sum(axis=1).argmax()]
    for _ in range(_REFINEMENTS):
        level = upward[upward @ up > min_cosine]
        up = level.sum(axis=0) / np.linalg.norm(level.sum(axis=0))
    return up if len(level) >= max(_MIN_NORMALS, _MIN_LEVEL_SHARE * len(normals)) else None


def _square_share(cosines: Floats) -> float:
    """Return a soft share of the surfaces that are level or upright, by their cosines to up."""
    angles_deg = np.degrees(np.arccos(np.abs(cosines).clip(max=1)))
    errors_deg = np.minimum(angles_deg, 90 - angles_deg)
    return float(np.exp(-((errors_deg / _NORMAL_SCATTER_DEG) ** 2)).mean())
