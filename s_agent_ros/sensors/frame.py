"""What a camera delivers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose

NS_PER_S = 1_000_000_000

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
    notes: tuple[str, ...] = ()
    """What had to be assumed about the input, for the user to check."""
    has_sensor_depth: bool = True
    """Otherwise `depth_m` is all NaN."""
    neighbours: Callable[[], Sequence["Frame"]] = tuple
    """Decodes the colour views from beside this one, the nearest first."""
