"""Things that give no depth, placed by their boxes' rays and the planes around them."""

from dataclasses import replace

import numpy as np
import pytest
from block_world import COLORS, Block, BlockWorld, build, observe, orbit
from scipy.spatial.transform import Rotation
from support import of_class

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.sensors.codecs.images import decode_depth_file

CHAIR = Block("chair", (2.2, -0.25, 0), (2.7, 0.25, 0.8))
TABLE = Block("table", (1.5, -0.8, 0), (2.6, 0.8, 0.7))
MACHINE = Block("coffee machine", (1.9, -0.15, 0.7), (2.2, 0.15, 1.1))
SCREEN = Block("television", (2.98, -0.5, 0.9), (3, 0.5, 1.5))
WALLS = ((-3, -4), (3, 4))


def middle_of(block):
    return np.mean([block.low, block.high], axis=0)


def blinded(frame, count=1):
    """Return the frame's depth without that of the world's first blocks."""
    is_black = np.any([(frame.color == paint).all(axis=2) for paint in COLORS[:count]], axis=0)
    return np.where(is_black, np.nan, frame.depth_m)


def black_frame(world, eye=(0, 0.8, 1.5), roll_deg=0):
    roll = Pose(rotation=Rotation.from_euler("z", roll_deg, degrees=True).as_matrix())
    frame = world.frame(Pose.looking_at(eye, middle_of(world.blocks[0])) @ roll)
    return replace(frame, depth_m=blinded(frame))


def observed(world, frame, vocabulary, **settings):
    return observe(Perceiver(world.detect, vocabulary, DetectionConfig(**settings)), frame)


def placed_points(observation, label):
    (sighting,) = (found for found in observation.sightings if found.label == label)
    assert sighting.depth_source == "plane"
    return observation.view.with_depth(decode_depth_file(observation.depth_png)).lift(sighting.mask)


@pytest.mark.parametrize("roll_deg", [0, 90, 180, 270])
@pytest.mark.parametrize("blocks", [(CHAIR,), (MACHINE, TABLE)], ids=["floor", "table"])
def test_a_black_thing_is_placed_on_what_it_stands_on(vocabulary, blocks, roll_deg):
    world = BlockWorld(*blocks)
    observation = observed(world, black_frame(world, roll_deg=roll_deg), vocabulary)
    points = placed_points(observation, blocks[0].label)
    assert points.mean(axis=0) == pytest.approx(middle_of(blocks[0]), abs=0.12)


def test_a_black_screen_lies_in_its_wall_even_from_aside(vocabulary):
    world = BlockWorld(SCREEN, walls=WALLS)
    observation = observed(world, black_frame(world, eye=(1, 1.8, 1.4)), vocabulary)
    points = placed_points(observation, "television")
    assert points[:, 0] == pytest.approx(3, abs=0.02)
    # From aside, the box is taller than the screen's far end.
    assert points.min(axis=0) == pytest.approx(SCREEN.low, abs=0.15)
    assert points.max(axis=0) == pytest.approx(SCREEN.high, abs=0.15)


def test_a_thing_just_out_of_range_is_placed_and_one_far_out_is_not(vocabulary):
    world = BlockWorld(SCREEN, walls=WALLS)
    frame = world.frame(Pose.looking_at((0, 0, 1.2), middle_of(SCREEN)))
    points = placed_points(observed(world, frame, vocabulary, max_range_m=2.5), "television")
    assert points.mean(axis=0) == pytest.approx(middle_of(SCREEN), abs=0.05)
    assert observed(world, frame, vocabulary, max_range_m=2).glimpsed_labels == ("television",)


def test_a_place_that_would_make_a_cup_as_large_as_a_chair_is_refused(vocabulary):
    world = BlockWorld(CHAIR._replace(label="cup"))
    observation = observed(world, black_frame(world), vocabulary)
    assert (observation.sightings, observation.glimpsed_labels) == ((), ("cup",))


