from dataclasses import replace

import numpy as np
import pytest
from textured_room import capture

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import Odometry
from s_agent_ros.sensors.neighbours import NeighbourBuffer

MS = 10**6
IMAGE = np.zeros((1, 1, 3), np.uint8)


def at(x_m, stamp_ms, depth_m=None):
    return capture(IMAGE, Pose(np.array([x_m, 0, 0])), stamp_ms * MS, depth_m)


def offsets_m(it):
    return sorted(other.pose.position[0] - it.pose.position[0] for other in it.neighbours())


def test_colour_waits_for_views_from_both_sides_and_comes_in_order():
    ready = list(NeighbourBuffer().around(at(it / 100, 33 * it) for it in range(100)))
    assert [it.color.stamp_ns for it in ready] == [33 * it * MS for it in range(100)]
    assert offsets_m(ready[50]) == pytest.approx([-0.35, -0.2, -0.1, 0.1, 0.2, 0.35], abs=0.04)


def test_depth_does_not_wait():
    neighbourhood = NeighbourBuffer()
    for number in range(10):
        (ready,) = neighbourhood.add(at(number / 20, 100 * number, np.ones((1, 1))))
    assert offsets_m(ready) == pytest.approx([-0.35, -0.2, -0.1])


def test_a_parked_camera_is_not_held_for_long():
    neighbourhood = NeighbourBuffer()
    ready = [it for number in range(40) for it in neighbourhood.add(at(0, 100 * number))]
    assert (len(ready), offsets_m(ready[-1])) == (14, [])


def test_a_looping_bag_takes_no_view_of_the_lap_before():
    laps = [at(it / 10 + lap / 100, 1000 + 200 * it) for lap in (0, 1) for it in range(4)]
    assert offsets_m(list(NeighbourBuffer().around(laps))[5]) == pytest.approx([-0.1, 0.1, 0.2])


def test_a_loop_closure_does_not_stretch_the_baseline():
    walk = [at(it / 10, 200 * it) for it in range(3)]
    walk = [replace(it, odometry=Odometry(0, it.pose)) for it in walk]
    walk[2] = replace(walk[2], pose=Pose(np.array([0.7, 0, 0])))
    assert offsets_m(list(NeighbourBuffer().around(walk))[2]) == pytest.approx([-0.2, -0.1])
