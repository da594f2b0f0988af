"""What a room of blocks tells while only a part of it has been seen."""

import numpy as np
import pytest
from block_world import COLOR_NAMES, Block, BlockWorld, build, orbit
from scipy.spatial.transform import Rotation

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.settings import Settings

BLOCKS = [
    Block("suitcase", (-0.5, -0.5, 0), (-0.1, -0.1, 0.7)),
    Block("backpack", (0.2, -0.5, 0), (0.5, -0.2, 0.45)),
    Block("chair", (-0.2, 0.2, 0), (0.3, 0.7, 0.8)),
]


@pytest.fixture(scope="module")
def agent(tmp_path_factory, vocabulary):
    world, path = BlockWorld(*BLOCKS), tmp_path_factory.mktemp("blocks") / "map.db"
    build(path, world, orbit(np.array([0, 0, 0.3])), vocabulary)
    with open_agent(path, Settings(), world.models, None, vocabulary) as agent:
        yield agent


@pytest.mark.parametrize(("block", "color"), [*zip(BLOCKS, COLOR_NAMES, strict=False)])
def test_a_colour_comes_from_the_object_s_own_pixels(agent, block, color):
    assert agent.ask(f"What colour is the {block.label}?").value == color


def test_the_trail_tells_where_the_camera_was(agent):
    then = orbit(np.array([0, 0, 0.3]))[-4].position
    assert agent.ask("Where were you 3 seconds ago?").value[:2] == pytest.approx(then[:2], abs=0.05)
    assert agent.ask("Where were you 3 hours ago?").status == "gap"


def test_the_next_view_is_reachable_and_faces_what_was_not_seen(tmp_path, vocabulary):
    world = BlockWorld(BLOCKS[0].moved(2, 1), walls=((-3, -2), (3, 2)))
    poses = [
        Pose.looking_at((x, 0, 1.2), (x + np.cos(angle), np.sin(angle), 0.6))
        for x in (0, 0.5)
        for angle in np.radians([-60, -30, 0, 30, 60])
    ]
    path = build(tmp_path / "map.db", world, poses, vocabulary)
    with open_agent(path, Settings(), world.models, None, vocabulary) as agent:
        answer = agent.ask("Where should I look next?")
        (room,) = agent.storeys()[0].rooms
    assert not room.is_complete
    assert answer.route[0][:2] == pytest.approx((0.5, 0), abs=0.1)
    ahead = Rotation.from_quat(answer.goal.quaternion_xyzw).apply((1, 0, 0))
    assert ahead[0] < 0
