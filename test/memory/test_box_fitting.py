"""Boxes in the block world: how large they are, and which of their sides are only lower bounds."""

from dataclasses import replace

import numpy as np
import pytest
from block_world import UNNOTICED, Block, BlockWorld, observe

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.labelling.box_fitting import fit_box
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver

SOFA = Block("sofa", (-1, -0.45, 0), (1, 0.45, 0.8))
CABINET = Block("cabinet", (-0.6, -0.25, 0), (0.6, 0.25, 0.6))
WALLS = ((-3, -4), (3, 1.5))
WALL_AT_ZERO = ((-4, -4), (4, 0))


def circle(radius_m=2.2, count=12):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    eyes = [(radius_m * np.cos(angle), radius_m * np.sin(angle), 1.4) for angle in angles]
    return [Pose.looking_at(eye, (0, 0, 0.4)) for eye in eyes]


def from_the_front(target, distance_m=2.6):
    return [Pose.looking_at((target[0] + x, -distance_m, 1.4), target) for x in (-0.2, 0, 0.2)]


class DepthImages(dict):
    depth_png = dict.__getitem__


@pytest.fixture
def fit(vocabulary):
    """Fits the box of the world's first block.

    `no_depth` takes points and tells which give none. `loosen` alters each 2D box once its mask is
    made. `view_changes` alter each view.
    """

    def run(world, poses, no_depth=None, loosen=tuple, **view_changes):
        label = world.blocks[0].label
        perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
        images = DepthImages()
        keyframes, tracks = Keyframes({}, images), []
        for number, pose in enumerate(poses):
            frame = world.frame(pose)
            if no_depth:
                rows, columns = np.indices(frame.depth_m.shape).reshape(2, -1)
                points = frame.intrinsics.unproject(columns, rows, frame.depth_m.ravel())
                frame.depth_m.ravel()[no_depth(*pose.apply(points).T)] = np.nan
            observation = observe(perceiver, frame)
            view = replace(observation.view, **{"floor_z_m": 0.0} | view_changes)
            keyframes.views[number], images[number] = view, observation.depth_png
            for sighting in observation.sightings:
                if sighting.label == label:
                    loose = replace(sighting, bbox=loosen(sighting.bbox))
                    tracked = TrackedSighting.of(loose, number, 0, view)
                    tracks.append(Track.start(number, tracked, keyframes.depth(number)))
        for other in tracks[1:]:
            tracks[0].absorb(other, keyframes.depth)
        return fit_box(tracks[0], vocabulary.object_class(label), keyframes)

    return run


def test_a_sofa_that_was_circled_is_whole_and_ends_at_the_floor(fit):
    fitted = fit(BlockWorld(SOFA), circle())
    assert fitted.box.extent == pytest.approx([2, 0.9, 0.8], abs=0.03)
    assert fitted.box.bottom_m == pytest.approx(0)
    assert fitted.is_whole


@pytest.mark.parametrize("excess_px", [5, 10, 18])
def test_loose_2d_boxes_add_nothing_where_depth_shows_empty_space_or_the_floor(fit, excess_px):
    def loosen(bbox):
        return bbox[0], bbox[1] - excess_px, bbox[2], bbox[3] + excess_px

    fitted = fit(BlockWorld(SOFA, walls=WALLS), from_the_front((0, 0, 0.4), 3), loosen=loosen)
    assert (fitted.box.bottom_m, fitted.box.top_m) == pytest.approx((0, 0.8), abs=0.03)


def test_a_2d_box_that_includes_the_television_adds_nothing_to_the_cabinet(fit):
    television = Block("television", (-0.5, -0.03, 0.65), (0.5, 0.03, 1.2))
    fitted = fit(
        BlockWorld(CABINET, television, walls=WALLS),
        from_the_front((0, 0, 0.7), 1.6),
        loosen=lambda bbox: (bbox[0], bbox[1] - 35, *bbox[2:]),
    )
    assert fitted.box.top_m == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize("roll_deg", [0, 15, 90])
