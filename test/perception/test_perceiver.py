from dataclasses import replace

import numpy as np
import pytest
from block_world import COLORS, Block, BlockWorld, observe
from scipy.spatial.transform import Rotation

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.detection import upright
from s_agent_ros.perception.detection.suppression import DetectorOutput, distinct_detections
from s_agent_ros.perception.perceiver import Perceiver

TABLE = Block("table", (1.5, -0.6, 0), (2.3, 0.6, 0.7))
BOX = Block("cardboard box", (1.7, -0.2, 0.7), (2.0, 0.2, 1.0))
VIEWPOINT = Pose.looking_at((0, 0.5, 1.5), (1.9, 0, 0.5))


def observe_world(world, frame, vocabulary):
    return observe(Perceiver(world.detect, vocabulary, DetectionConfig()), frame)


def rolled(degrees):
    return VIEWPOINT @ Pose(rotation=Rotation.from_euler("z", degrees, degrees=True).as_matrix())


@pytest.mark.parametrize("roll_deg", [0, 90, 180, 270])
def test_masks_part_a_box_from_its_table_and_the_floor(vocabulary, roll_deg):
    world = BlockWorld(TABLE, BOX)
    frame = world.frame(rolled(roll_deg))
    sightings = observe_world(world, frame, vocabulary).sightings
    masks = {sighting.label: sighting.mask for sighting in sightings}
    for block, paint in zip(world.blocks, COLORS, strict=False):
        truth = (frame.color == paint).all(axis=2)
        assert np.sum(truth & masks[block.label]) / np.sum(truth | masks[block.label]) > 0.8


@pytest.mark.parametrize("roll_deg", [80, 180, 280])
def test_the_models_see_a_rolled_camera_s_image_upright(roll_deg):
    frame = BlockWorld(TABLE, BOX).frame(rolled(roll_deg))
    image = upright.turned(frame.color, upright.quarter_turns(frame.pose))
    table_row, box_row = (
        np.nonzero((image == paint).all(axis=2))[0].mean() for paint in COLORS[:2]
    )
    assert box_row < table_row - 15


def test_the_floor_is_found_below_zero(vocabulary):
    world = BlockWorld(TABLE, floor_z_m=-0.3)
    observation = observe_world(world, world.frame(VIEWPOINT), vocabulary)
    assert observation.view.floor_z_m == pytest.approx(-0.3, abs=0.01)


def test_a_detection_in_a_frame_without_depth_is_no_sighting(vocabulary):
    world = BlockWorld(TABLE)
    frame = world.frame(VIEWPOINT)
    frame = replace(frame, depth_m=frame.depth_m * np.nan)
    assert observe_world(world, frame, vocabulary).sightings == ()


def test_rival_names_for_one_box_become_one_detection():
    candidates = DetectorOutput(
        boxes=np.array([[0, 0, 50, 50], [1, 1, 52, 50], [60, 0, 90, 50], [0, 60, 90, 99.0]]),
        scores=np.array([[0.5, 0.1, 0], [0.1, 0.4, 0], [0.02, 0, 0], [0, 0.2, 0.6]]),
        labels=["sofa", "bed", "floor"],
    )
    (detection,) = distinct_detections(candidates, min_score=0.1, background=["floor"])
    assert detection.scores == {"sofa": 0.5, "bed": 0.4, "floor": 0}
