"""Bags without depth or without TF, with stand-in models and the real Open3D."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from camera_rig import Rig, write_bag
from excerpts import filtered, path_error_m, tilt_error_deg
from support import CABINET_PINHOLE
from textured_room import CAMERA, CHAIR, SOFA, WORLD, TexturedWorld, arc, frames, pan

from s_agent_ros.egomotion.odometry_recording import LOST
from s_agent_ros.egomotion.relative_pose import RegistrationFrame, register
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.replay import replay as replay_into
from s_agent_ros.mapping.sources import open_source
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.settings import Settings


@pytest.fixture
def replay(s_agent, tmp_path):
    def run(*options, without, poses=None, **quirks):
        records = Rig(camera=CAMERA, world=WORLD, poses=poses or arc(), **quirks).messages()
        bag = tmp_path / "bag"
        if not bag.exists():
            write_bag(bag, [it for it in records if not any(word in it[0] for word in without)])
        return s_agent("replay", bag, "--map", tmp_path / "map.db", *options)

    return run


def test_colour_and_tf(replay, ask, s_agent, tmp_path):
    status, out, err = replay(without=["depth"])
    assert (status, "chair 1, sofa 1" in out, "it is triangulated" in err) == (0, True, True)
    answer = ask("How long is the sofa?")
    assert answer["value"] == pytest.approx(1.6, abs=0.15)
    assert (answer["confidence"], answer["uncertainty"] > 0.15) == ("medium", True)
    basis = "It rests on triangulation between colour images and the recorded poses."
    assert basis in answer["assumptions"]
    assert answer["steps"][1]["result"]["sofa_1"]["source"] == "triangulation"
    assert "triangulated" in s_agent("doctor", tmp_path / "bag").out


def test_colour_cannot_deny_a_change(ask, tmp_path):
    for hour, blocks in enumerate([(SOFA, CHAIR), (SOFA,)]):
        rig = Rig(camera=CAMERA, world=TexturedWorld(*blocks, walls=WORLD.walls), poses=arc(20))
        records = replace(rig, start_ns=(1 + 3600 * hour) * 10**9, depth=lambda *_: None).messages()
        recording = open_source(write_bag(tmp_path / str(hour), records), Settings())
        replay_into(recording, tmp_path / "map.db", Settings(), WORLD.models)
    assert "cannot show" in ask("Is the chair still there?")["gap"]
    answer = ask("Where is the chair?")
    assert answer["confidence"] == "low"
    assert "perhaps gone" in " ".join(answer["assumptions"])
    assert ask("How long is the sofa?")["confidence"] == "medium"


def test_colour_from_a_camera_that_only_turns_is_warned_of(replay, ask):
    status, out, err = replay(without=["depth"], poses=pan())
    assert (status, "Objects: none" in out, "gave next to no depth" in err) == (0, True, True)
    assert ask("How many sofas are there?")["status"] == "gap"


def test_a_bag_without_tf_is_an_error_unless_poses_are_asked_for(replay, ask):
    status, _, err = replay(without=["/tf"])
    assert (status, "--poses estimate" in err) == (2, True)
    status, out, err = replay("--poses", "estimate", without=["/tf"])
    assert (status, "chair 1, sofa 1" in out, "Warning" in err) == (0, True, False)
    answer = ask("How tall is the chair?")
    assert answer["value"] == pytest.approx(0.9, abs=0.05)
    assert "It rests on the depth sensor and poses from visual odometry." in answer["assumptions"]
    status, _, err = replay("--poses", "estimate", without=["/tf"])
    assert (status, "an origin of their own" in err) == (2, True)


def test_lost_tracking_is_reported_and_its_frames_are_not_mapped(replay, ask, tmp_path):
    elsewhere = [Pose.looking_at((x, -1, 1.5), (x, -3.2, 0.8)) for x in (0, 0.1, 0.2)]
    walk = arc()
    _, out, err = replay(
        "--poses=estimate", without=["/tf"], poses=walk[:15] + elsewhere + walk[15:]
    )
    assert "chair 1, sofa 1" in out
    assert f"3 of 33 frames dropped: {LOST}" in err
    assert "Tracking was lost from 6.0 to 6.8 s." in err
    assert "9% of the images got no pose" in " ".join(ask("Where is the sofa?")["assumptions"])


def test_images_with_nothing_to_track_are_refused(replay, tmp_path):
    wall = [Pose.looking_at((x, -2, 1.5), (x, -3.2, 1.5)) for x in np.arange(0, 1, 0.1)]
    status, _, err = replay(
        "--poses=estimate",
        without=["/tf"],
        poses=wall,
        color=lambda *it: Rig.color(it[0], 0 * it[1]),
    )
    assert (status, f"{LOST} at once" in err) == (2, True)
    assert not (tmp_path / "map.db").exists()


def test_without_a_floor_up_is_not_guessed(replay):
    wall = [Pose.looking_at((x, -2, 1.5), (x, -3.2, 1.5)) for x in np.arange(0, 1, 0.1)]
    status, _, err = replay("--poses=estimate", without=["/tf"], poses=wall)
    assert (status, "which way is up" in err) == (2, True)


def test_odometry_needs_depth_and_its_extra(replay, monkeypatch):
    assert "needs depth" in replay("--poses=estimate", without=["/tf", "depth"]).err
    monkeypatch.setitem(sys.modules, "s_agent_ros.egomotion.odometry_recording", None)
    assert 'pip install -e ".[odometry]"' in replay("--poses=estimate", without=[]).err


def test_open3d_finds_the_motion_where_the_features_give_none():
    poses = arc(2, 1.5)
    known, new = map(RegistrationFrame, frames(poses, sensed=lambda _, depth_m: depth_m))
    new.pixels = new.pixels[:0]
    found = register(new, known, expected=Pose())
    assert poses[0].distance_m(poses[1]) > 0.05
    assert found.distance_m(poses[0].inverse() @ poses[1]) < 0.01


@pytest.mark.parametrize(
    ("name", "numbers", "max_error_m"),
    [
        ("lounge/bag", slice(184, 246), 0.05),
        ("desk/bag", slice(None), 0.05),
        pytest.param("lounge/bag", slice(None), 0.2, marks=pytest.mark.slow),
    ],
)
def test_the_path_of_a_real_recording(data, tmp_path, name, numbers, max_error_m):
    recorded = list(open_recording(data / name, Settings().input).captures())[numbers]
    true = {it.color.stamp_ns: it.pose for it in recorded}
    start_ns, end_ns = min(true) - 10**8, max(true) + 10**8
    bag = filtered(
        data / name,
        lambda topic, ns: "/tf" not in topic and start_ns < ns < end_ns,
        tmp_path / "bag",
    )
    recording = open_source(bag, Settings(), poses="estimate")
    pairs = [
        (it.pose, true[it.color.stamp_ns])
        for it in recording.captures()
        if it.color.stamp_ns in true
    ]
    error_m, tilt_deg = (it(*zip(*pairs, strict=True)) for it in (path_error_m, tilt_error_deg))
    print(f"{len(pairs)} of {len(true)} frames, {error_m:.3f} m, up {tilt_deg:.1f}°")
    assert len(pairs) > 0.9 * len(true)
    assert (error_m < max_error_m, tilt_deg < 4) == (True, True)


def test_the_plain_cabinet_loses_the_track_and_says_so(data):
    recording = open_source(data / "cabinet/tum", Settings(), CABINET_PINHOLE, "estimate")
    placed_count = len(list(recording.captures()))
    print(f"{placed_count} of 58 frames")
    assert recording.drops[LOST] == 58 - placed_count
    assert "Tracking was lost" in recording.warnings[0]
