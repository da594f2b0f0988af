"""Drives along a hall, on which the past may move only where its surfaces then fit better."""

import os

import numpy as np
import pytest
from drives import PERIOD_NS, Drive, errors_m, replayed, shift

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.bags.reader import _typestore

END_M = 17.0
SLIP = shift(0.4, 0.45)


def mapped_errors_m(drive, tmp_path, **options):
    return errors_m(replayed(drive.record(tmp_path / "bag", **options), tmp_path / "map.db").scene)


def test_a_slip_of_a_parked_robot_moves_nothing(tmp_path):
    drive = Drive().to(END_M).stand(2).slipped(SLIP).stand(5).localised().stand(2)
    assert mapped_errors_m(drive, tmp_path).max() < 0.03


def test_a_slip_that_outlasts_the_recording_moves_nothing_and_is_named(tmp_path, s_agent):
    drive = Drive().to(END_M).stand(2).slipped(SLIP).stand(5)
    summary = replayed(drive.record(tmp_path / "bag"), tmp_path / "map.db")
    assert errors_m(summary.scene).max() < 0.03
    assert "TF puts the robot 0.6 m from" in summary.warnings[-1]
    assert "TF puts the robot" in s_agent("ask", "--map", tmp_path / "map.db", "Any sofas?").out


def test_a_slip_while_driving_moves_nothing(tmp_path):
    drive = Drive().to(6).slipped(SLIP).to(11).localised().to(END_M)
    assert mapped_errors_m(drive, tmp_path).max() < 0.03


@pytest.mark.parametrize("carried_s", [0, 2])
def test_a_robot_that_was_carried_and_found_again_moves_nothing(carried_s, tmp_path):
    drive = Drive().to(END_M).to(12).carried(-3, carried_s).stand(3).localised().to(2)
    assert mapped_errors_m(drive, tmp_path).max() < 0.05


def test_a_path_that_only_appends_does_not_undo_a_closure(tmp_path):
    drive = Drive().to(END_M, (0.3, 0.3, 0)).to(0, (0.3, 0.3, 0)).stand(2).localised().stand(3)
    given = {}

    def publish(bag, stamp_ns):
        _, in_odom, odom_in_map = drive.moments[len(given)]
        given[stamp_ns] = odom_in_map @ in_odom
        bag.write_path(given, stamp_ns)

    assert mapped_errors_m(drive, tmp_path, publish=publish).max() < 0.08


def test_the_steps_of_a_localiser_keep_a_drifting_robot_in_place(tmp_path):
    drive = Drive()
    for x_m in np.arange(2.5, END_M + 1, 2.5):
        drive.to(x_m, (0.12, 0.14, 0.3)).localised()
    assert mapped_errors_m(drive.stand(2), tmp_path).max() < 0.15


def test_a_closure_in_the_graph_of_rtabmap_moves_each_keyframe_as_its_node_moves(tmp_path):
    # The error comes and goes on the way out, so no jump at the end could tell where it was.
    drive = Drive().to(6, (0.6, 0, 0)).to(12).to(END_M, (-0.6, 0, 0)).stand(1)
    store = _typestore()

    def message(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    def placed(name, position_name, pose):
        position = message(f"geometry_msgs/{position_name}", *pose.position)
        rotation = message("geometry_msgs/Quaternion", *pose.quaternion_xyzw)
        return message(f"geometry_msgs/{name}", position, rotation)

    def publish(bag, stamp_ns):
        moments = drive.moments[: stamp_ns // PERIOD_NS]
        is_closed = len(moments) == len(drive.moments)
        nodes = [moment.true if is_closed else moment.in_odom for moment in moments]
        graph = message(
            "rtabmap_msgs/MapGraph",
            bag._header("map", stamp_ns),
            placed("Transform", "Vector3", Pose()),
            np.arange(1, len(nodes) + 1, dtype=np.int32),
            [placed("Pose", "Point", node) for node in nodes],
            [],
        )
        bag._typestore = store
        bag._record("/rtabmap/mapGraph", stamp_ns, graph)

    assert mapped_errors_m(drive, tmp_path, publish=publish).max() < 0.05
    (tmp_path / "without").mkdir()
    with pytest.raises(AssertionError):
        np.testing.assert_array_less(mapped_errors_m(drive, tmp_path / "without"), 0.3)


def test_one_stray_pose_is_left_out(tmp_path):
    drive = Drive().to(8).slipped(shift(2000)).stand(0.5).localised().to(END_M)
    summary = replayed(drive.record(tmp_path / "bag", has_odom=False), tmp_path / "map.db")
    assert errors_m(summary.scene).max() < 0.03
    assert summary.scene.keyframe_count == summary.keyframe_count - 1
    assert any("leapt further than a robot moves" in warning for warning in summary.warnings)


def seeded_drive(seed):
    """Go out and back, with each of the kinds of trouble in a stretch of its own."""
    random = np.random.default_rng(seed)

    def offset(low_m, high_m):
        angle = random.uniform(0, 2 * np.pi)
        return random.uniform(low_m, high_m) * np.array([np.cos(angle), np.sin(angle)])

    def slip(drive):
        before, x_m = drive.odom_in_map, drive.x_m
        drive.slipped(shift(*offset(0.3, 0.9), 0, random.uniform(-4, 4), drive.pose.position))
        if random.random() < 0.5:
            drive.stand(random.uniform(2, 8))
        else:
            drive.to(x_m + (2 if drive.heading_deg < 90 else -2))
        drive.odom_in_map = before

    drive, drift = Drive(), np.array([*offset(0.3, 0.8), random.uniform(-1.5, 1.5)])
    # Odometry drifts faster on one way than on the other.
    out_share, slip_at_m = random.uniform(0.35, 0.65), random.integers(3, 12)
    slip(drive.to(slip_at_m, out_share * drift * slip_at_m / END_M))
    drive.to(END_M, out_share * drift * (1 - drive.x_m / END_M)).to(0, (1 - out_share) * drift)
    drive.stand(1).localised().stand(4).to(random.integers(4, 8))
    slip(drive)
    drive.to(11).carried(random.choice([-3, -2, 2, 3]), random.choice([0, 2]))
    return drive.stand(random.uniform(0.5, 3)).localised().to(END_M)


@pytest.mark.parametrize("seed", range(int(os.environ.get("S_AGENT_FUZZ_ROUNDS", 1)) * 6))
def test_slips_kidnappings_drift_and_closures_leave_each_object_once_in_its_place(seed, tmp_path):
    assert mapped_errors_m(seeded_drive(seed), tmp_path).max() < 0.15
