"""The house's rooms through edits, visits and corrections, and in each interface."""

import json
from dataclasses import replace

import numpy as np
import pytest
from house import GROUND, HOUSE, standing_at

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.api import SpatialMemory
from s_agent_ros.evaluation.flats.scores import score_flat
from s_agent_ros.evaluation.flats.tour import map_flat
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.settings import Settings

IN_KITCHEN, IN_LIVING_ROOM = np.array([1.5, 3.5, 1]), np.array([5.5, 3.5, 1])
WEST_END = standing_at(0.7, 0.8)


def rooms_at(path, *points):
    with open_agent(path, Settings()) as agent:
        return [agent.storeys()[0].room_at(point) for point in points]


def value_of(path, question, **settings):
    with open_agent(path, Settings(**settings)) as agent:
        return agent.ask(question, WEST_END).value


def test_every_room_and_doorway_is_found_once(house):
    scores = score_flat(HOUSE, house, Settings())
    assert (scores.storeys, scores.rooms_found_once) == ([True] * 2, [True] * 5)
    assert (scores.kinds_right, scores.doorways_found) == ([True] * 5, [True] * 3)
    assert not any([*scores.false_rooms, *scores.false_doorways, *scores.through_wall])
    assert np.abs(scores.area_errors).max() < 0.05


def test_a_room_keeps_its_id_and_its_user_s_name_on_another_visit(house, s_agent):
    kitchen, living_room = rooms_at(house, IN_KITCHEN, IN_LIVING_ROOM)
    assert s_agent("edit", "--map", house, "rename", kitchen.room_id, "lab").status == 0
    emptied = replace(GROUND, furniture=GROUND.furniture[3:])
    again = replace(HOUSE, storeys=[emptied], camera_height_m=1.1)
    map_flat(again, house, Settings(), start_ns=86_400 * NS_PER_S)
    rooms = rooms_at(house, IN_KITCHEN, IN_LIVING_ROOM)
    assert [(room.room_id, room.name) for room in rooms] == [
        (kitchen.room_id, "lab"),
        (living_room.room_id, ""),
    ]
    assert value_of(house, "Which room is the table in?") == "lab"


def test_a_user_s_name_wins_over_another_room_s_kind(house, s_agent):
    (living_room,) = rooms_at(house, IN_LIVING_ROOM)
    s_agent("edit", "--map", house, "rename", living_room.room_id, "bedroom")
    assert value_of(house, "Is the sofa in the bedroom?") is True
    assert value_of(house, "How many bedrooms are there?") == 2


def test_rooms_keep_their_ids_when_a_correction_moves_the_keyframes(house, s_agent):
    kitchen, living_room = rooms_at(house, IN_KITCHEN, IN_LIVING_ROOM)
    s_agent("edit", "--map", house, "rename", kitchen.room_id, "lab")
    # This puts the kitchen where the living room was.
    shift = Pose.from_yaw((4, -0.3, 0), 0.1)
    with open_map(house, create=True) as scene_map, scene_map.transaction():
        views = scene_map.keyframes.views
        scene_map.move_keyframes({key: shift @ view.pose for key, view in views.items()})
    rooms = rooms_at(house, shift.apply(IN_KITCHEN), shift.apply(IN_LIVING_ROOM))
    assert [room.room_id for room in rooms] == [kitchen.room_id, living_room.room_id]
    assert rooms[0].area_m2 == pytest.approx(kitchen.area_m2, rel=0.05)


def test_a_user_s_region_wins_and_belongs_to_one_storey(house, s_agent):
    corners = 2, 2, 3.5, 5.7
    edited = s_agent("edit", "--map", house, "region", "pantry", *corners, "--storey", "storey_1")
    assert edited.status == 0, edited.err
    assert value_of(house, "Which room is the sink in?") == "pantry"
    assert value_of(house, "What is in the pantry?") == ["cardboard box", "sink", "table"]

    assert s_agent("forget", "--map", house, "--region", "pantry").status == 0
    classes = {item.class_name for item in read_scene(house).confirmed_objects}
    assert ("sink" in classes, "microwave" in classes) == (False, True)


def test_an_answer_for_one_robot_is_not_reused_for_a_wider_one(house):
    assert value_of(house, "Can you get to the sofa?") is True
    assert value_of(house, "Can you get to the sofa?", robot={"width_m": 0.9}) is False


def test_the_command_line_and_the_api_give_the_same(house, s_agent, tmp_path):
    picture = tmp_path / "route.png"
    arguments = "--map", house, "--from", "the sink", "--json", "--picture", picture
    answer = json.loads(s_agent("route", "the sofa", *arguments).out)
    listed = json.loads(s_agent("rooms", "--map", house, "--json").out)["storeys"]
    with SpatialMemory(house) as memory:
        route = memory.route("the sofa", start="the sink").route
        room_counts = [len(storey.rooms) for storey in memory.storeys()]
        assert memory.call_tool("rooms", aspect="storeys").value == 2
    assert len(route) > 3
    assert answer["route"] == list(map(list, route))
    assert [len(storey["rooms"]) for storey in listed] == room_counts == [3, 2]
    assert picture.stat().st_size > 10_000
    assert s_agent("route", "the bed", *arguments).status == 3


def test_the_report_has_each_storey(house, s_agent, tmp_path):
    assert s_agent("report", "--map", house, "--out", tmp_path / "house.html").status == 0
    page = (tmp_path / "house.html").read_text()
    assert all(name in page for name in ("storey_1", "storey_2", "room_5", "bedroom"))
