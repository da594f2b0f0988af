"""Running the demo through the live nodes, each in a process of its own."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rclpy
from rclpy.node import Node

from s_agent_ros.msg import ObjectList
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.client import Client
from s_agent_ros.sensors.frame import Message
from s_agent_ros.support.resources import CONFIG_DIR, DEMO_BAG, DEMO_QUESTIONS

_PLAYBACK_RATE = 0.5
_SETTLED_AFTER_S = 12.0


def main() -> None:
    rclpy.init()
    node = Node("demo")
    parameters = ("--ros-args", "--params-file", str(CONFIG_DIR / "params.yaml"))
    with ExitStack() as resources:
        map_path = Path(resources.enter_context(tempfile.TemporaryDirectory())) / "room.db"
        nodes = [
            resources.enter_context(_run_module("agent", *parameters, "-p", f"map:={map_path}")),
            resources.enter_context(_run_module("perception", *parameters)),
        ]
        player = resources.enter_context(
            _run_module("play_bag", str(DEMO_BAG), f"--rate={_PLAYBACK_RATE}")
        )
        _wait_until_mapped(node, player, nodes)
        client = resources.enter_context(Client())
        for question in DEMO_QUESTIONS:
            print(f"\n> {question}\n{_format_answer(client.ask(question))}")
    rclpy.try_shutdown()


@contextmanager
def _run_module(module: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", f"s_agent_ros.nodes.{module}", *arguments]
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


def _wait_until_mapped(
    node: Node, player: subprocess.Popen[bytes], nodes: list[subprocess.Popen[bytes]]
) -> None:
    """Wait until the bag has ended and the object list has stopped changing."""
    changed_s, object_count = time.monotonic(), 0

    def on_objects(message: Message) -> None:
        nonlocal changed_s, object_count
        if len(message.objects) != object_count:
            print(f"Confirmed objects: {len(message.objects)}", file=sys.stderr)
        changed_s, object_count = time.monotonic(), len(message.objects)

    node.create_subscription(ObjectList, interfaces.OBJECTS_TOPIC, on_objects, interfaces.LATCHED)
    while player.poll() is None or time.monotonic() - changed_s < _SETTLED_AFTER_S:
        if player.returncode or any(process.poll() is not None for process in nodes):
            sys.exit("A node has stopped; its message is above.")
        rclpy.spin_once(node, timeout_sec=0.5)


def _format_answer(answer: Message) -> str:
    if answer.status == "gap":
        return f"Gap: {answer.gap}\nMitigation: {answer.mitigation}"
    evidence = "".join(f"- {item.object_id}, from {item.source}\n" for item in answer.evidence)
    return f"Final Answer: {answer.text}\n{evidence}Confidence: {answer.confidence}"


if __name__ == "__main__":
    main()
