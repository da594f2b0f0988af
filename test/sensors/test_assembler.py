from types import SimpleNamespace

import numpy as np
import pytest

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.assembler import NO_DEPTH, NO_POSE, STALE_STAMP, FrameAssembler
from s_agent_ros.sensors.camera_stream import intrinsics_from
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import Capture, EncodedImage
from s_agent_ros.sensors.transforms import Transform

MS = 1_000_000
CAMERA = Intrinsics(8, 8, 3.5, 2.5, 8, 6)


def image(time_ms, shape=(6, 8), frame="camera"):
    return EncodedImage(time_ms * MS, frame, lambda: np.ones(shape))


def move(assembler, time_ms, x, parent="map", child="camera"):
    assembler.transforms.add(Transform(parent, child, time_ms * MS, (x, 0, 0), (0, 0, 0, 1)))


def shoot(assembler, time_ms):
    assembler.add_color(image(time_ms))
    assembler.add_depth(image(time_ms))
    return list(assembler.take())


@pytest.fixture
def assembler():
    assembler = FrameAssembler(InputConfig())
    assembler.intrinsics = CAMERA
    return assembler


def test_a_frame_waits_for_late_tf_and_is_interpolated(assembler):
    move(assembler, 0, x=0)
    assert shoot(assembler, 25) == []
    move(assembler, 100, x=4)
    (capture,) = assembler.take()
    assert capture.pose.position[0] == pytest.approx(1)


def test_a_frame_whose_pose_never_comes_is_dropped_and_counted(assembler):
    move(assembler, 0, x=0)
    assert shoot(assembler, 25) + shoot(assembler, 1100) == []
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
    assert shoot(assembler, 100) == []
    move(assembler, 100, x=2, child="odom")
    (capture,) = assembler.take()
    assert (capture.fixed_frame, capture.pose.position[0]) == ("map", 3)


def test_after_a_clock_reset_no_pose_of_the_earlier_run_is_used(assembler):
    for time_ms in range(0, 5000, 100):
        move(assembler, time_ms, x=0)
        shoot(assembler, time_ms)
    assert shoot(assembler, 100) == []
    move(assembler, 100, x=5)
    assert [capture.pose.position[0] for capture in assembler.take()] == [5]


def test_frozen_stamps_are_dropped(assembler):
    move(assembler, 0, x=0)
    assert sum(len(shoot(assembler, 0)) for _ in range(5)) == 1
    assert assembler.drops == {STALE_STAMP: 4}


def test_another_camera_s_calibration_is_not_used(assembler):
    assembler.intrinsics_frame = "rear_camera"
    move(assembler, 0, x=0)
    assert shoot(assembler, 0) + list(assembler.take(stream_ended=True)) == []
    assert "'rear_camera', not 'camera'" in next(iter(assembler.drops))


@pytest.mark.parametrize(("is_rectified", "focal_px"), [(False, 500), (True, 400)])
def test_rectified_images_take_the_projection_matrix(is_rectified, focal_px):
    k = np.array([[500, 0, 320], [0, 500, 240], [0, 0, 1.0]])
    p = np.array([[400, 0, 320, 0], [0, 400, 240, 0], [0, 0, 1.0, 0]])
    roi = SimpleNamespace(width=0, height=0)
    info = SimpleNamespace(k=k.ravel(), p=p.ravel(), width=640, height=480, roi=roi)
    expected = Intrinsics(focal_px, focal_px, 320, 240, 640, 480)
    assert intrinsics_from(info, is_rectified=is_rectified) == expected


def test_camera_info_of_another_size_is_scaled():
    frame = Capture(image(0, (12, 16, 3)), image(0, (12, 16)), CAMERA, "map", Pose()).decode()
    assert frame.intrinsics == Intrinsics(16, 16, 7.5, 5.5, 16, 12)


@pytest.mark.parametrize(
    ("color_shape", "depth", "cause"),
    [
        ((6, 8, 3), image(0, frame="depth_optical"), "aligned to colour"),
        ((6, 8, 3), image(0, (3, 4)), "aligned to colour"),
        ((6, 12, 3), image(0, (6, 12)), "CameraInfo is for 8 x 6"),
    ],
)
def test_images_that_do_not_belong_together_are_refused(color_shape, depth, cause):
    with pytest.raises(InputError, match=cause):
        Capture(image(0, color_shape), depth, CAMERA, "map", Pose()).decode()
