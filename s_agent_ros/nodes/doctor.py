"""Running the checks of `s-agent doctor` on a live camera."""

import os
import time

import rclpy
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from s_agent_ros.doctor.examination import Examination
from s_agent_ros.doctor.finding import Finding
from s_agent_ros.errors import InputError
from s_agent_ros.nodes.camera.camera_input import CameraInput
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.settings import Settings

# Decoding every image would lower the rates that are being measured.
_SAMPLE_PERIOD_S = 0.2


def examine_live(
    settings: Settings, duration_s: float, namespace: str = "", *, local_tf: bool = False
) -> list[Finding]:
    """Listen to the camera for `duration_s`, and return the findings.

    With `local_tf`, TF is read from the namespace's own tf and tf_static topics.
    """
    remappings = ["--ros-args", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"] if local_tf else []
    rclpy.init(args=remappings, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = Node(f"s_agent_doctor_{os.getpid()}", namespace=namespace)
        return _examine(node, settings, duration_s)
    except InvalidNamespaceException as error:
        raise InputError(f"'{namespace}' is not a ROS namespace.") from error
    finally:
        rclpy.try_shutdown()


def _examine(node: Node, settings: Settings, duration_s: float) -> list[Finding]:
    next_sample_s = 0.0

    def on_capture(capture: Capture) -> None:
        nonlocal next_sample_s
        if time.monotonic() < next_sample_s:
            examination.skip()
        else:
            examination.add([capture])
            next_sample_s = time.monotonic() + _SAMPLE_PERIOD_S

    camera = CameraInput(node, settings.input, on_capture)
    examination = Examination(camera.stream, settings)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    end_s = time.monotonic() + duration_s
    while time.monotonic() < end_s:
        executor.spin_once(timeout_sec=_SAMPLE_PERIOD_S)
    if not camera.stream.topics:
        return [finding._replace(level="error") for finding in camera.findings()]
    topics_finding, *other_findings = examination.findings(time.time_ns())
    return [topics_finding, *camera.findings(), *other_findings]
