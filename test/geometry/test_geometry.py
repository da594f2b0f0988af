import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.cloud import clusters, upright_box
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.grid_index import GridIndex
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose

CAMERA = Intrinsics(500, 500, 319.5, 239.5, 640, 480)


def test_projection_undoes_back_projection_on_a_coarser_grid():
    points = DepthView(Pose(), CAMERA, np.full((240, 320), 2.0)).sampled(1)
    pixels, in_image = CAMERA.project(points[[0, -1]])
    assert pixels == pytest.approx(np.array([[0.5, 0.5], [638.5, 478.5]]))
    assert in_image.all()


def test_a_point_behind_the_camera_is_not_in_the_image():
    assert not CAMERA.project(np.array([[0, 0, -1.0]]))[1].any()


def test_depth_tells_seen_from_hidden_from_empty():
    wall = DepthView(Pose(), CAMERA, np.full((48, 64), 2.0))
    visibility = wall.visibility(np.array([[0, 0, 1.0], [0, 0, 2.0], [0, 0, 3.0], [9, 0, 2.0]]))
    assert visibility.seen_through.tolist() == [True, False, False, False]
    assert visibility.seen.tolist() == [False, True, False, False]
    assert visibility.hidden.tolist() == [False, False, True, False]


@pytest.mark.parametrize("seed", range(20))
def test_closest_points_of_tilted_boxes_match_a_dense_search(seed):
    rng = np.random.default_rng(seed)
    boxes = [
        Box(Pose.from_quaternion(rng.uniform(-2, 2, 3), rng.normal(size=4)), rng.uniform(0, 1, 3))
        for _ in range(2)
    ]
    lattice = np.mgrid[-0.5:0.5:11j, -0.5:0.5:11j, -0.5:0.5:11j].reshape(3, -1).T
    searched_m = cdist(*(box.pose.apply(lattice * box.extent) for box in boxes)).min()
    found_m = np.linalg.norm(np.subtract(*boxes[0].closest_points(boxes[1])))
    assert searched_m - 0.05 < found_m <= searched_m + 1e-9


@pytest.mark.parametrize("yaw_deg", [0, 20, 45, 110])
def test_two_faces_seen_from_a_corner_give_the_whole_box(yaw_deg):
    along, up = np.random.default_rng(0).uniform(0, 1, (2, 2000))
    front = np.column_stack([1.2 * along, 0 * along, up])
    flank = np.column_stack([0 * along, 0.8 * along, up])
    strays = np.array([[5.0, 5, 5], [-3, 0, 0]])
    pose = Pose.from_yaw((3, 1, 0), np.radians(yaw_deg))
    box = upright_box(pose.apply(np.vstack([front, flank, strays])))
    assert box.extent == pytest.approx([1.2, 0.8, 1.0], abs=0.05)
    assert box.center == pytest.approx(pose.apply(np.array([0.6, 0.4, 0.5])), abs=0.04)


def test_a_gap_separates_clusters():
    line = np.outer([0, 0.04, 0.08, 0.5, 0.54], [1, 0, 0])
    assert clusters(line, 0.05).tolist() == [1, 1, 1, 2, 2]


def test_azimuth_is_positive_to_the_left():
    observer = Observer.of_camera(Pose.looking_at((0, 0, 1), (0, 5, 0)))
    assert observer.azimuth_deg(np.array([-1, 1, 7])) == pytest.approx(45)


def test_a_camera_looking_straight_down_heads_toward_the_top_of_its_image():
    level = Pose.looking_at((0, 0, 1), (1, 0, 1))
    down = level @ Pose(rotation=Rotation.from_euler("x", -90, degrees=True).as_matrix())
    assert down.rotation[2, 2] == pytest.approx(-1)
    assert Observer.of_camera(down).face_toward == pytest.approx((1, 0, 0))


def random_box(random, is_upright):
    parts = random.normal(size=4) * (0, 0, 1, 1) if is_upright else random.normal(size=4)
    parts = (0, 0, 0, 1) if random.random() < 0.3 else parts
    extent = random.uniform(0, 2, 3) * (random.random(3) > 0.1)
    return Box(Pose.from_quaternion(random.uniform(-1.5, 1.5, 3), parts), extent)


@pytest.mark.parametrize("is_upright", [False, True])
def test_gaps_are_those_of_a_least_squares_solver(is_upright):
    random = np.random.default_rng(0)
    for _ in range(500):
        box, other = random_box(random, is_upright), random_box(random, is_upright)
        axes = np.hstack([box.pose.rotation * box.extent, -other.pose.rotation * other.extent])
        solved = lsq_linear(axes, other.center - box.center, (-0.5, 0.5), "bvls", max_iter=100)
        assert box.gap_m(other) == pytest.approx(np.linalg.norm(solved.fun), abs=1e-6)
        here, there = box.closest_points(other)
        assert box.contains(here, 1e-6)
        assert other.contains(there, 1e-6)


def test_quaternions_are_those_of_scipy():
    for parts in [*np.random.default_rng(0).normal(size=(100, 4)), *np.eye(4)]:
        pose, rotation = Pose.from_quaternion((0, 0, 0), parts), Rotation.from_quat(parts)
        assert pose.rotation == pytest.approx(rotation.as_matrix())
        assert pose.quaternion_xyzw == pytest.approx(rotation.as_quat(canonical=True))


def test_a_grid_index_finds_what_a_scan_does():
    random, index, boxes = np.random.default_rng(0), GridIndex(), {}
    for key in random.integers(150, size=400).tolist():
        low = random.uniform(-40, 40, 3) * (1, 1, 0.05)
        boxes[key] = np.array([low, low + random.choice([0.1, 5, 1e6]) * random.random(3)])
        index.put(key, boxes[key])
        if random.random() < 0.2:
            index.discard(key)
            del boxes[key]
    for reach_m in (0.1, 4, 500):
        for place in random.uniform(-40, 40, (20, 3)) * (1, 1, 0.05):
            gaps_m = {
                key: max(*(low - place), *(place - high)) for key, (low, high) in boxes.items()
            }
            assert set(index.near(place, reach_m)) == {
                key for key in boxes if gaps_m[key] < reach_m
            }


@pytest.mark.parametrize("leaf_count", [15, 25, 50])
def test_leaves_that_touch_a_sofa_add_nothing_to_its_height(leaf_count):
    random = np.random.default_rng(0)
    sofa = random.uniform(0, (2, 0.9, 0.8), (2000, 3))
    leaves = random.uniform((1.8, 0.7, 0.8), (2, 0.9, 1.1), (leaf_count, 3))
    assert upright_box(np.vstack([sofa, leaves])).top_m == pytest.approx(0.8, abs=0.02)