def test_2d_boxes_give_the_height_that_has_no_depth(fit, roll_deg):
    lamp = Block("lamp", (-0.15, -0.15, 0), (0.15, 0.15, 1.5))
    roll = Pose.from_yaw((0, 0, 0), np.radians(roll_deg))
    fitted = fit(
        BlockWorld(lamp, walls=WALLS),
        [pose @ roll for pose in from_the_front((0, 0, 0.75))],
        no_depth=lambda x, y, z: (np.hypot(x, y) < 0.25) & (z < 0.6),
    )
    assert (fitted.box.bottom_m, fitted.box.top_m) == pytest.approx((0, 1.5), abs=0.05)


def test_an_end_beyond_the_image_leaves_the_height_exact(fit):
    fitted = fit(BlockWorld(SOFA, walls=WALLS), from_the_front((-1.1, 0, 0.4), 2))
    assert fitted.box.extent[0] < 1.8
    assert fitted.lower_bound_sides == (True, False, False)
    assert fitted.whole_side_uncertainty_m < fitted.uncertainty_m


def test_an_end_behind_another_object_is_not_seen(fit):
    screen = Block(UNNOTICED, (0.4, -1.2, 0), (2, -1.1, 1.8))
    fitted = fit(BlockWorld(SOFA, screen, walls=WALLS), from_the_front((0, 0, 0.4)))
    assert fitted.box.extent[0] < 1.8
    assert fitted.lower_bound_sides[::2] == (True, False)


@pytest.mark.parametrize("dark_from_m", [np.inf, 0.2])
def test_a_door_is_whole_unless_a_part_of_it_gives_no_depth(fit, dark_from_m):
    door = Block("door", (-0.45, -0.04, 0), (0.45, 0, 2))
    fitted = fit(
        BlockWorld(door, walls=WALL_AT_ZERO),
        from_the_front((0, 0, 1), 3),
        no_depth=lambda x, y, z: (x > dark_from_m) & (x < 0.7) & (y > -0.1),
    )
    is_dark = dark_from_m < 1
    assert fitted.box.extent[::2] == pytest.approx([0.65 if is_dark else 0.9, 2], abs=0.07)
    assert fitted.lower_bound_sides == (is_dark, True, False)
    assert fitted.is_whole != is_dark


def test_a_tabletop_that_runs_on_beyond_its_2d_boxes_is_not_whole(fit):
    world = BlockWorld(
        Block("table", (-1, -0.4, 0.7), (0.3, 0.4, 0.75)),
        Block(UNNOTICED, (0.3, -0.4, 0.7), (1, 0.4, 0.75)),
        walls=WALLS,
    )
    fitted = fit(world, [Pose.looking_at((x, -1.6, 2), (-0.2, 0, 0.7)) for x in (-0.5, -0.3, 0)])
    assert fitted.box.extent[0] < 1.6
    assert fitted.lower_bound_sides == (True, False, False)


def test_a_wall_and_a_table_stop_an_object(fit):
    world = BlockWorld(
        Block("microwave", (-0.25, -0.35, 0.9), (0.25, 0, 1.2)),
        Block(UNNOTICED, (-2, -0.7, 0), (2, 0, 0.9)),
        walls=WALL_AT_ZERO,
    )
    poses = [Pose.looking_at((x, -1.3, 1.7), (0, 0, 1)) for x in (-0.7, 0, 0.7)]
    assert fit(world, poses).is_whole


def test_a_desk_s_height_is_a_lower_bound_while_no_floor_is_known(fit):
    desk = Block("desk", (-0.7, -0.35, 0.7), (0.7, 0.35, 0.75))
    fitted = fit(BlockWorld(desk), circle(count=5), floor_z_m=None)
    assert fitted.lower_bound_sides == (False, False, True)


def test_a_box_that_is_too_small_for_its_class_is_only_a_part(fit):
    fitted = fit(BlockWorld(CABINET._replace(label="bed")), circle(count=5))
    assert fitted.lower_bound_sides == (True, True, True)


def test_a_backrest_alone_gives_a_chair_s_height_but_not_its_footprint(fit):
    backrest = Block("chair", (-0.2, -0.08, 0.55), (0.2, 0.08, 0.85))
    fitted = fit(BlockWorld(backrest), circle(1.8, count=5))
    assert fitted.box.extent[2] == pytest.approx(0.85, abs=0.03)
    assert fitted.lower_bound_sides == (True, True, False)
