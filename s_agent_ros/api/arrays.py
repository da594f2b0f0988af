"""A caller's arrays in the project's own forms, or the reason why they have none."""

import numpy as np
from numpy.typing import ArrayLike

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.limits import check_image_size
from s_agent_ros.sensors.capture import Capture, EncodedImage
from s_agent_ros.sensors.recording import Pinhole, given_calibration

_MAX_MEDIAN_DEPTH_M = 100.0


def capture_of(
    color: ArrayLike,
    depth_m: ArrayLike | None,
    pose: Pose | ArrayLike,
    pinhole: Pinhole,
    stamp_ns: int,
    frame: str,
) -> Capture:
    """It holds copies, since a frame may wait while the caller reuses its buffers."""
    if not (isinstance(stamp_ns, int | np.integer) and 0 <= stamp_ns < 2**63):
        raise InputError("stamp_ns must be a whole number of nanoseconds, and not negative.")
    if np.shape(pinhole) != (4,):
        raise InputError("intrinsics must be the four numbers fx, fy, cx and cy.")
    pixels, at_ns, depth = _color(color), int(stamp_ns), None
    if depth_m is not None:
        readings_m = _depth(depth_m)
        depth = EncodedImage(at_ns, "", readings_m.copy, readings_m.nbytes)
    fx, fy, cx, cy = map(float, pinhole)
    calibration = given_calibration((fx, fy, cx, cy), pixels.shape[1], len(pixels), "intrinsics")
    image = EncodedImage(at_ns, "", pixels.copy, pixels.nbytes)
    return Capture(image, depth, calibration, frame, _pose(pose))


def checked(observer: Observer) -> Observer:
    """With a level unit heading."""
    vectors = observer.stand_at, observer.face_toward
    if any(np.shape(it) != (3,) for it in vectors) or not (
        np.isfinite(vectors).all() and any(observer.face_toward[:2])
    ):
        raise InputError("An observer needs two vectors of x, y and z, and a level direction.")
    return Observer.heading(*np.array(vectors, float))


def _color(color: ArrayLike) -> Pixels:
    pixels = np.array(color)
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,):
        raise InputError(
            f"color must be rows x columns x RGB in uint8, and is {pixels.shape} in {pixels.dtype}."
        )
    check_image_size(*pixels.shape[1::-1])
    return pixels


def _depth(depth_m: ArrayLike) -> Floats:
    given = np.asarray(depth_m)
    if given.dtype.kind != "f" or given.ndim != 2:
        raise InputError(
            f"depth_m must be rows x columns of metres as floats, and is {given.shape} in "
            f"{given.dtype}. Divide millimetres by 1000."
        )
    check_image_size(*given.shape[::-1])
    has_reading = np.isfinite(given) & (given > 0)
    if has_reading.any() and np.median(given[has_reading]) > _MAX_MEDIAN_DEPTH_M:
        raise InputError("depth_m is too large to be metres. Divide millimetres by 1000.")
    return np.where(has_reading, given, np.nan).astype(np.float32)


def _pose(pose: Pose | ArrayLike) -> Pose:
    if isinstance(pose, Pose):
        pose = np.vstack([np.column_stack([pose.rotation, pose.position]), (0, 0, 0, 1)])
    matrix = np.array(pose, float)
    if (
        matrix.shape == (4, 4)
        and np.isfinite(matrix).all()
        and np.allclose(matrix[3], (0, 0, 0, 1))
    ):
        rotation = matrix[:3, :3]
        if np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) and np.linalg.det(rotation) > 0:
            return Pose(matrix[:3, 3], rotation)
    raise InputError("pose must be a Pose, or the 4 x 4 matrix of a rigid transform.")
