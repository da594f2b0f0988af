from dataclasses import replace

import numpy as np
import pytest

from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.sensors.assembler import NO_DEPTH, NO_POSE, STALE_STAMP, FrameAssembler
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.capture import EncodedImage
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.tf.transforms import Transform

MS = 1_000_000
CAMERA = Calibration(Intrinsics(8, 8, 3.5, 2.5, 8, 6))


def image(time_ms, shape=(6, 8), frame="camera"):
    return EncodedImage(time_ms * MS, frame, lambda: np.ones(shape))


def move(assembler, time_ms, x, parent="map", child="camera"):
    assembler.transforms.add(Transform(parent, child, time_ms * MS, (x, 0, 0), (0, 0, 0, 1)))


def add_images_and_take(assembler, time_ms):
    assembler.add_color(image(time_ms))
    assembler.add_depth(image(time_ms))
    return list(assembler.take())


@pytest.fixture
def assembler():
    assembler = FrameAssembler(InputConfig(pose_wait_s=1, camera_axes="optical"))
    assembler.calibration = CAMERA
    return assembler


def test_a_frame_waits_for_late_tf_and_is_interpolated(assembler):
    move(assembler, 0, x=0)
    assert add_images_and_take(assembler, 25) == []
    move(assembler, 100, x=0.2)
    (capture,) = assembler.take()
    assert capture.pose.position[0] == pytest.approx(0.05)


def test_a_frame_whose_pose_never_comes_is_dropped_and_counted(assembler):
    move(assembler, 0, x=0)
    assert add_images_and_take(assembler, 25) + add_images_and_take(assembler, 1100) == []
    assert assembler.drops == {NO_POSE: 1}
    assert list(assembler.take(stream_ended=True)) == []
    assert assembler.drops == {NO_POSE: 2}


def test_colour_takes_the_nearest_depth_even_if_it_arrives_later(assembler):
    move(assembler, 100, x=0)
    assembler.add_depth(image(75))
    assembler.add_color(image(100))
    assert list(assembler.take()) == []
    assembler.add_depth(image(108))
    assert [capture.depth.stamp_ns for capture in assembler.take()] == [108 * MS]


def test_depth_from_another_moment_is_not_used(assembler):
    move(assembler, 100, x=0)
    assembler.add_color(image(100))
    assembler.add_depth(image(300))
    assert list(assembler.take(stream_ended=True)) == []
    assert assembler.drops == {NO_DEPTH: 1}


def test_odom_is_not_taken_while_map_may_still_arrive(assembler):
    move(assembler, 100, x=1, parent="odom")
    assert add_images_and_take(assembler, 100) == []
    move(assembler, 100, x=2, child="odom")
    (capture,) = assembler.take()
    assert (capture.fixed_frame, capture.pose.position[0]) == ("map", 3)


def test_after_a_clock_reset_no_pose_of_the_earlier_run_is_used(assembler):
    for time_ms in range(0, 5000, 100):
        move(assembler, time_ms, x=0)
        add_images_and_take(assembler, time_ms)
    assert add_images_and_take(assembler, 100) == []
    move(assembler, 100, x=5)
    assert [capture.pose.position[0] for capture in assembler.take()] == [5]


def test_frozen_stamps_are_dropped(assembler):
    move(assembler, 0, x=0)
    assert sum(len(add_images_and_take(assembler, 0)) for _ in range(5)) == 1
    assert assembler.drops == {STALE_STAMP: 4}


def test_another_camera_s_calibration_is_not_used(assembler):
    assembler.calibration = replace(CAMERA, frame_id="rear_camera")
    move(assembler, 0, x=0)
    assert add_images_and_take(assembler, 0) + list(assembler.take(stream_ended=True)) == []
    assert "'rear_camera', not 'camera'" in next(iter(assembler.drops))


def test_a_gap_in_tf_holds_up_no_frame_once_tf_has_gone_on():
    assembler = FrameAssembler(InputConfig(camera_axes="optical"))
    assembler.calibration = CAMERA
    for time_ms in (0, 3000, 3100):
        move(assembler, time_ms, x=0)
    assert add_images_and_take(assembler, 1000) == []
    assert assembler.drops == {NO_POSE: 1}


def test_waiting_images_are_bounded_in_bytes(assembler):
    for time_ms in range(100):
        assembler.add_color(replace(image(time_ms), size_bytes=2**25))
        assert list(assembler.take()) == []
    assert assembler.drops == {NO_DEPTH: 92}


def test_drop_reasons_that_quote_their_input_are_bounded(assembler):
    for number in range(1000):
        assembler.drops.add(f"encoding {number}")
    assert (len(assembler.drops), assembler.drops.total()) == (31, 1000)
