from dataclasses import replace

import numpy as np
import pytest
from textured_room import capture

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import Odometry
from s_agent_ros.sensors.neighbours import NeighbourBuffer

MS = 10**6
IMAGE = np.zeros((1, 1, 3), np.uint8)


def capture_at(x_m, stamp_ms, depth_m=None):
    return capture(IMAGE, Pose(np.array([x_m, 0, 0])), stamp_ms * MS, depth_m)


def offsets_m(view):
    return sorted(other.pose.position[0] - view.pose.position[0] for other in view.neighbours())


def test_colour_waits_for_views_from_both_sides_and_comes_in_order():
    ready = list(
        NeighbourBuffer().with_neighbours(capture_at(step / 100, 33 * step) for step in range(100))
    )
    assert [view.color.stamp_ns for view in ready] == [33 * step * MS for step in range(100)]
    assert offsets_m(ready[50]) == pytest.approx([-0.35, -0.2, -0.1, 0.1, 0.2, 0.35], abs=0.04)


def test_depth_does_not_wait():
    buffer = NeighbourBuffer()
    for number in range(10):
        (ready,) = buffer.add(capture_at(number / 20, 100 * number, np.ones((1, 1))))
    assert offsets_m(ready) == pytest.approx([-0.35, -0.2, -0.1])


def test_a_parked_camera_is_not_held_for_long():
    buffer = NeighbourBuffer()
    ready = [view for number in range(40) for view in buffer.add(capture_at(0, 100 * number))]
    assert (len(ready), offsets_m(ready[-1])) == (14, [])


def test_a_looping_bag_takes_no_view_of_the_lap_before():
    laps = [
        capture_at(step / 10 + lap / 100, 1000 + 200 * step) for lap in (0, 1) for step in range(4)
    ]
    assert offsets_m(list(NeighbourBuffer().with_neighbours(laps))[5]) == pytest.approx(
        [-0.1, 0.1, 0.2]
    )


def test_a_loop_closure_does_not_stretch_the_baseline():
    walk = [capture_at(step / 10, 200 * step) for step in range(3)]
    walk = [replace(view, odometry=Odometry(0, view.pose)) for view in walk]
    walk[2] = replace(walk[2], pose=Pose(np.array([0.7, 0, 0])))
    assert offsets_m(list(NeighbourBuffer().with_neighbours(walk))[2]) == pytest.approx(
        [-0.2, -0.1]
    )
