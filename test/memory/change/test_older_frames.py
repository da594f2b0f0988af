"""Frames that are mapped after newer ones."""

import numpy as np
import pytest
from block_world import UNNOTICED, Block, build
from visits import AROUND, BACKPACK, CHAIR, HOUR_NS, MONDAY_NS, event_kinds, room, visit

from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.sensors.frame import NS_PER_S

CRATE = Block(UNNOTICED, (0.4, -0.9, 0), (0.9, -0.4, 0.5))
MONTH_HOURS = 720


def summary(scene):
    objects = {
        item.object_id: (item.box.center.round(1).tolist(), item.status, item.history)
        for item in scene.confirmed_objects
    }
    return objects, scene.latest_ns, scene.visit_start_ns, scene.camera_pose.position.tolist()


@pytest.mark.parametrize("hour", [-MONTH_HOURS, -0.05])
@pytest.mark.parametrize(
    "older",
    [
        (CHAIR, BACKPACK.moved(-0.5, 0.8), CRATE.moved(-1.2, -0.6)),
        (CHAIR.moved(0.3, 0), None),
    ],
    ids=["moved", "slid and absent"],
)
def test_older_frames_leave_the_present_as_it_is(tmp_path, vocabulary, hour, older):
    path = tmp_path / "map.db"
    present = visit(path, vocabulary, 0, CHAIR, BACKPACK, CRATE)
    # Two laps on the same path are enough for newer keyframes to seem redundant.
    build(path, room(*older), AROUND[::-1] * 3, vocabulary, MONDAY_NS + int(hour * HOUR_NS))
    scene = read_scene(path)
    assert summary(scene) == summary(present)
    assert scene.find("chair_1").last_seen_ns == present.find("chair_1").last_seen_ns


def test_older_frames_do_not_bring_back_what_has_gone(tmp_path, vocabulary):
    path = tmp_path / "map.db"
    visit(path, vocabulary, 0, CHAIR, BACKPACK)
    visit(path, vocabulary, 2, CHAIR)
    scene = visit(path, vocabulary, 1, CHAIR, BACKPACK)
    assert event_kinds(scene) == {"backpack_1": ["went_missing"], "chair_1": []}


def test_older_frames_add_what_no_newer_frame_shows(tmp_path, vocabulary):
    path, far = tmp_path / "map.db", np.array([20.0, 0, 0])
    visit(path, vocabulary, 0, CHAIR)

    def elsewhere(frame):
        return type(frame.pose)(frame.pose.position + far, frame.pose.rotation)

    scene = visit(path, vocabulary, -MONTH_HOURS, None, BACKPACK, pose=elsewhere)
    assert event_kinds(scene) == {"backpack_1": [], "chair_1": []}
    assert scene.find("backpack_1").last_seen_ns < MONDAY_NS < scene.latest_ns


def test_a_simulator_s_second_run_is_the_later_one(tmp_path, vocabulary):
    path = tmp_path / "map.db"
    build(path, room(CHAIR, BACKPACK), AROUND, vocabulary, 500 * NS_PER_S)
    build(path, room(CHAIR), AROUND, vocabulary, 0)
    assert event_kinds(read_scene(path)) == {"backpack_1": ["went_missing"], "chair_1": []}
