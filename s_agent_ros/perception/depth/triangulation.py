"""Depth from the optical flow between a posed image and its neighbours."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import Frame

_LONG_SIDE_PX = 400
_CONTRAST_WINDOW_PX, _CONTRAST_GAIN, _BLACK_LEVEL = 25, 200, 12
_FIRST_GUESS_M = 2.5
_MAX_ROUND_TRIP_PX, _MAX_OFF_LINE_PX, _MIN_PARALLAX_PX = 1.5, 1.2, 6.0
_BORDER_PX = 2
_MIN_MATCHES, _MATCHES_USED, _TEXTURED_PERCENTILE = 200, 600, 60
_TRUST_IN_POSE = 0.05
"""A turn that looks like a change of depth is left as the poses have it."""
_FLOW_NOISE_PX, _REWEIGHTINGS = 0.3, 8
_AGREEMENT_SHARE, _MIN_WITNESSES = 0.045, 2


class _Image(NamedTuple):
    contrast: Pixels
    camera: Intrinsics

    @classmethod
    def of(cls, frame: Frame) -> "_Image":
        size = frame.intrinsics.width, frame.intrinsics.height
        camera = frame.intrinsics.resized(*(round(it * _LONG_SIDE_PX / max(size)) for it in size))
        gray = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(gray, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
        return cls(local_contrast(small), camera)


class _Crossing(NamedTuple):
    """Of two rays."""

    nearness: Floats
    """One over the depth in metres."""
    off_line_px: Floats
    """How far the match lies from its epipolar line."""
    px_per_nearness: Floats


def triangulated_depth(frame: Frame) -> Floats:
    """The size of the image, and NaN wherever no two neighbours agree."""
    # A camera that has frozen repeats its image, wherever TF says that it is.
    neighbours = [it for it in frame.neighbours() if not np.array_equal(it.color, frame.color)]
    own, guess_m, crossings = _Image.of(frame), _FIRST_GUESS_M, []
    for neighbour in neighbours if len(neighbours) >= _MIN_WITNESSES else ():
        into_other = neighbour.pose.inverse() @ frame.pose
        crossings.append(crossing := _against(own, _Image.of(neighbour), into_other, guess_m))
        if np.isfinite(crossing.nearness).sum() >= _MIN_MATCHES:
            guess_m = 1 / float(np.nanmedian(crossing.nearness))
    if not crossings:
        return np.full(frame.depth_m.shape, np.nan, np.float32)
    size = frame.intrinsics.width, frame.intrinsics.height
    depth_m = cv2.resize(_consensus_m(crossings), size, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(depth_m, np.float32)


def local_contrast(gray: ArrayLike) -> Pixels:
    """What a change of exposure leaves as it is."""
    light = np.log(np.asarray(gray, np.float32) + _BLACK_LEVEL)
    detail = light - cv2.blur(light, (_CONTRAST_WINDOW_PX,) * 2)
    return (128 + _CONTRAST_GAIN * detail).clip(0, 255).astype(np.uint8)


def _against(own: _Image, other: _Image, into_other: Pose, guess_m: float) -> _Crossing:
    camera = own.camera
    pixels = np.dstack(list(np.indices(own.contrast.shape, np.float32)[::-1]))
    matches, is_found = _matches(own, other, pixels, into_other, guess_m)
    rays, other_rays = _rays(pixels, camera), _rays(matches, other.camera)
    texture = cv2.cornerMinEigenVal(own.contrast, 7)
    is_sure = is_found & (texture > np.percentile(texture, _TEXTURED_PERCENTILE))
    if (count := np.count_nonzero(is_sure)) >= _MIN_MATCHES:
        sample = (it[is_sure][:: count // _MATCHES_USED + 1] for it in (rays, other_rays))
        into_other = _turned_to_fit(into_other, next(sample), next(sample), camera.fx)
    crossing = _cross(rays, other_rays, into_other, camera.fx)
    is_good = (
        is_found
        & (count >= _MIN_MATCHES)
        & (np.abs(crossing.off_line_px) < _MAX_OFF_LINE_PX)
        & (crossing.nearness * crossing.px_per_nearness > _MIN_PARALLAX_PX)
    )
    return crossing._replace(nearness=np.where(is_good, crossing.nearness, np.nan))


def _matches(
    own: _Image, other: _Image, pixels: Floats, into_other: Pose, guess_m: float
) -> tuple[Floats, Mask]:
    """Where each pixel is in the other image, and whether the flow back leads to it again."""
    # Warped as for a wall at the guessed depth, the flow has only the relief left to find.
    by_wall = into_other.rotation + np.outer(into_other.position, (0, 0, 1 / guess_m))
    warp = other.camera.matrix @ by_wall @ np.linalg.inv(own.camera.matrix)
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (own.camera.width, own.camera.height)
    warped: Any = cv2.warpPerspective(other.contrast, warp, size, flags=flags, borderValue=(128,))
    there = _flow(own.contrast, warped)
    reached = pixels + there
    back = cv2.remap(_flow(warped, own.contrast), reached, np.empty(0), cv2.INTER_LINEAR)
    matches: Any = cv2.perspectiveTransform(reached, warp)
    high = np.array([other.camera.width, other.camera.height]) - 1 - _BORDER_PX
    is_inside = ((matches > _BORDER_PX) & (matches < high)).all(axis=-1)
    return matches, is_inside & (np.hypot(*np.moveaxis(there + back, -1, 0)) < _MAX_ROUND_TRIP_PX)


def _flow(first: Pixels, second: Pixels) -> Floats:
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    matcher.setGradientDescentIterations(12)
    matcher.setVariationalRefinementAlpha(40)
    return np.asarray(matcher.calc(first, second, np.empty(0)), np.float32)


def _rays(pixels: Floats, camera: Intrinsics) -> Floats:
    columns, rows = np.moveaxis(pixels, -1, 0)
    return camera.unproject(columns, rows, np.ones(rows.shape)).astype(np.float32)


def _cross(rays: Floats, other_rays: Floats, into_other: Pose, focal_px: float) -> _Crossing:
    x, y, z = np.moveaxis(rays @ into_other.rotation.T.astype(np.float32), -1, 0)
    u, v, _ = np.moveaxis(other_rays, -1, 0)
    shift_x, shift_y, shift_z = into_other.position.tolist()
    # From where a point at infinity would be seen, a nearer one moves along this line.
    moved_x, moved_y = u * z - x, v * z - y
    line_x, line_y = shift_x - u * shift_z, shift_y - v * shift_z
    length = np.hypot(line_x, line_y) + 1e-9
    return _Crossing(
        (moved_x * line_x + moved_y * line_y) / length**2,
        (moved_x * line_y - moved_y * line_x) / length * focal_px,
        length * focal_px,
    )


def _turned_to_fit(into_other: Pose, rays: Floats, other_rays: Floats, focal_px: float) -> Pose:
    """A tenth of a degree is a pixel, and TF is seldom that exact. The baseline is kept."""

    def turned(turn_px: Floats) -> Pose:
        return Pose(into_other.position, cv2.Rodrigues(turn_px / focal_px)[0] @ into_other.rotation)

    before, *after = (
        _cross(rays, other_rays, turned(it), focal_px).off_line_px for it in np.eye(4, 3, -1)
    )
    slopes, turn_px = np.array(after) - before, np.zeros(3)
    for _ in range(_REWEIGHTINGS):
        misses_px = np.abs(before + turn_px @ slopes)
        weights = 1 / (1 + (misses_px / max(_FLOW_NOISE_PX, float(np.median(misses_px)))) ** 2)
        weighted = slopes * weights / weights.sum()
        stiffness = weighted @ slopes.T + _TRUST_IN_POSE * np.eye(3)
        turn_px = -np.linalg.solve(stiffness, weighted @ before)
    return turned(turn_px)


def _consensus_m(crossings: list[_Crossing]) -> Floats:
    """The mean of the largest group that agrees, in which a long baseline counts most."""
    nearness = np.array([it.nearness for it in crossings])
    weights = np.array([it.px_per_nearness for it in crossings]) ** 2
    agree = np.abs(nearness[:, None] - nearness) < _AGREEMENT_SHARE * nearness[:, None]
    leader = (agree.sum(axis=1) + weights / (2 * weights.max(axis=0))).argmax(axis=0)
    group = np.take_along_axis(agree, leader[None, None], axis=0)[0]
    total = np.nansum(nearness * weights * group, axis=0)
    is_agreed = group.sum(axis=0) >= _MIN_WITNESSES
    depth_m = np.full(total.shape, np.nan, np.float32)
    return np.divide((weights * group).sum(axis=0), total, out=depth_m, where=is_agreed)
