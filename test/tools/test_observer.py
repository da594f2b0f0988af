"""Distances from "me" are along the floor, however high the camera is."""

from dataclasses import replace

import pytest
from flat import ask
from support import placed

from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.snapshot import Scene

OBJECTS = (
    placed("table_1", (1.14, 0, 0.25), (1, 1, 0.5)),
    placed("picture_1", (0, 0.91, 1.5), (0.6, 0.02, 0.4)),
    placed("lamp_1", (-1.7, 0, 2.3), (0.4, 0.4, 0.2)),
)


@pytest.mark.parametrize("floor_z_m", [0.0, None])
@pytest.mark.parametrize("height_m", [0, 0.3, 1.4])
@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How far am I from table_1?", 0.64),
        ("How far away is the lamp?", 1.5),
        ("What is closest to me?", "table"),
        ("Which is closer to me, the picture or the table?", "table"),
        ("Is the table within 0.8 m of me?", True),
        ("How many things are within 1 m of me?", 2),
    ],
)
def test_the_camera_s_height_changes_no_distance(question, value, height_m, floor_z_m):
    camera = Pose.looking_at((0, 0, height_m), (1, 0, 0))
    scene = Scene("map", OBJECTS, camera_pose=camera, floor_z_m=floor_z_m)
    assert ask(question, scene).value == value
    given = Observer((0, 0, height_m), (1, 0, 0))
    assert ask(question, replace(scene, camera_pose=None), given).value == value


def test_a_thing_on_the_storey_below_is_not_at_my_feet():
    sofa = placed("sofa_1", (0, 0, 0.4), (2, 0.9, 0.8))
    scene = Scene("map", (sofa,), camera_pose=Pose.looking_at((0, 0, 4), (1, 0, 4)), floor_z_m=3)
    assert ask("How far am I from the sofa?", scene).value == pytest.approx(2.2)
