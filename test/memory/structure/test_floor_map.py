import numpy as np
import pytest
from block_world import Block, BlockWorld, build

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.floor_map import FREE, OCCUPIED, UNSEEN
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.memory.structure.floor_mapping import build_floor_map
from s_agent_ros.settings import Settings

WALLS = [
    Block("wall", (-2.1, -1.6, 0), (-2, 1.6, 2.5)),
    Block("wall", (2, -1.6, 0), (2.1, 1.6, 2.5)),
    Block("wall", (-2.1, -1.6, 0), (2.1, -1.5, 2.5)),
    Block("wall", (-2.1, 1.5, 0), (2.1, 1.6, 2.5)),
]
SUITCASE = Block("suitcase", (1, -0.3, 0), (1.4, 0.3, 0.7))


def turning_around(angles_deg):
    angles = np.radians(angles_deg)
    return [Pose.looking_at((0, 0, 1.3), (np.cos(angle), np.sin(angle), 0.8)) for angle in angles]


def state_at(floor, x, y):
    rows, columns, _, on_grid = floor.indices(np.array([[x, y, 0]]))
    return floor.cells[rows, columns].item() if on_grid else UNSEEN


def test_a_half_seen_room_has_free_occupied_and_unseen_floor(tmp_path, vocabulary):
    world = BlockWorld(SUITCASE, *WALLS)
    path = build(tmp_path / "map.db", world, turning_around([-40, -20, 0, 20, 40]), vocabulary)
    with open_map(path, create=True) as scene_map:
        floor = build_floor_map(scene_map.keyframes, scene_map.snapshot().floor_z_m)
    assert [state_at(floor, *spot) for spot in [(0.6, 0), (1.2, 0), (-1, 0)]] == [
        FREE,
        OCCUPIED,
        UNSEEN,
    ]
    with open_agent(path, Settings(), world.models, None, vocabulary) as agent:
        answer = agent.ask("How big is the room?")
    assert ("at least" in answer.text, answer.confidence) == (True, "low")


def test_the_area_of_a_room_seen_all_round(tmp_path, vocabulary):
    world = BlockWorld(SUITCASE, *WALLS)
    path = build(tmp_path / "map.db", world, turning_around(range(0, 360, 20)), vocabulary)
    with open_agent(path, Settings(), world.models, None, vocabulary) as agent:
        answer = agent.ask("What is the area of the room?")
    assert (answer.value, answer.unit) == (pytest.approx(12, rel=0.06), "m²")
    assert answer.confidence == "medium"
