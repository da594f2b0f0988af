"""Building headers and geometry_msgs.

Every coordinate goes through float(), since rclpy garbles other types in a float field.
"""

from collections.abc import Iterable

from builtin_interfaces.msg import Time
from geometry_msgs import msg
from std_msgs.msg import Header

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import NS_PER_S, Message
from s_agent_ros.sensors.tf.transforms import pose_of


def time_to_message(stamp_ns: int) -> Message:
    seconds, nanoseconds = divmod(stamp_ns, NS_PER_S)
    return Time(sec=seconds, nanosec=nanoseconds)


def header(frame: str, stamp_ns: int = 0) -> Message:
    return Header(frame_id=frame, stamp=time_to_message(stamp_ns))


def point(values: Iterable[float]) -> Message:
    x, y, z = map(float, values)
    return msg.Point(x=x, y=y, z=z)


def vector(values: Iterable[float]) -> Message:
    x, y, z = map(float, values)
    return msg.Vector3(x=x, y=y, z=z)


def pose_to_message(pose: Pose) -> Message:
    x, y, z, w = pose.quaternion_xyzw
    return msg.Pose(position=point(pose.position), orientation=msg.Quaternion(x=x, y=y, z=z, w=w))


def pose_from_message(message: Message) -> Pose:
    """Convert a geometry_msgs/Pose, or raise InputError if it is not valid."""
    pose = pose_of(message)
    if pose is None:
        raise InputError("A pose needs a finite position and a unit quaternion.")
    return pose
