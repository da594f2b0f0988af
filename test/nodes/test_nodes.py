"""Real nodes, as colcon installed them, each in a process of its own."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import of_class, require

from s_agent_ros.evaluation.drift import Drift, write_drifted
from s_agent_ros.memory.store import read_scene
from s_agent_ros.resources import DEMO_BAG

pytestmark = pytest.mark.ros

PREFIX = Path(__file__).parents[2] / "build/ros/install/s_agent_ros"
PARAMS_FILE = PREFIX / "share/s_agent_ros/config/params.yaml"
SETTLED_AFTER_S = 10


@pytest.fixture
def start(tmp_path):
    is_confined = os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    require(is_confined and PREFIX.is_dir(), "needs the ROS build; run `make test`")
    processes = []

    def run(executable, *arguments, parameters=(), **options):
        overrides = [part for parameter in parameters for part in ("-p", parameter)]
        command = [PREFIX / "lib/s_agent_ros" / executable, *arguments]
        command += ["--ros-args", "--params-file", PARAMS_FILE, *overrides]
        processes.append(subprocess.Popen(command, cwd=tmp_path, text=True, **options))
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.communicate()


def ask(*arguments):
    client = Path(__file__).with_name("ros_client.py")
    return json.loads(subprocess.check_output([sys.executable, client, *map(str, arguments)]))


def edit(**request):
    command = [sys.executable, Path(__file__).with_name("ros_editor.py"), json.dumps(request)]
    return json.loads(subprocess.check_output(command))


def interrupt(process):
    """Twice, as the terminal and `ros2 launch` do."""
    for _ in range(2):
        process.send_signal(signal.SIGINT)
        time.sleep(0.02)
    assert process.wait(60) == 0


def settled_reply(question):
    """The reply once the map has stopped changing."""
    last_stamp = None
    for _ in range(30):
        reply = ask(question)
        if reply["objects"]["header"]["stamp"] == last_stamp:
            return reply
        last_stamp = reply["objects"]["header"]["stamp"]
        time.sleep(SETTLED_AFTER_S)
    pytest.fail("The map never settled.")


def check_live_mapping(start, bag, rate, question, metres):
    agent, perception = start("agent"), start("perception")
    assert start("play_bag", bag, f"--rate={rate}").wait(900) == 0
    answer = settled_reply(question)["answer"]
    print(answer["text"], answer["confidence"])
    assert answer["number"] == pytest.approx(metres, rel=0.1), answer["text"]
    assert [item["source"][:3] for item in answer["evidence"]] == ["kf_", "kf_"]
    direction = ask("Which way is the sofa?")["answer"]
    searched = ask("How many trombones are there?")["answer"]
    assert (searched["number"], "vlm_ground" in searched["steps"][1]["tool_call"]) == (0, True)
    assert ask("Where is the pink sofa?")["answer"]["gap"].startswith("No pink sofa")
    assert "libtorch" not in Path(f"/proc/{agent.pid}/maps").read_text()

    interrupt(perception)
    interrupt(agent)
    start("agent")
    again = ask(question)["answer"]
    for field in ("text", "number", "confidence", "evidence", "steps"):
        assert again[field] == answer[field]
    assert "No perception node" in ask("Where is the tuba?")["answer"]["gap"]
    assert ask("Which way is the sofa?")["answer"]["text"] == direction["text"]


@pytest.mark.models
def test_a_played_bag_with_a_loop_closure_is_mapped_and_outlives_a_restart(start, tmp_path):
    write_drifted(DEMO_BAG, bag := tmp_path / "drifted", Drift(has_path=True))
    check_live_mapping(start, bag, 0.5, "How far is the sofa from the refrigerator?", 2.95)
    scene = read_scene(tmp_path / "s_agent_map.db")
    assert scene.correction_count > 0
    for name, center in (("laptop", (4.4, 4.3)), ("sofa", (1.8, 4.55))):
        (found,) = of_class(scene, name)
        assert found.box.center[:2] == pytest.approx(center, abs=0.15)


@pytest.mark.slow
@pytest.mark.models
def test_the_lounge_through_the_live_nodes(start, data):
    check_live_mapping(start, data / "lounge/bag", 0.25, "How far is the sofa from the sink?", 4.05)


def test_the_agent_alone_serves_a_stored_map(start, s_agent, tmp_path):
    s_agent("import", DEMO_BAG.parent / "truth.json", "--map", tmp_path / "room.db")
    agent = start("agent", parameters=["map:=room.db"])

    reply = ask("How many chairs are there?")
    assert (reply["answer"]["value_json"], reply["answer"]["number"]) == ("2", 2)
    assert reply["answer"]["header"]["frame_id"] == reply["objects"]["header"]["frame_id"] == "map"
    (sofa,) = (item for item in reply["objects"]["objects"] if item["class_name"] == "sofa")
    assert (sofa["center_3d"]["x"], sofa["orientation"]["y"]) == pytest.approx((1.8, -1))
    markers = reply["markers"]["markers"]
    assert markers[0]["action"] == 3
    assert len({(marker["ns"], marker["id"]) for marker in markers}) == len(markers)
    assert sum(marker["ns"] == "boxes" for marker in markers) == len(reply["objects"]["objects"])

    ask("Where is the refrigerator?")
    assert "refrigerator_1 is" in ask("And how tall is it?")["answer"]["text"]

    facing_north = ask("Is the sofa to my left or right?", "map", 3, 2, math.pi / 2)["answer"]
    assert facing_north["value_json"] == '"left"'
    assert math.isnan(facing_north["number"])
    assert facing_north["observer"]["face_toward"]["y"] == pytest.approx(1)

    assert "frame 'odom'" in ask("Which way is the sofa?", "odom", 0, 0, 0)["answer"]["gap"]
    assert ask("")["answer"]["gap"] == "The question is empty."
    assert s_agent("ask", "--map", tmp_path / "room.db", "How many sofas?").status == 0

    assert edit(action="region", name="dining area", corners=[4.0, 3.0, 6.0, 5.0])[0]
    assert edit(action="delete", object_ids=["chair_1"]) == [True, "Deleted chair_1."]
    assert ask("How many chairs are in the dining area?")["answer"]["number"] == 1
    assert edit(action="merge", object_ids=["chair_2"]) == [
        False,
        "The edit: merge takes two object ids or more.",
    ]
    interrupt(agent)


@pytest.mark.parametrize(
    ("executable", "parameter", "cause"),
    [
        ("agent", "memory.min_veiws:=3", "unknown key 'memory.min_veiws'"),
        ("agent", f"map:={PARAMS_FILE}", "is not an S-Agent map"),
        ("perception", "models.detector:=/absent/owl", "Cannot load the model '/absent/owl'"),
    ],
)
def test_a_node_that_cannot_start_says_why(start, executable, parameter, cause):
    node = start(executable, parameters=[parameter], stderr=subprocess.PIPE)
    _, err = node.communicate(timeout=120)
    assert node.returncode == 2
    assert cause in err
    assert "Traceback" not in err
