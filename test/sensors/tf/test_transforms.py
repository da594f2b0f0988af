import numpy as np
import pytest
from pytransform3d import transformations
from scipy.spatial.transform import Rotation, Slerp

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.tf.transforms import Transform, TransformBuffer


def transform_at(parent, child, time_s, x=0.0, rotation=(0, 0, 0, 1)):
    return Transform(parent, child, round(time_s * 1e9), (x, 0, 0), tuple(rotation))


def buffer_of(*transforms):
    buffer = TransformBuffer(max_gap_s=2)
    for transform in transforms:
        buffer.add(transform)
    return buffer


def test_a_chain_with_a_branch_matches_a_reference_library():
    turns = Rotation.from_quat(np.random.default_rng(1).normal(size=(4, 4)))
    first, second, mount, dock = turns.as_quat()
    buffer = buffer_of(
        transform_at("odom", "base", 2, 3, second), transform_at("odom", "base", 1, 1, first)
    )
    buffer.add(transform_at("base", "camera", 99, 0.5, mount), static=True)
    buffer.add(transform_at("odom", "dock", 99, -2, dock), static=True)

    def matrix(x, turn):
        return transformations.transform_from(turn.as_matrix(), [x, 0, 0])

    base = matrix(1.5, Slerp([1, 2], turns[:2])(1.25))
    expected = transformations.invert_transform(matrix(-2, turns[3])) @ base @ matrix(0.5, turns[2])
    pose = buffer.lookup("dock", "camera", 1_250_000_000)
    assert pose.rotation == pytest.approx(expected[:3, :3])
    assert pose.position == pytest.approx(expected[:3, 3])


@pytest.mark.parametrize("time_s", [0, 0.99, 5, 10.01])
def test_no_pose_before_after_or_inside_an_outage(time_s):
    buffer = buffer_of(*(transform_at("map", "camera", stamp_s) for stamp_s in (1, 2, 10)))
    assert buffer.lookup("map", "camera", round(time_s * 1e9)) is None


def test_a_bag_that_starts_over_replaces_the_history():
    buffer = buffer_of(
        transform_at("map", "camera", 500, x=9), transform_at("map", "camera", 1, x=1)
    )
    assert buffer.lookup("map", "camera", 10**9).position[0] == 1


@pytest.mark.parametrize(
    "transform",
    [
        transform_at("map", "camera", 1, np.nan),
        transform_at("map", "camera", 1, 0, (0, 0, 0, 0)),
        transform_at("", "camera", 1),
    ],
)
def test_what_tf2_refuses_is_refused(transform):
    assert buffer_of(transform).frames == set()


def test_the_fixed_frame_is_map_or_a_root_that_the_camera_moves_in():
    buffer = buffer_of()
    buffer.add(transform_at("camera_link", "optical", 0), static=True)
    assert buffer.fixed_frame_of("optical") is None
    buffer.add(transform_at("base_link", "camera_link", 1))
    assert buffer.fixed_frame_of("optical") is None
    buffer.add(transform_at("odom", "base_link", 1))
    assert buffer.fixed_frame_of("optical") == "odom"
    buffer.add(transform_at("map", "odom", 1))
    buffer.add(transform_at("earth", "map", 1))
    assert buffer.fixed_frame_of("optical") == "map"


def test_a_loop_in_the_tree_ends():
    assert (
        buffer_of(transform_at("a", "b", 1), transform_at("b", "a", 1)).lookup("map", "a", 10**9)
        is None
    )


def test_frames_past_the_limit_are_refused_until_old_ones_fall_silent():
    def link(child, second):
        return Transform("map", child, second * 10**9, (0, 0, 0), (0, 0, 0, 1))

    buffer = TransformBuffer(2)
    with pytest.raises(InputError, match="over 2000 frames"):
        buffer.add_all([*(link(f"tag_{number}", 10) for number in range(2001)), link("tag_0", 11)])
    assert buffer.lookup("map", "tag_0", 11 * 10**9)
    assert "tag_2000" not in buffer.frames
    buffer.add_all([link("camera", 50)])
    assert buffer.frames == {"map", "camera"}
