"""A copy of a bag in which odometry drifts, until a loop closure corrects it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from s_agent_ros.evaluation.bag_writer import BagWriter
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.bags.reader import BagReader
from s_agent_ros.sensors.bags.recording import BagRecording
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import frame_name
from s_agent_ros.sensors.topics import TF_MESSAGE, find_camera_topics

_FRAMES_A_PATH_POSE = 4


@dataclass(frozen=True)
class Drift:
    distance_m: float = 0.6
    bearing_deg: float = 30
    turn_deg: float = 3
    """About the place where the loop closes."""
    starts_at: float = 0.0
    closes_at: float = 0.95
    """Both are shares of the frames. At 1, the loop closes after the last image."""
    has_path: bool = False
    """SLAM publishes the corrected trajectory too, and not only the jump in map > odom."""


def write_drifted(source: Path, out_path: Path, drift: Drift) -> None:
    """The images stay as they are. The error grows evenly with the distance travelled."""
    poses = {it.stamp_ns: it.pose for it in BagRecording(source, InputConfig()).frames()}
    bag, stamps_ns = BagReader(source), list(poses)
    types = bag.types
    _, _, image = next(bag.messages([find_camera_topics(types, InputConfig()).color]))
    optical_frame = frame_name(image.header.frame_id)

    closing = round(drift.closes_at * len(poses))
    errors = _errors(list(poses.values()), round(drift.starts_at * len(poses)), closing, drift)
    correction = errors[-1].inverse()
    closed_ns = stamps_ns[closing] if closing < len(poses) else stamps_ns[-1] + 10**8
    with BagWriter(out_path) as out:
        for (stamp_ns, pose), error in zip(poses.items(), errors, strict=True):
            odom_in_map = correction if stamp_ns >= closed_ns else Pose()
            out.write_tf(error @ pose, stamp_ns, odom_in_map, optical_frame)
        if closing == len(poses):
            out.write_tf(error @ pose, closed_ns, correction, optical_frame)
        if drift.has_path:
            nodes_ns = stamps_ns[:closing][::-_FRAMES_A_PATH_POSE][::-1]
            out.write_path({it: poses[it] for it in nodes_ns}, closed_ns)
        kept = [name for name, kind in types.items() if kind != TF_MESSAGE]
        for topic, received_ns, data in bag.serialized(kept):
            out.write_serialized(topic, types[topic], received_ns, data)


def _errors(poses: list[Pose], start: int, closing: int, drift: Drift) -> list[Pose]:
    steps_m = np.linalg.norm(np.diff([pose.position for pose in poses], axis=0), axis=1)
    travelled_m = np.concatenate([[0], np.cumsum(steps_m)])
    shares = np.interp(travelled_m, travelled_m[[start, closing - 1]], (0, 1))
    pivot, bearing_rad = Pose(poses[closing - 1].position), np.radians(drift.bearing_deg)
    shift_m = drift.distance_m * np.array([np.cos(bearing_rad), np.sin(bearing_rad), 0])
    return [
        pivot @ Pose.from_yaw(share * shift_m, share * np.radians(drift.turn_deg)) @ pivot.inverse()
        for share in shares
    ]
