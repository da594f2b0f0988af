"""Recordings through the nodes, with the real models."""

import math
import os
import subprocess
import time
from pathlib import Path

import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from ros_support import ids, interrupt, wait_for
from s_agent_ros.msg import ObjectList
from support import of_class

from s_agent_ros.evaluation.bag_writer import BagWriter
from s_agent_ros.evaluation.drift import Drift, write_drifted
from s_agent_ros.memory.scene.object_list import ObjectList as ObjectRecords
from s_agent_ros.memory.scene.snapshot import keyframe_id_of
from s_agent_ros.memory.storage.reader import read_scene, read_scene_and_keyframes
from s_agent_ros.sensors.bags.reader import BagReader
from s_agent_ros.support.resources import DEMO_BAG

pytestmark = [pytest.mark.ros, pytest.mark.models]

SETTLED_AFTER_S = 10


def wait_until_settled(listener):
    lists, count = listener.hear(ObjectList, "/s_agent/objects"), None
    while count != (count := len(lists)):
        time.sleep(SETTLED_AFTER_S)


def is_denied_or_doubted(answer, word):
    """A count of 0 is withheld while something in the map could still be the thing."""
    if answer.gap:
        return answer.gap.startswith(f"No {word} is confirmed")
    return answer.number == 0


@pytest.fixture
def check_live_mapping(start, client, listener, model_cache):
    def check(bag, rate, question, metres):
        agent, heard = start("agent"), listener()
        perception = start("perception", parameters=[f"models.output_cache:={model_cache}"])
        assert start("play_bag", bag, f"--rate={rate}").wait(900) == 0
        wait_until_settled(heard)
        answer = client.ask(question)
        assert answer.number == pytest.approx(metres, rel=0.1), answer.text
        assert [item.source[:3] for item in answer.evidence] == ["kf_", "kf_"]
        assert heard.values("perception: link")["dropped"] == "0"
        direction = client.ask("Which way is the sofa?")
        searched = client.ask("How many trombones are there?")
        assert is_denied_or_doubted(searched, "trombone"), searched.text
        assert any("vlm_ground" in step.tool_call for step in searched.steps)
        assert client.ask("Where is the pink sofa?").gap.startswith("No pink sofa")
        assert "libtorch" not in Path(f"/proc/{agent.pid}/maps").read_text()

        count = int(heard.values("perception: frames")["things looked for"])
        extra = Parameter("detection.extra_things", value="wheelbarrow").to_parameter_msg()
        heard.call(SetParameters, "/agent/set_parameters", parameters=[extra])
        wait_for(lambda: int(heard.values("perception: frames")["things looked for"]) == count + 1)
        assert is_denied_or_doubted(client.ask("How many wheelbarrows are there?"), "wheelbarrow")

        interrupt(perception)
        interrupt(agent)
        heard.statuses.clear()
        start("agent")
        wait_for(lambda: heard.values("agent: cameras")["cameras"])
        again = client.ask(question)
        for field in ("text", "number", "confidence", "evidence", "steps"):
            assert getattr(again, field) == getattr(answer, field)
        assert "No perception node" in client.ask("Where is the tuba?").gap
        assert client.ask("Which way is the sofa?").text == direction.text

    return check


@pytest.mark.xdist_group("demo room")
def test_a_played_bag_with_a_loop_closure_is_mapped_and_outlives_a_restart(
    check_live_mapping, tmp_path
):
    write_drifted(DEMO_BAG, bag := tmp_path / "drifted", Drift(has_path=True))
    check_live_mapping(bag, 0.5, "How far is the sofa from the refrigerator?", 2.95)
    scene = read_scene(tmp_path / "s_agent_map.db")
    assert scene.correction_count > 0
    for name, center in (("laptop", (4.4, 4.3)), ("sofa", (1.8, 4.55))):
        (found,) = of_class(scene, name)
        assert found.box.center[:2] == pytest.approx(center, abs=0.15)


@pytest.mark.slow
def test_the_lounge_through_the_live_nodes(check_live_mapping, data):
    check_live_mapping(data / "lounge/bag", 0.25, "How far is the sofa from the sink?", 4.05)


@pytest.mark.slow
def test_the_lounge_at_its_own_speed(start, listener, data, tmp_path):
    start("agent")
    start("perception")
    assert start("play_bag", data / "lounge/bag", "--rate=1").wait(900) == 0
    wait_until_settled(heard := listener())
    scene = read_scene(tmp_path / "s_agent_map.db")
    print(dict(heard.values("perception: frames")), ids(scene.confirmed_objects))
    *truths, foosball = ObjectRecords.read(data / "lounge/truth.json").objects
    for truth in truths:
        if truth.class_name in ("sofa", "backpack", "table"):
            centers = [item.box.center for item in of_class(scene, truth.class_name)]
            # The foosball table is not in the vocabulary, and may pass for a table.
            if truth.class_name == "table":
                centers = [
                    center for center in centers if math.dist(center, foosball.center_3d) > 0.3
                ]
            assert len(centers) == 1 + (truth.class_name == "table")
            assert min(math.dist(it, truth.center_3d) for it in centers) < 0.3


@pytest.mark.slow
def test_two_nodes_with_half_of_the_lounge_each_find_one_sofa(
    start, client, listener, data, tmp_path
):
    start("agent")
    players = []
    for name, half in zip(
        ("front", "rear"), write_halves(data / "lounge/bag", tmp_path), strict=True
    ):
        remappings = [f"{topic}:=/{name}{topic}" for topic in BagReader(half).topics]
        color_topic = f"/{name}/camera/camera/color/image_raw"
        start(
            "perception",
            parameters=[f"input.color_topic:={color_topic}"],
            remappings=[f"__node:={name}", *remappings],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
        )
        players.append(start("play_bag", half, "--rate=0.25", remappings=remappings))
    assert [player.wait(900) for player in players] == [0, 0]
    wait_until_settled(heard := listener())
    print({name: dict(heard.values(name)) for name in heard.statuses if "camera" not in name})
    (sofa,) = of_class(scene := read_scene(tmp_path / "s_agent_map.db"), "sofa")
    print([item.object_id for item in scene.confirmed_objects], sofa.box.center, sofa.box.extent)
    with read_scene_and_keyframes(tmp_path / "s_agent_map.db") as (_, keyframes):
        views = [keyframes.view(keyframe_id_of(clue.view)) for clue in sofa.visual_clues]
    assert len({view.odometry.run_ns for view in views}) == 2
    assert sofa.box.center == pytest.approx((1.68, 0.91, 0.43), abs=0.3)
    assert client.ask("How many sofas are there?").number == 1


def write_halves(bag, folder):
    reader = BagReader(bag)
    records = list(reader.serialized(reader.topics))
    middle_ns = (records[0][1] + records[-1][1]) // 2
    for is_second in (False, True):
        with BagWriter(path := folder / f"half_{is_second:d}") as half:
            for topic, at_ns, payload in records:
                if topic == "/tf_static" or (at_ns > middle_ns) == is_second:
                    half.write_serialized(topic, reader.types[topic], at_ns, payload)
        yield path


def test_a_model_that_cannot_be_loaded_is_named(start):
    node = start("perception", parameters=["models.detector:=/absent/owl"], stderr=subprocess.PIPE)
    _, err = node.communicate(timeout=120)
    assert (node.returncode, "Traceback" in err) == (2, False)
    assert "Cannot load the model '/absent/owl'" in err
