import zlib
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from block_world import CAMERA, UNNOTICED, Block, BlockWorld, observe
from fuzzing import mutated, survives
from visits import AROUND, CHAIR, room, visit

from s_agent_ros.api.arrays import capture_from_arrays
from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.mapping.frontend import Frontend
from s_agent_ros.memory.storage.reader import MapReader, read_scene_and_keyframes
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.memory.surfaces import voxel_map
from s_agent_ros.memory.surfaces.voxel_map import surface_voxels
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.perception.pieces.piece import SurfacePiece
from s_agent_ros.perception.validation import validate_observation
from s_agent_ros.sensors.frame import Odometry
from s_agent_ros.settings import Settings

CRATE = Block(UNNOTICED, (1.5, -0.3, 0), (1.9, 0.3, 0.6))
PERSON = Block("person", (1.0, -0.2, 0), (1.25, 0.2, 1.5))
# The first and the last of these are keyframes.
SIDESTEP = [Pose.looking_at((0, y, 1.2), (2, y, 0.5)) for y in np.linspace(-0.22, 0.22, 5)]


def captures_of(worlds):
    pinhole = CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy
    frames = [world.frame(pose) for world, pose in zip(worlds, SIDESTEP, strict=True)]
    return [
        capture_from_arrays(frame.color, frame.depth_m, frame.pose, pinhole, number * 10**8, "map")
        for number, frame in enumerate(frames)
    ]


@pytest.fixture
def last_piece(tmp_path, vocabulary):
    """Map the captures, and return the voxels of the second keyframe's piece."""

    def run(captures, world):
        settings = Settings(keyframes={"new_coverage": 1})
        frontend = Frontend(world.models, vocabulary, settings)
        with open_map(tmp_path / "map.db", create=True) as scene_map:
            backend = Backend(scene_map, world.classify, vocabulary, settings.memory)
            # The first keyframe stays out, so that the pose check has nothing to move this one to.
            _, second = (work() for work in filter(None, map(frontend.add, captures)))
            backend.add(second)
        with read_scene_and_keyframes(tmp_path / "map.db") as (_, keyframes):
            assert keyframes.view(1).pose.distance_m(captures[-1].pose) < 1e-6
            return surface_voxels(keyframes)

    return run


def on(block, voxels):
    """Return the voxels on a block, other than the floor at its foot."""
    low, high = np.add(block.low, (-0.03, -0.03, 0.1)), np.add(block.high, 0.03)
    return ((voxels.points > low) & (voxels.points < high)).all(axis=1)


def stray_count(voxels, *blocks):
    """Count the voxels that lie on neither the room nor the blocks."""
    x, y, z = voxels.points.T
    is_placed = (z < 0.11) | (np.abs(x - 3) < 0.03) | (np.abs(np.abs(y - 0.05) - 2.45) < 0.03)
    return np.sum(~np.any([is_placed, *(on(block, voxels) for block in blocks)], axis=0))


def blinded(capture, block_color=(255, 0, 0)):
    depth_m = capture.depth.decode()
    depth_m[(capture.color.decode() == block_color).all(axis=2)] = np.nan
    return replace(capture, depth=replace(capture.depth, decode=depth_m.copy))


def test_the_frames_between_keyframes_fill_a_keyframe_s_holes(last_piece):
    *captures, last = captures_of([room(CRATE)] * 5)
    voxels = last_piece([*captures, blinded(last)], room(CRATE))
    front = on(CRATE, voxels) & (voxels.points[:, 2] < 0.5)
    assert front.sum() > 100
    assert np.median(voxels.view_counts[front]) == 3
    assert np.median(voxels.normals[front], axis=0) == pytest.approx([-1, 0, 0], abs=0.05)
    assert stray_count(voxels, CRATE) == 0


def test_a_damaged_depth_image_between_keyframes_is_left_out(last_piece):
    def fail():
        raise InputError("Damaged.")

    captures = captures_of([room(CRATE)] * 5)
    captures[1] = replace(captures[1], depth=replace(captures[1].depth, decode=fail))
    assert np.median(last_piece(captures, room(CRATE)).view_counts) == 3


@pytest.mark.parametrize("is_in_keyframe", [True, False])
def test_a_person_stays_out(is_in_keyframe, last_piece):
    worlds = [room(None), *[room(PERSON)] * 3, room(PERSON if is_in_keyframe else None)]
    voxels = last_piece(captures_of(worlds), room(PERSON))
    assert voxels.view_counts.max() > 1
    assert not on(PERSON, voxels).any()


