"""Validating a caller's arrays, and converting them to the project's own types."""

import numpy as np
from numpy.typing import ArrayLike

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.limits import check_image_size
from s_agent_ros.sensors.capture import Capture, EncodedImage
from s_agent_ros.sensors.recording import Pinhole, given_calibration

# A depth image with a larger median is taken to be in millimetres.
_MAX_MEDIAN_DEPTH_M = 100.0


def capture_from_arrays(
    color: ArrayLike,
    depth_m: ArrayLike | None,
    pose: Pose | ArrayLike,
    pinhole: Pinhole,
    stamp_ns: int,
    frame: str,
) -> Capture:
    """Build a capture from copies, since it may wait while the caller reuses its buffers."""
    if not (isinstance(stamp_ns, int | np.integer) and 0 <= stamp_ns < 2**63):
        raise InputError("stamp_ns must be a whole number of nanoseconds, and not negative.")
    if np.shape(pinhole) != (4,):
        raise InputError("intrinsics must be the four numbers fx, fy, cx and cy.")
    stamp_ns = int(stamp_ns)
    pixels = _validated_color(color)
    depth = None
    if depth_m is not None:
        readings_m = _validated_depth(depth_m)
        depth = EncodedImage(stamp_ns, "", readings_m.copy, readings_m.nbytes)
    fx, fy, cx, cy = map(float, pinhole)
    height, width = pixels.shape[:2]
    calibration = given_calibration((fx, fy, cx, cy), width, height, "intrinsics")
    image = EncodedImage(stamp_ns, "", pixels.copy, pixels.nbytes)
    return Capture(image, depth, calibration, frame, _validated_pose(pose))


def validated_observer(observer: Observer) -> Observer:
    """Return the observer with its heading as a horizontal unit vector, or raise InputError."""
    vectors = observer.stand_at, observer.face_toward
    if any(np.shape(vector) != (3,) for vector in vectors) or not (
        np.isfinite(vectors).all() and any(observer.face_toward[:2])
    ):
        raise InputError("An observer needs two vectors of x, y and z, and a level direction.")
    return Observer.heading(*np.array(vectors, float))


def _validated_color(color: ArrayLike) -> Pixels:
    pixels = np.array(color)
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,):
        raise InputError(
            f"color must be rows x columns x RGB in uint8, and is {pixels.shape} in {pixels.dtype}."
        )
    height, width = pixels.shape[:2]
    check_image_size(width, height)
    return pixels


def _validated_depth(depth_m: ArrayLike) -> Floats:
    given = np.asarray(depth_m)
    if given.dtype.kind != "f" or given.ndim != 2:
        raise InputError(
            f"depth_m must be rows x columns of metres as floats, and is {given.shape} in "
            f"{given.dtype}. Divide millimetres by 1000."
        )
    height, width = given.shape
    check_image_size(width, height)
    has_reading = np.isfinite(given) & (given > 0)
    if has_reading.any() and np.median(given[has_reading]) > _MAX_MEDIAN_DEPTH_M:
        raise InputError("depth_m is too large to be metres. Divide millimetres by 1000.")
    return np.where(has_reading, given, np.nan).astype(np.float32)


def _validated_pose(pose: Pose | ArrayLike) -> Pose:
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
