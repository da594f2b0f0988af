"""Triangulating depth from the optical flow between a posed image and its neighbours."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import Frame

_LONG_SIDE_PX = 400
_CONTRAST_WINDOW_PX = 25
_CONTRAST_GAIN = 200
# Added to each grey level before the logarithm, which would otherwise amplify dark noise.
_BLACK_LEVEL = 12
_FIRST_GUESS_M = 2.5

# A match must pass all four of these limits.
_MAX_ROUND_TRIP_PX = 1.5
_MAX_EPIPOLAR_ERROR_PX = 1.2
_MIN_PARALLAX_PX = 6.0
_BORDER_PX = 2

# The rotation between two views is refined from a sample of the matches with the most texture.
_MIN_MATCHES = 200
_MAX_SAMPLED_MATCHES = 600
_TEXTURED_PERCENTILE = 60
# This prior keeps the given rotation wherever a turn cannot be told from a change of depth.
_ROTATION_PRIOR_WEIGHT = 0.05
_FLOW_NOISE_PX = 0.3
_REWEIGHTING_ROUNDS = 8

# A pixel gets a depth only if this many neighbours agree on it, to within the share below.
_MIN_AGREEING_NEIGHBOURS = 2
_AGREEMENT_SHARE = 0.045


class _Image(NamedTuple):
    """A frame's local contrast at the working size, with the intrinsics for that size."""

    contrast: Pixels
    camera: Intrinsics

    @classmethod
    def of(cls, frame: Frame) -> "_Image":
        size = frame.intrinsics.width, frame.intrinsics.height
        width, height = (round(side * _LONG_SIDE_PX / max(size)) for side in size)
        camera = frame.intrinsics.resized(width, height)
        gray = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(gray, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
        return cls(local_contrast(small), camera)


class _Triangulation(NamedTuple):
    """The result of intersecting each ray of one image with its matching ray in another."""

    inverse_depth: Floats
    """One over the depth in metres."""
    epipolar_error_px: Floats
    """The signed distance of the match from its epipolar line."""
    px_per_inverse_depth: Floats
    """How far the match moves along that line for each unit of inverse depth."""


def triangulated_depth(frame: Frame) -> Floats:
    """Return depth at the size of the image, with NaN wherever no two neighbours agree."""
    # A frozen camera repeats its image even while TF says that it moves.
    neighbours = [
        other for other in frame.neighbours() if not np.array_equal(other.color, frame.color)
    ]
    if len(neighbours) < _MIN_AGREEING_NEIGHBOURS:
        return np.full(frame.depth_m.shape, np.nan, np.float32)

    image, guess_m, pairs = _Image.of(frame), _FIRST_GUESS_M, []
    for neighbour in neighbours:
        into_other = neighbour.pose.inverse() @ frame.pose
        pair = _triangulate_pair(image, _Image.of(neighbour), into_other, guess_m)
        pairs.append(pair)
        if np.isfinite(pair.inverse_depth).sum() >= _MIN_MATCHES:
            guess_m = 1 / float(np.nanmedian(pair.inverse_depth))
    size = frame.intrinsics.width, frame.intrinsics.height
    depth_m = cv2.resize(_consensus_depth_m(pairs), size, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(depth_m, np.float32)


def local_contrast(gray: ArrayLike) -> Pixels:
    """Return an image of local contrast, which a change of exposure does not alter."""
    intensity = np.log(np.asarray(gray, np.float32) + _BLACK_LEVEL)
    detail = intensity - cv2.blur(intensity, (_CONTRAST_WINDOW_PX,) * 2)
    return (128 + _CONTRAST_GAIN * detail).clip(0, 255).astype(np.uint8)


def _triangulate_pair(
    image: _Image, other: _Image, into_other: Pose, guess_m: float
) -> _Triangulation:
    """Triangulate every pixel against one neighbour. Poor matches get a NaN inverse depth."""
    camera = image.camera
    pixels = np.dstack(list(np.indices(image.contrast.shape, np.float32)[::-1]))
    matches, is_matched = _match_pixels(image, other, pixels, into_other, guess_m)
    rays, other_rays = _rays(pixels, camera), _rays(matches, other.camera)

    texture = cv2.cornerMinEigenVal(image.contrast, 7)
    is_reliable = is_matched & (texture > np.percentile(texture, _TEXTURED_PERCENTILE))
    reliable_count = np.count_nonzero(is_reliable)
    if reliable_count >= _MIN_MATCHES:
        stride = reliable_count // _MAX_SAMPLED_MATCHES + 1
        into_other = _refine_rotation(
            into_other, rays[is_reliable][::stride], other_rays[is_reliable][::stride], camera.fx
        )

    pair = _intersect_rays(rays, other_rays, into_other, camera.fx)
    is_good = (
        is_matched
        & (reliable_count >= _MIN_MATCHES)
        & (np.abs(pair.epipolar_error_px) < _MAX_EPIPOLAR_ERROR_PX)
        & (pair.inverse_depth * pair.px_per_inverse_depth > _MIN_PARALLAX_PX)
    )
    return pair._replace(inverse_depth=np.where(is_good, pair.inverse_depth, np.nan))


def _match_pixels(
    image: _Image, other: _Image, pixels: Floats, into_other: Pose, guess_m: float
) -> tuple[Floats, Mask]:
    """Return where each pixel is in the other image, and whether the reverse flow confirms it."""
    # Warping by a plane at the guessed depth leaves the flow only the relief to find.
    homography = into_other.rotation + np.outer(into_other.position, (0, 0, 1 / guess_m))
    warp = other.camera.matrix @ homography @ np.linalg.inv(image.camera.matrix)
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (image.camera.width, image.camera.height)
    warped: Any = cv2.warpPerspective(other.contrast, warp, size, flags=flags, borderValue=(128,))
    forward = _flow(image.contrast, warped)
    reached = pixels + forward
    backward = cv2.remap(_flow(warped, image.contrast), reached, np.empty(0), cv2.INTER_LINEAR)
    round_trip_px = np.hypot(*np.moveaxis(forward + backward, -1, 0))
    matches: Any = cv2.perspectiveTransform(reached, warp)
    high = np.array([other.camera.width, other.camera.height]) - 1 - _BORDER_PX
    is_inside = ((matches > _BORDER_PX) & (matches < high)).all(axis=-1)
    return matches, is_inside & (round_trip_px < _MAX_ROUND_TRIP_PX)


def _flow(first: Pixels, second: Pixels) -> Floats:
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    matcher.setGradientDescentIterations(12)
    matcher.setVariationalRefinementAlpha(40)
    return np.asarray(matcher.calc(first, second, np.empty(0)), np.float32)


def _rays(pixels: Floats, camera: Intrinsics) -> Floats:
    columns, rows = np.moveaxis(pixels, -1, 0)
    return camera.unproject(columns, rows, np.ones(rows.shape)).astype(np.float32)


def _intersect_rays(
    rays: Floats, other_rays: Floats, into_other: Pose, focal_px: float
) -> _Triangulation:
    x, y, z = np.moveaxis(rays @ into_other.rotation.T.astype(np.float32), -1, 0)
    u, v, _ = np.moveaxis(other_rays, -1, 0)
    shift_x, shift_y, shift_z = into_other.position.tolist()
    # A match is displaced along its epipolar line from where a point at infinity would be seen.
    moved_x, moved_y = u * z - x, v * z - y
    line_x, line_y = shift_x - u * shift_z, shift_y - v * shift_z
    length = np.hypot(line_x, line_y) + 1e-9
    return _Triangulation(
        (moved_x * line_x + moved_y * line_y) / length**2,
        (moved_x * line_y - moved_y * line_x) / length * focal_px,
        length * focal_px,
    )


def _refine_rotation(into_other: Pose, rays: Floats, other_rays: Floats, focal_px: float) -> Pose:
    """Turn the relative pose to minimise the epipolar errors, keeping its baseline.

    A tenth of a degree moves the image by a pixel, and TF is seldom that exact.
    """

    def turned(turn_px: Floats) -> Pose:
        return Pose(into_other.position, cv2.Rodrigues(turn_px / focal_px)[0] @ into_other.rotation)

    def errors_after(turn_px: Floats) -> Floats:
        return _intersect_rays(rays, other_rays, turned(turn_px), focal_px).epipolar_error_px

    # Linearise the errors by finite differences, and solve by reweighted least squares.
    turn_px = np.zeros(3)
    errors_px = errors_after(turn_px)
    jacobian = np.array([errors_after(unit_turn) for unit_turn in np.eye(3)]) - errors_px
    for _ in range(_REWEIGHTING_ROUNDS):
        residuals_px = np.abs(errors_px + turn_px @ jacobian)
        noise_px = max(_FLOW_NOISE_PX, float(np.median(residuals_px)))
        weights = 1 / (1 + (residuals_px / noise_px) ** 2)
        weighted = jacobian * weights / weights.sum()
        hessian = weighted @ jacobian.T + _ROTATION_PRIOR_WEIGHT * np.eye(3)
        turn_px = -np.linalg.solve(hessian, weighted @ errors_px)
    return turned(turn_px)


def _consensus_depth_m(pairs: list[_Triangulation]) -> Floats:
    """Average each pixel's largest group of agreeing neighbours, favouring long baselines."""
    inverse = np.array([pair.inverse_depth for pair in pairs])
    weights = np.array([pair.px_per_inverse_depth for pair in pairs]) ** 2
    agree = np.abs(inverse[:, None] - inverse) < _AGREEMENT_SHARE * inverse[:, None]
    # The weights only break ties between groups of equal size.
    best = (agree.sum(axis=1) + weights / (2 * weights.max(axis=0))).argmax(axis=0)
    group = np.take_along_axis(agree, best[None, None], axis=0)[0]
    total = np.nansum(inverse * weights * group, axis=0)
    is_agreed = group.sum(axis=0) >= _MIN_AGREEING_NEIGHBOURS
    depth_m = np.full(total.shape, np.nan, np.float32)
    return np.divide((weights * group).sum(axis=0), total, out=depth_m, where=is_agreed)
