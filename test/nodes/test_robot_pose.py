"""The agent node alone, while TF drives the robot."""

import math
import threading
import time
from contextlib import contextmanager

import pytest
from geometry_msgs.msg import TransformStamped
from ros_support import standing, wait_for
from tf2_msgs.msg import TFMessage
from visits import AROUND, CHAIR, visit

from s_agent_ros.nodes.messages.geometry_messages import header

pytestmark = pytest.mark.ros

TURN = "Which way should I turn to face the chair?"


def link(parent, child, stamp_ns, x=0.0, y=0.0, z=0.0, yaw_rad=0.0):
    message = TransformStamped(header=header(parent, stamp_ns), child_frame_id=child)
    place, turn = message.transform.translation, message.transform.rotation
    place.x, place.y, place.z = x, y, z
    turn.z, turn.w = math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)
    return message


@contextmanager
def publishing(node, links_at):
    """Publish TF at 20 Hz, with stamps from long ago, as a bag has them."""
    publisher, is_done = node.create_publisher(TFMessage, "/tf", 10), threading.Event()

    def run():
        while not is_done.wait(0.05):
            publisher.publish(TFMessage(transforms=links_at(time.monotonic_ns())))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


@pytest.fixture
def agent(start, tmp_path, vocabulary):
    visit(tmp_path / "s_agent_map.db", vocabulary, 0, CHAIR, poses=AROUND[::3])
    return lambda *parameters: start("agent", parameters=parameters)


def test_i_am_where_tf_puts_the_robot_until_tf_stops(agent, client, listener):
    agent()
    assert "does not link 'base_link' to 'map'" in wait_for(
        lambda: "link" in (gap := client.ask(TURN).gap) and gap
    )
    robot = {"x": 1.0, "y": 0.0, "z": 0.1, "yaw_rad": math.pi / 2}
    localiser = {}

    def links_at(stamp_ns):
        return [
            link("map", "odom", localiser.get("stamp_ns", stamp_ns), x=0.5),
            link("odom", "base_link", stamp_ns, **robot),
        ]

    with publishing(listener().node, links_at):
        wait_for(lambda: "turn 90° left" in client.ask(TURN).text)
        distance = client.ask("How far am I from the chair?")
        assert distance.number == pytest.approx(1.95, abs=0.05)
        assert client.ask(TURN).observer.stand_at.z == pytest.approx(0, abs=0.02)

        robot["x"] = -2.5
        wait_for(lambda: "turn 90° right" in client.ask(TURN).text)

        # Odometry goes on, but the localiser has hung.
        localiser["stamp_ns"] = time.monotonic_ns()
        wait_for(lambda: "has not updated 'odom'" in client.ask(TURN).gap)
        assert "turn 90° left" in client.ask(TURN, observer=standing(2, 0, math.pi / 2)).text
        assert client.ask("How tall is the chair?").status == "answered"

        localiser.clear()
        wait_for(lambda: "turn 90° right" in client.ask(TURN).text)
    wait_for(lambda: "has not updated" in client.ask(TURN).gap)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [((), "Name one in input.robot_frame"), (("input.robot_frame:=two/base_link",), "90° right")],
)
def test_one_of_two_robots_must_be_named(parameters, words, agent, client, listener):
    agent(*parameters)

    def links_at(stamp_ns):
        return [
            link("map", f"{name}/base_link", stamp_ns, x=x, yaw_rad=math.pi / 2)
            for name, x in (("one", 2.0), ("two", -2.0))
        ]

    with publishing(listener().node, links_at):
        wait_for(lambda: words in client.ask(TURN).text)