@pytest.mark.parametrize("has_odometry", [True, False])
def test_a_jump_between_keyframes_does_not_smear_a_piece(has_odometry, last_piece):
    captures = captures_of([room(CRATE)] * 5)
    if has_odometry:
        captures = [replace(each, odometry=Odometry(0, each.pose)) for each in captures]
    drift = Pose.from_yaw((0.25, 0, 0), 0)
    captures[:-1] = [replace(each, pose=drift @ each.pose) for each in captures[:-1]]
    voxels = last_piece(captures, room(CRATE))
    assert stray_count(voxels, CRATE) == 0
    assert (voxels.view_counts.max() > 1) == has_odometry


@contextmanager
def changed(path):
    with open_map(path) as scene_map, scene_map.transaction():
        yield scene_map


def voxels_of(path, bounds=None):
    with read_scene_and_keyframes(path) as (_, keyframes):
        return surface_voxels(keyframes, bounds)


@pytest.fixture
def path(tmp_path, vocabulary):
    visit(tmp_path / "map.db", vocabulary, 0, CHAIR, poses=AROUND[::3])
    return tmp_path / "map.db"


def test_space_is_empty_only_where_it_was_seen_through(path):
    above_chair, in_chair, behind_wall = (-0.7, 0, 1.0), (-0.7, 0, 0.4), (3.5, 0, 0.5)
    points = np.array([above_chair, in_chair, behind_wall])
    assert (voxels_of(path).miss_counts(points) > 0).tolist() == [True, False, False]


def test_the_newer_of_a_surface_and_empty_space_wins(path, vocabulary):
    visit(path, vocabulary, 1, None, CRATE, poses=AROUND[1::3])
    voxels = voxels_of(path)
    # Close above the floor, a coarse ray cannot be told from one that hits the floor.
    assert not (on(CHAIR, voxels) & (voxels.points[:, 2] > 0.2)).any()
    assert on(CRATE, voxels).sum() > 100


def test_pieces_move_and_scale_with_their_keyframes(path):
    shift = Pose.from_yaw((500_000, 4_000_000, 1), 0.5)
    with changed(path) as scene_map:
        scene_map.keyframes.rescale(2)
        views = scene_map.keyframes.views
        scene_map.move_keyframes({key: shift @ view.pose for key, view in views.items()})
    voxels = voxels_of(path)
    restored = replace(voxels, points=shift.apply_inverse(voxels.points) / 2)
    assert on(CHAIR, restored).sum() > 1500
    assert (voxels.normals[on(CHAIR, restored), 2] > -0.5).all()


def test_a_piece_is_evicted_with_its_keyframe(path):
    with changed(path) as scene_map:
        scene_map.keyframes.remove(1)
    reader = MapReader(path)
    assert [bool(reader.surface_piece(keyframe_id)) for keyframe_id in (1, 2)] == [False, True]
    reader.close()


def test_a_region_has_the_whole_map_s_voxels_and_a_stray_pose_adds_none(path):
    whole = voxels_of(path)
    bounds = np.add([CHAIR.low, CHAIR.high], [[-0.1], [0.1]])
    assert on(CHAIR, voxels_of(path, bounds)).sum() == on(CHAIR, whole).sum() > 500
    with changed(path) as scene_map:
        scene_map.move_keyframes({1: Pose.from_yaw((2000, 0, 0), 0)})
    assert voxels_of(path).voxel_m == whole.voxel_m
    assert 1 not in voxels_of(path, bounds).empty_views


def test_a_map_with_too_many_voxels_gets_larger_ones(path, monkeypatch):
    monkeypatch.setattr(voxel_map, "MAX_VOXELS", 5000)
    voxels = voxels_of(path)
    assert voxels.voxel_m > 0.04
    assert 1000 < len(voxels.points) <= 5000


def test_a_damaged_piece_is_refused(vocabulary):
    world = BlockWorld(CRATE)
    perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
    observation = observe(perceiver, world.frame(SIDESTEP[0]))
    validate_observation(observation)
    good = observation.surface_piece
    header = good[:64]
    not_a_pose = np.full(7, np.nan).tobytes() + good[56:]
    for bad in (
        good[:10],
        good[:-1],
        good + b"0",
        not_a_pose,
        header + zlib.compress(bytes(10**7)),
    ):
        with pytest.raises(InputError, match="surface map is damaged"):
            validate_observation(replace(observation, surface_piece=bad))
    survives(lambda random: SurfacePiece.from_bytes(mutated(good, random)), 100)
