"""The perception nodes as the agent node hears of them."""

import re
import time
from dataclasses import dataclass
from typing import NamedTuple

from rclpy.node import Node

from s_agent_ros.doctor.finding import Finding
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.msg import CameraStatus
from s_agent_ros.nodes.diagnostics import Report
from s_agent_ros.nodes.interfaces import CAMERAS_TOPIC
from s_agent_ros.sensors.frame import Message, stamp_ns
from s_agent_ros.sensors.tf.axes import OPTICAL_IN_BODY
from s_agent_ros.sensors.tf.transforms import pose_of

MAX_CAMERAS = 32

_SILENT_AFTER_S, _RESTART_S = 4.0, 0.5
_NODE_NAME = re.compile(r"(/[A-Za-z_]\w{0,60}){1,10}", re.ASCII)


class Viewpoint(NamedTuple):
    stamp_ns: int
    pose: Pose
    """Of an optical frame."""


@dataclass
class _Camera:
    status: Message
    heard_s: float
    outage_count: int = 0
    longest_outage_s: float = 0.0

    @property
    def silence_s(self) -> float:
        return time.monotonic() - self.heard_s


class Cameras:
    def __init__(self, node: Node) -> None:
        self._cameras: dict[int, _Camera] = {}
        """Replaced and never changed in size, since other threads read it."""
        node.create_subscription(CameraStatus, CAMERAS_TOPIC, self._on_status, MAX_CAMERAS)

    def in_reach(self) -> list[str]:
        """DDS takes twenty seconds to notice that a node has gone."""
        cameras = self._cameras.values()
        return sorted({it.status.node for it in cameras if it.silence_s < _SILENT_AFTER_S})

    def viewpoint(self, frame: str) -> Viewpoint | None:
        """Where the robot looks from. Among several cameras, it is not whichever spoke last."""
        posed = [it for it in self._cameras.values() if it.status.header.frame_id == frame]
        if not (posed and frame):
            return None
        heard = [it for it in posed if it.silence_s < _SILENT_AFTER_S]
        statuses = [it.status for it in heard or [min(posed, key=lambda it: it.silence_s)]]
        newest = max(statuses, key=lambda status: stamp_ns(status.header))
        status = min(statuses, key=lambda status: (status.node, status.instance))
        pose = pose_of(status.camera_pose)
        if posed[1:] and newest.has_body and (body := pose_of(newest.body_pose)):
            eye_z_m = newest.camera_pose.position.z
            position = body.position * (1, 1, 0) + (0, 0, eye_z_m)
            pose = Pose(position, (body @ OPTICAL_IN_BODY).rotation)
        return Viewpoint(stamp_ns(newest.header), pose) if pose else None

    def report(self) -> Report:
        findings, values = [], {}
        for camera in self._cameras.values():
            name, silence_s = camera.status.node, camera.silence_s
            values[f"{name} outages"] = f"{camera.outage_count}"
            values[f"{name} longest outage (s)"] = f"{camera.longest_outage_s:.1f}"
            if silence_s < _SILENT_AFTER_S:
                findings.append(Finding(name, "ok", "It is in reach."))
            else:
                text = f"{name} has been out of reach for {silence_s:.0f} s."
                findings.append(Finding(name, "warning", text, "Check it and the network."))
        if not findings:
            findings.append(Finding("cameras", "ok", "No perception node has been heard of."))
        return Report("cameras", findings, values)

    def _on_status(self, status: Message) -> None:
        if camera := self._cameras.get(status.instance):
            if (silence_s := camera.silence_s) > _SILENT_AFTER_S:
                camera.outage_count += 1
                camera.longest_outage_s = max(camera.longest_outage_s, silence_s)
            camera.status, camera.heard_s = status, time.monotonic()
        elif _NODE_NAME.fullmatch(status.node):
            # A node that restarts takes its own place.
            others = [
                it
                for it in self._cameras.items()
                if it[1].status.node != status.node or it[1].silence_s < _RESTART_S
            ]
            others.sort(key=lambda it: it[1].heard_s)
            newcomer = status.instance, _Camera(status, time.monotonic())
            self._cameras = dict([*others, newcomer][-MAX_CAMERAS:])
