"""Measures answer latency and memory while a fast camera keeps the real detector busy.

usage: toolchain/with-ros python benchmarks/live_load.py [MINUTES]

The demo room's frames are published forwards and then backwards, in a loop. The images are raw,
640 x 480 at 30 Hz, and TF is published at 200 Hz.
"""

import itertools
import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
from array import array
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Transform, TransformStamped
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from s_agent_ros.agent.answer_reuse import REUSED
from s_agent_ros.nodes.client import Client
from s_agent_ros.nodes.messages.geometry_messages import header, pose_to_message, vector
from s_agent_ros.nodes.rviz.map_messages import image_to_message
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.sensors.frame import NS_PER_S, Frame
from s_agent_ros.support.resources import DEMO_BAG

IMAGE_HZ = 30
TF_HZ = 200
QUESTION_HZ = 4
IMAGES_PER_FRAME = 15  # Each frame is repeated, because the room was recorded at 2 Hz.
IDLE_S = 20
CAMERA_FRAME = "camera_optical_frame"
QUESTIONS = (
    "How far is the sofa from the refrigerator?",
    "How many sofas are there?",
    "How long is the sofa, in centimetres?",
    "Is the refrigerator to my left or my right?",
    "Where is the refrigerator?",
    "What is closest to the sofa?",
)


def messages_of(frame: Frame) -> tuple[Image, Image, CameraInfo]:
    """Return the frame's colour, depth and CameraInfo messages."""
    height, width = frame.depth_m.shape
    counts = np.rint(1000 * np.nan_to_num(frame.depth_m)).astype("<u2")
    depth = Image(height=height, width=width, encoding="16UC1", step=2 * width)
    depth.data = array("B", counts.tobytes())
    info = CameraInfo(height=height, width=width, k=frame.intrinsics.matrix.ravel())
    return image_to_message(frame.color, CAMERA_FRAME, 0), depth, info


def publish_camera() -> None:
    frames = list(open_recording(DEMO_BAG, InputConfig()).frames())
    images = [messages_of(frame) for frame in frames]
    order = np.repeat([*range(len(frames)), *range(len(frames) - 2, 0, -1)], IMAGES_PER_FRAME)
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("camera")
    topics = {"color/image_raw": Image, "depth/image_raw": Image, "color/camera_info": CameraInfo}
    publishers = [
        node.create_publisher(kind, f"/camera/{topic}", 10) for topic, kind in topics.items()
    ]
    tf = node.create_publisher(TFMessage, "/tf", 100)
    start_ns, tick_hz = time.time_ns(), np.lcm(IMAGE_HZ, TF_HZ).item()
    for tick in itertools.count():
        at_ns = start_ns + tick * NS_PER_S // tick_hz
        image_number, ticks_since_image = divmod(tick, tick_hz // IMAGE_HZ)
        is_image_due = ticks_since_image == 0
        is_tf_due = tick % (tick_hz // TF_HZ) == 0
        if is_tf_due or is_image_due:
            time.sleep(max(0, (at_ns - time.time_ns()) / NS_PER_S))
        # TF gives the nearest image's pose, so that interpolating at an image's stamp is exact.
        nearest_image = image_number + round(ticks_since_image * IMAGE_HZ / tick_hz)
        shown = order[nearest_image % len(order)]
        if is_tf_due:
            pose = frames[shown].pose
            link = Transform(
                translation=vector(pose.position), rotation=pose_to_message(pose).orientation
            )
            stamped = TransformStamped(
                header=header("map", at_ns), child_frame_id=CAMERA_FRAME, transform=link
            )
            tf.publish(TFMessage(transforms=[stamped]))
        if is_image_due:
            for publisher, message in zip(publishers, images[shown], strict=True):
                message.header = header(CAMERA_FRAME, at_ns)
                publisher.publish(message)


def latencies_ms(client: Client, duration_s: float) -> list[float]:
    """Ask questions for `duration_s`, and return the latencies of answers that were not reused."""
    latencies, end_s = [], time.monotonic() + duration_s
    for question in itertools.cycle(QUESTIONS):
        started_s = time.monotonic()
        # The Agent Memory reuses an answer only for identical text, so trailing spaces prevent it.
        answer = client.ask(question + " " * (time.time_ns() // 1000 % 1500))
        if answer.status == "answered" and REUSED not in answer.assumptions:
            latencies.append(1000 * (time.monotonic() - started_s))
        if time.monotonic() > end_s:
            break
        time.sleep(1 / QUESTION_HZ)
    return latencies


def resident_mb(process: subprocess.Popen[bytes]) -> int:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) // 1024


def print_diagnostics() -> None:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node, statuses = rclpy.create_node("benchmark"), {}

    def on_diagnostics(message: DiagnosticArray) -> None:
        statuses.update({status.name: status.values for status in message.status})

    node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 10)
    while not {"perception: frames", "agent: map"} <= statuses.keys():
        rclpy.spin_once(node)
    for name, values in statuses.items():
        short_values = [f"{entry.key} {entry.value}" for entry in values if len(entry.value) < 9]
        print(f"{name}: {', '.join(short_values)}")


def main() -> None:
    minutes = int(sys.argv[1]) if sys.argv[1:] else 10
    with ExitStack() as running:
        folder = running.enter_context(tempfile.TemporaryDirectory())
        nodes = {}
        for name in ("agent", "perception"):
            command = [sys.executable, "-m", f"s_agent_ros.nodes.{name}"]
            nodes[name] = running.enter_context(subprocess.Popen(command, cwd=folder))
            running.callback(nodes[name].terminate)
        camera = multiprocessing.get_context("spawn").Process(target=publish_camera, daemon=True)
        camera.start()
        client = running.enter_context(Client())
        started_s = time.monotonic()
        while not {"sofa", "refrigerator"} <= {item.class_name for item in client.objects()}:
            time.sleep(2)

        print(f"The objects to ask about were mapped in {time.monotonic() - started_s:.0f} s.")
        loaded = []
        print("minute  answers  median ms  95th ms  agent MB  perception MB")
        for minute in range(1, minutes + 1):
            latest = latencies_ms(client, 60)
            loaded += latest
            median, high = np.percentile(latest, (50, 95))
            agent_mb, perception_mb = map(resident_mb, nodes.values())
            row = f"{len(latest):9}{median:11.0f}{high:9.0f}{agent_mb:10}{perception_mb:15}"
            print(f"{minute:6}{row}", flush=True)
        print_diagnostics()
        camera.terminate()
        nodes["perception"].terminate()
        nodes["perception"].wait()
        idle_ms = np.percentile(latencies_ms(client, IDLE_S), 95)
        loaded_ms = np.percentile(loaded, 95)
        print(
            f"95th percentile of {len(loaded)} answers: {loaded_ms:.0f} ms, "
            f"{loaded_ms / idle_ms:.1f} times the {idle_ms:.0f} ms of an idle agent."
        )


if __name__ == "__main__":
    main()
