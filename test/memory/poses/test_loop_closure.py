"""Loop closures and wrong origins, mostly in bags that are replayed as a user's would be."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from block_world import CAMERA, Block, observe, orbit
from support import of_class
from visits import BACKPACK, CHAIR, HOUR_NS, room

from s_agent_ros.evaluation.bag_writer import BagWriter
from s_agent_ros.evaluation.drift import Drift, write_drifted
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.mapping.replay import replay
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.poses.pose_check import PoseCheck, PoseError
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.sensors.frame import Odometry
from s_agent_ros.sensors.tf.odometry import Revision
from s_agent_ros.settings import Settings

SUITCASE = Block("suitcase", (0.3, -1.0, 0), (0.8, -0.7, 0.7))
WORLD = room(CHAIR, BACKPACK, SUITCASE)
LAPS = orbit((0, 0, 0.3), 2.2, 16) + orbit((0, 0, 0.3), 2.0, 16)


def mapped(bag, path, settings=None):
    settings = settings or Settings()
    return replay(open_recording(bag, settings.input), path, settings, WORLD.models).scene


def assert_matches_world(scene, tolerance_m):
    for block in WORLD.blocks:
        (item,) = of_class(scene, block.label)
        assert item.box.center == pytest.approx(np.add(block.low, block.high) / 2, abs=tolerance_m)
        assert item.box.extent.max() == pytest.approx(
            np.subtract(block.high, block.low).max(), abs=0.1
        )
    assert [item.object_id for item in scene.objects if item.confirmed and item.history] == []


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return WORLD.record(tmp_path_factory.mktemp("laps") / "bag", LAPS)


@pytest.mark.parametrize(
    "drift",
    [
        Drift(closes_at=1),
        Drift(starts_at=0.5, closes_at=0.9),
        Drift(starts_at=0.3, closes_at=0.9, has_path=True),
        Drift(distance_m=1.2, turn_deg=10, closes_at=1, has_path=True),
    ],
    ids=["jump after the last image", "late drift", "path", "path after the last image"],
)
def test_a_closed_loop_leaves_each_object_once_where_it_is(bag, tmp_path, drift):
    write_drifted(bag, tmp_path / "drifted", drift)
    scene = mapped(tmp_path / "drifted", tmp_path / "map.db")
    assert_matches_world(scene, 0.06)
    assert scene.camera_pose.distance_m(LAPS[-1]) < 0.05


def test_without_the_correction_that_drift_spoils_the_map(bag, tmp_path):
    write_drifted(bag, tmp_path / "drifted", Drift(distance_m=1.2, closes_at=1))
    in_odom = Settings(input={"fixed_frame": "odom"})
    with pytest.raises((AssertionError, ValueError)):
        assert_matches_world(mapped(tmp_path / "drifted", tmp_path / "map.db", in_odom), 0.06)


def test_an_earlier_visit_stays_put_and_keeps_its_ids(bag, tmp_path):
    before = mapped(bag, tmp_path / "map.db")
    later = WORLD.record(tmp_path / "later", LAPS, HOUR_NS)
    write_drifted(later, tmp_path / "drifted", Drift(distance_m=1.0, starts_at=0.2, closes_at=0.9))
    after = mapped(tmp_path / "drifted", tmp_path / "map.db")
    assert_matches_world(after, 0.06)
    assert [item.object_id for item in after.confirmed_objects] == [
        item.object_id for item in before.confirmed_objects
    ]


def test_laps_that_repeat_each_other_keep_their_ids_through_a_closure(tmp_path):
    laps = WORLD.record(tmp_path / "bag", orbit((0, 0, 0.3), 2.2, 12) * 3)
    write_drifted(laps, tmp_path / "drifted", Drift(distance_m=0.8, closes_at=1))
    scene = mapped(tmp_path / "drifted", tmp_path / "map.db")
    assert_matches_world(scene, 0.06)
    assert [item.object_id for item in scene.confirmed_objects] == [
        "backpack_1",
        "chair_1",
        "suitcase_1",
    ]


def test_a_second_chair_that_drift_made_look_moved_gives_its_id_back(
    tmp_path, monkeypatch, vocabulary
):
    world = room(CHAIR, CHAIR.moved(2.2, 0))
    monkeypatch.setattr("s_agent_ros.memory.change.relocation._MAX_COLOR_DIFFERENCE", 999)
    # Drift this sudden would be held back, but slow drift gets through.
    monkeypatch.setattr(PoseCheck, "_needs_proof", lambda *_: False)
    ys = -0.4, -0.1, 0.2, 0.5
    west, east = ([Pose.looking_at((0.5, y, 1.2), (x, 0, 0.4)) for y in ys] for x in (-0.7, 1.5))
    aside = [Pose.looking_at((-0.7 + y, -1.6, 1.2), (-0.7, 0, 0.4)) for y in ys]
    error, path = Pose(np.array([0, 0.8, 0])), tmp_path / "map.db"
    perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
    with open_map(path, create=True) as scene_map:
        # The first chair's drifted copy has two views, and must not be a second match.
        backend = Backend(scene_map, world.classify, vocabulary, MemoryConfig(min_views=3))
        views = [(pose, Pose()) for pose in west + east] + [(pose, error) for pose in aside[:2]]
        for stamp_ns, (pose, drift) in enumerate(views):
            frame = replace(
                world.frame(pose, stamp_ns), pose=drift @ pose, odometry=Odometry(0, drift @ pose)
            )
            backend.add(observe(perceiver, frame))
            backend.pause()
        assert scene_map.snapshot().find("chair_1").history[0].kind == "moved"
        backend.revise(Revision(0, (0, 7, 8), (Pose(), Pose(), error.inverse()), is_path=True))
    chairs = read_scene(path).confirmed_objects
    assert [(item.object_id, item.box.center[0] > 0, item.history) for item in chairs] == [
        ("chair_1", False, ()),
        ("chair_2", True, ()),
    ]


def test_a_path_that_overtakes_its_keyframes_corrects_them_as_they_come(tmp_path, vocabulary):
    errors = [Pose(np.array([0.05 * number, 0, 0])) for number in range(12)]
    perceiver = Perceiver(WORLD.detect, vocabulary, DetectionConfig())
    with open_map(tmp_path / "map.db", create=True) as scene_map:
        backend = Backend(scene_map, WORLD.classify, vocabulary, MemoryConfig())
        for stamp_ns, (pose, error) in enumerate(zip(LAPS, errors, strict=False)):
            if stamp_ns == 5:
                backend.revise(Revision(0, (0, 11), (Pose(), errors[-1].inverse()), is_path=True))
            frame = replace(WORLD.frame(pose, stamp_ns), pose=error @ pose)
            backend.add(observe(perceiver, replace(frame, odometry=Odometry(0, frame.pose))))
        views = scene_map.keyframes.views.values()
        assert max(map(Pose.distance_m, LAPS, (view.pose for view in views))) < 0.011


def test_a_deleted_object_stays_deleted_through_drift(bag, tmp_path, s_agent):
    mapped(bag, tmp_path / "map.db")
    s_agent("edit", "--map", tmp_path / "map.db", "delete", "backpack_1")
    later = WORLD.record(tmp_path / "later", LAPS, HOUR_NS)
    write_drifted(later, tmp_path / "drifted", Drift(distance_m=1.2, starts_at=0.1, closes_at=1))
    assert of_class(mapped(tmp_path / "drifted", tmp_path / "map.db"), "backpack") == []


def record(path, poses, odom_poses, pose_error=None):
    """Record images from the true `poses`. TF gives each pose as map > odom > camera."""
    with BagWriter(path, jpeg_quality=100) as bag:
        write_tf = bag.write_tf
        for number, (pose, odom) in enumerate(zip(poses, odom_poses, strict=True), start=1):
            bag.write_tf = lambda camera, at_ns, odom=odom: write_tf(
                odom.inverse() @ camera, at_ns, odom
            )
            frame, given = WORLD.frame(pose), pose_error(number) @ pose if pose_error else pose
            bag.write(frame.color, frame.depth_m, CAMERA, given, HOUR_NS + number * 10**9)
    return path


def test_a_reset_of_odometry_is_no_loop_closure(tmp_path):
    reset = Pose.from_yaw((3, 1, 0), 2)
    scene = mapped(
        record(tmp_path / "bag", LAPS, [Pose()] * 16 + [reset] * 16), tmp_path / "map.db"
    )
    assert scene.correction_count == 0
    assert_matches_world(scene, 0.03)


ELSEWHERE = Pose.from_yaw((2, 0, 0), np.pi / 2)


def test_another_origin_is_refused_before_anything_is_written(bag, tmp_path):
    mapped(bag, tmp_path / "map.db")
    before = (tmp_path / "map.db").read_bytes()
    lost = record(tmp_path / "lost", LAPS, [Pose()] * 32, lambda _: ELSEWHERE)
    with pytest.raises(PoseError, match="nothing more is written"):
        mapped(lost, tmp_path / "map.db")
    assert (tmp_path / "map.db").read_bytes() == before


def test_a_refusal_stands_in_unmapped_places_and_ends_where_the_map_fits(bag, tmp_path, vocabulary):
    mapped(bag, tmp_path / "map.db")
    perceiver = Perceiver(WORLD.detect, vocabulary, DetectionConfig())

    def admitted(error):
        count = 0
        for pose in LAPS[:12]:
            with suppress(PoseError):
                count += len(
                    check.admit(observe(perceiver, replace(WORLD.frame(pose), pose=error @ pose)))
                )
        return count

    with open_map(tmp_path / "map.db", create=True) as scene_map:
        check = PoseCheck(scene_map, lambda poses: None)
        errors = ELSEWHERE, Pose(np.array([30.0, 0, 0])), Pose()
        assert [admitted(error) for error in errors] == [0, 0, 12]


def test_a_robot_that_is_localised_soon_after_starting_is_mapped(bag, tmp_path):
    mapped(bag, tmp_path / "map.db")
    odom_poses = [Pose()] * 5 + [ELSEWHERE.inverse()] * 27
    found = record(
        tmp_path / "found", LAPS, odom_poses, lambda number: ELSEWHERE if number <= 5 else Pose()
    )
    assert_matches_world(mapped(found, tmp_path / "map.db"), 0.03)


def test_a_room_whose_furniture_has_all_moved_is_the_same_room(bag, tmp_path):
    mapped(bag, tmp_path / "map.db")
    world = room(CHAIR.moved(0.6, 1), BACKPACK.moved(-1.4, -1.4), SUITCASE.moved(0.6, 0.7))
    recording = open_recording(world.record(tmp_path / "later", LAPS, HOUR_NS), Settings().input)
    scene = replay(recording, tmp_path / "map.db", Settings(), world.models).scene
    assert [[event.kind for event in item.history] for item in scene.confirmed_objects] == [
        ["moved"]
    ] * 3


def test_replaying_a_recording_again_changes_nothing(bag, tmp_path):
    first = mapped(bag, tmp_path / "map.db")
    mapped(bag, tmp_path / "map.db")
    again = read_scene(tmp_path / "map.db")
    assert repr(replace(again, camera_pose=None)) == repr(replace(first, camera_pose=None))
