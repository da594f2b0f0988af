"""What a camera delivers, before and after decoding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose

NS_PER_S = 1_000_000_000
_ASPECT_TOLERANCE = 0.01

Decoded = TypeVar("Decoded")
Message = Any
"""A ROS message from rclpy or from a bag: both have the same fields."""


def stamp_ns(header: Message) -> int:
    return int(header.stamp.sec) * NS_PER_S + int(header.stamp.nanosec)


def frame_name(frame_id: str) -> str:
    """tf2 ignores the leading slash that drivers ported from ROS 1 still write."""
    return frame_id.removeprefix("/")


@dataclass(frozen=True, eq=False)
class Odometry:
    run_ns: int
    """When this unbroken run of odometry began. Poses of different runs do not compare."""
    pose: Pose
    """The optical frame in the odometry frame, which drifts but never jumps."""


@dataclass(frozen=True, eq=False)
class Frame:
    stamp_ns: int
    fixed_frame: str
    pose: Pose
    """The optical frame in the fixed frame."""
    intrinsics: Intrinsics
    color: Pixels
    """Rows x columns x RGB."""
    depth_m: Floats
    """Along the optical axis, the size of `color`, NaN where there is no reading."""
    odometry: Odometry | None = None


@dataclass(frozen=True)
class EncodedImage(Generic[Decoded]):
    stamp_ns: int
    frame_id: str
    decode: Callable[[], Decoded]


@dataclass(frozen=True)
class Capture:
    """A paired and posed frame, not yet decoded, so that dropping it costs nothing."""

    color: EncodedImage[Pixels]
    depth: EncodedImage[Floats]
    intrinsics: Intrinsics
    fixed_frame: str
    pose: Pose
    odometry: Odometry | None = None

    def decode(self) -> Frame:
        if self.depth.frame_id and self.depth.frame_id != self.color.frame_id:
            raise InputError(
                f"Depth is in frame '{self.depth.frame_id}' and colour in "
                f"'{self.color.frame_id}'. Use the camera's depth topic that is aligned to colour."
            )
        color, depth_m = self.color.decode(), self.depth.decode()
        height, width = depth_m.shape
        if color.shape[:2] != depth_m.shape:
            raise InputError(
                f"Depth is {width} x {height} and colour {color.shape[1]} x {color.shape[0]}. "
                "Use the camera's depth topic that is aligned to colour."
            )
        if np.isnan(depth_m).all():
            raise InputError("The depth image has no readings.")
        intrinsics = _scaled_to(self.intrinsics, width, height)
        return Frame(
            self.color.stamp_ns,
            self.fixed_frame,
            self.pose,
            intrinsics,
            color,
            depth_m,
            self.odometry,
        )


def _scaled_to(intrinsics: Intrinsics, width: int, height: int) -> Intrinsics:
    if abs(intrinsics.width * height / (intrinsics.height * width) - 1) > _ASPECT_TOLERANCE:
        raise InputError(
            f"CameraInfo is for {intrinsics.width} x {intrinsics.height}, but the images are "
            f"{width} x {height}. Publish the calibration of these images."
        )
    if (intrinsics.width, intrinsics.height) == (width, height):
        return intrinsics
    return intrinsics.resized(width, height)
