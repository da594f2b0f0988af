import pytest
from block_world import Block, BlockWorld, build, orbit

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.storage.reader import read_scene, read_scene_and_keyframes
from s_agent_ros.settings import Settings

DESK = Block("desk", (-0.4, -0.6, 0), (0.7, 0.6, 0.75))
PARTITION = Block("wall", (0.7, -0.6, 0), (0.75, 0.6, 1.6))
BOOK = Block("book", (0.15, -0.1, 0.75), (0.35, 0.1, 0.79))
CUBICLE = BlockWorld(DESK, PARTITION, BOOK)
OVER_THE_DESK = [Pose.looking_at((0, y, 1.2), (0.25, y, 0.75)) for y in (-0.1, -0.03, 0.03, 0.1)]
AT_THE_FLOOR = Pose.looking_at((-0.5, 0, 1.3), (-3, 0, 0))


def floors_m(path):
    """Return the map's floor, and then each keyframe's."""
    with read_scene_and_keyframes(path) as (scene, keyframes):
        return [scene.floor_z_m, *(view.floor_z_m for view in keyframes.views.values())]


@pytest.mark.parametrize("origin_z_m", [0, 0.75, 1.2])
def test_a_desk_is_not_the_floor_wherever_the_origin_is(origin_z_m, tmp_path, vocabulary):
    shift = Pose.from_yaw((0, 0, -origin_z_m), 0)
    path = tmp_path / "map.db"
    build(path, CUBICLE, OVER_THE_DESK, vocabulary, pose=lambda frame: shift @ frame.pose)
    assert set(floors_m(path)) == {None}
    assert "book" in [item.class_name for item in read_scene(path).confirmed_objects]
    with open_agent(path, Settings(), CUBICLE.models, None, vocabulary) as agent:
        assert agent.ask("Is the book on the floor?").value is not True


@pytest.mark.parametrize("floor_z_m", [0, -0.2, 7])
def test_a_camera_just_above_the_floor_finds_it(floor_z_m, tmp_path, vocabulary):
    world = BlockWorld(None, floor_z_m=floor_z_m, walls=((-2, -2), (2, 2)))
    eye_z_m = floor_z_m + 0.2
    poses = [Pose.looking_at((0, 0, eye_z_m), (1, y, eye_z_m)) for y in (-1, 0, 1)]
    path = build(tmp_path / "map.db", world, poses, vocabulary)
    assert floors_m(path) == pytest.approx([floor_z_m] * 4, abs=0.02)


def test_a_floor_that_is_seen_later_reaches_the_earlier_keyframes(tmp_path, vocabulary):
    path = build(tmp_path / "map.db", CUBICLE, [*OVER_THE_DESK, AT_THE_FLOOR], vocabulary)
    assert floors_m(path) == pytest.approx([0] * 6, abs=0.02)


def test_a_table_far_below_the_camera_gives_way_to_the_floor_for_good(tmp_path, vocabulary):
    world = BlockWorld(Block("table", (-0.7, -0.9, 0), (0.7, 0.9, 0.5)))
    from_above = Pose.looking_at((0, 0, 1.7), (0.01, 0, 0))
    path = build(tmp_path / "map.db", world, [from_above], vocabulary)
    # Each later visit has a new front end, which knows nothing of the map's floor.
    build(path, world, orbit((0, 0, 0.3), count=3), vocabulary, start_ns=10**10)
    build(path, world, [from_above], vocabulary, start_ns=10**11)
    assert floors_m(path) == pytest.approx([0] * 6, abs=0.02)


def test_a_floor_at_the_top_of_some_steps_stays_a_floor(tmp_path, vocabulary):
    world = BlockWorld(Block("floor", (-9, -9, 0), (0, 9, 0.5)))
    poses = [
        Pose.looking_at((-0.5, 0, 1.8), (-3, 0, 0.5)),
        Pose.looking_at((1, 0, 1.3), (4, 0, 0)),
    ]
    path = build(tmp_path / "map.db", world, poses, vocabulary)
    assert floors_m(path) == pytest.approx([0, 0.5, 0], abs=0.02)