def test_placing_changes_no_measurement_and_adds_nothing_to_the_surface_map(vocabulary):
    world = BlockWorld(MACHINE, TABLE)
    frame = black_frame(world)
    filled, plain = (observed(world, frame, vocabulary, fill_holes=on) for on in (True, False))
    assert plain.glimpsed_labels == ("coffee machine",)
    filled_m, plain_m = (decode_depth_file(found.depth_png) for found in (filled, plain))
    is_measured = np.isfinite(plain_m)
    assert np.isfinite(filled_m[~is_measured]).any()
    np.testing.assert_array_equal(filled_m[is_measured], plain_m[is_measured])
    assert filled.surface_piece == plain.surface_piece


def test_black_chairs_in_a_row_are_one_object_each(vocabulary, tmp_path):
    chairs = [CHAIR.moved(0, y) for y in (-0.65, 0, 0.65)]
    poses = orbit(middle_of(CHAIR), radius_m=2.6)
    path = build(
        tmp_path / "map.db",
        BlockWorld(*chairs),
        poses,
        vocabulary,
        depth_m=lambda frame: blinded(frame, 3),
    )
    found = [item for item in read_scene(path).objects if len(item.visual_clues) > 2]
    centers = np.array(sorted((item.box.center for item in found), key=lambda center: center[1]))
    assert centers == pytest.approx(np.array([middle_of(chair) for chair in chairs]), abs=0.15)
    assert {item.depth_source for item in found} == {"plane"}


def test_a_wrongly_guessed_place_is_weakened_by_views_through_a_part_of_it(vocabulary, tmp_path):
    fridge = Block("refrigerator", (2.2, -0.3, 0), (2.8, 0.3, 1.9))
    pose = Pose.looking_at((-1.5, 0, 1.5), middle_of(fridge))
    path = build(tmp_path / "map.db", BlockWorld(fridge), [pose], vocabulary, depth_m=blinded)
    (guessed,) = of_class(read_scene(path), "refrigerator")

    # These views are too near to hold all of it.
    nearer = [Pose.looking_at((1, y, 1), (2.3, 0, 0.8)) for y in np.linspace(-0.9, 0.9, 7)]
    empty_room = BlockWorld(fridge.moved(-5, 0), walls=((-3, -4), (4, 4)))
    build(path, empty_room, nearer, vocabulary, 10**10)
    (refuted,) = (item for item in read_scene(path).objects if item.depth_source == "plane")
    assert refuted.label_agreement < guessed.label_agreement
    assert "missed it in 7 other views" in " ".join(refuted.reasons)


def test_a_sheet_placed_behind_a_measured_thing_does_not_prove_it_gone(vocabulary, tmp_path):
    # The screen stands well before the wall, in which it is placed when it gives no depth.
    world = BlockWorld(SCREEN.moved(-0.6, 0), walls=WALLS)
    poses = [Pose.looking_at((0, y, 1.2), (2.4, 0, 1.2)) for y in np.linspace(-0.6, 0.6, 4)]
    path = build(tmp_path / "map.db", world, poses, vocabulary)
    later = [Pose((0, 0.1, 0)) @ pose for pose in poses]
    darkened = BlockWorld(world.blocks[0]._replace(label="window"), walls=WALLS)
    build(path, darkened, later, vocabulary, 10**10, depth_m=blinded)
    assert [item.history for item in read_scene(path).objects if item.history] == []


def test_a_cup_is_one_object_though_poses_differ_by_its_width(vocabulary, tmp_path):
    cup = Block("cup", (2, 0, 0.7), (2.07, 0.07, 0.82))
    poses = [Pose.looking_at((1.3, y, 1.1), middle_of(cup)) for y in (-0.2, -0.1, 0.1, 0.2)]
    errors_m = iter([0, 0.05, 0, 0.05])
    path = build(
        tmp_path / "map.db",
        BlockWorld(cup, TABLE),
        poses,
        vocabulary,
        pose=lambda frame: Pose((next(errors_m), 0, 0)) @ frame.pose,
    )
    assert sum(item.class_name == "cup" for item in read_scene(path).objects) == 1
