"""No answer depends on where the map's origin is, or on which way its axes point."""

from dataclasses import replace

import numpy as np
import pytest
from flat import FLAT, ask

from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose

MIRROR = np.diag([1.0, -1, 1])
LEFT_RIGHT_QUESTIONS = [
    "Standing at the sofa facing the sink, is the tv to my left or right?",
    "Standing at the plant with my back to the fridge, which way is the laptop?",
    "Standing at the tv and facing the plant, is the sink to my left, right, or back?",
    "Sitting on the sofa, which side is the fridge on?",
    "Which direction is the picture?",
    "Is the plant left or right of the sink?",
    "Which way is the sofa facing?",
]
MIRROR_INVARIANT_QUESTIONS = [
    "How many chairs are within 3 m of the plant?",
    "How many things are on the largest table?",
    "How far is the sofa from the sink?",
    "How far is the chair nearest the tv from the fridge, centre to centre?",
    "How far am I from the plant?",
    "How wide is the sofa?",
    "How high is the picture above the floor?",
    "What is the footprint of the smallest table?",
    "What is the angle between the sofa and the sink?",
    "Which is closest to the plant, the sink, a chair or the tv?",
    "Is the plant between the sink and the sofa?",
    "What is next to table_1?",
    "What is under table_1?",
    "Is the backpack on the sofa?",
    "Is the picture above or below the sink?",
    "Is the plant in front of the sofa?",
    "Is the fridge in front of me or behind me?",
    "Is the sofa facing towards or away from the tv?",
    "What is the sofa facing?",
    "Can I see the tv from the sofa?",
]


def moved(scene, motion, mirror=None):
    """Mirror and then move a scene. Each pose flips one of its own axes to remain a rotation."""
    mirror = np.eye(3) if mirror is None else mirror

    def pose(old, flip):
        return motion @ Pose(mirror @ old.position, mirror @ old.rotation @ flip)

    objects = [
        replace(
            item,
            box=Box(pose(item.box.pose, mirror), item.box.extent),
            orientation=item.orientation and tuple(motion.rotation @ mirror @ item.orientation),
        )
        for item in scene.objects
    ]
    sideways = np.diag([np.linalg.det(mirror), 1, 1])
    return replace(scene, objects=tuple(objects), camera_pose=pose(scene.camera_pose, sideways))


def perturbed_flat(generator):
    """Return the flat with each object shifted and turned a little, so that nothing is a tie."""

    def nudged(item):
        shift = (*generator.normal(0, 0.08, 2), 0)
        turn = Pose.from_yaw((0, 0, 0), generator.normal(0, 0.2)).rotation
        box = Box(Pose(item.box.center + shift, turn @ item.box.pose.rotation), item.box.extent)
        return replace(
            item, box=box, orientation=item.orientation and tuple(turn @ item.orientation)
        )

    camera = Pose.looking_at((0, 0, 0.5), (*generator.normal(size=2), 0.3))
    return replace(FLAT, objects=tuple(map(nudged, FLAT.objects)), camera_pose=camera)


def outcome(question, scene):
    answer = ask(question, scene)
    assert answer.status == "answered", answer.gap
    return answer.value, answer.confidence, answer.focus_ids


@pytest.mark.parametrize("seed", range(12))
def test_moving_and_turning_a_scene_changes_no_answer(seed):
    generator = np.random.default_rng(seed)
    scene = perturbed_flat(generator)
    motion = Pose.from_yaw(generator.uniform(-500, 500, 3), generator.uniform(0, 2 * np.pi))
    elsewhere = moved(scene, motion)
    for question in LEFT_RIGHT_QUESTIONS + MIRROR_INVARIANT_QUESTIONS:
        assert outcome(question, elsewhere) == outcome(question, scene), question
    where = np.array(ask("Where is the plant?", scene).value)
    assert ask("Where is the plant?", elsewhere).value == pytest.approx(
        motion.apply(where), abs=0.002
    )


@pytest.mark.parametrize("seed", range(12))
def test_mirroring_a_scene_swaps_left_and_right_and_nothing_else(seed):
    scene = perturbed_flat(np.random.default_rng(seed))
    mirrored = moved(scene, Pose(), MIRROR)
    for question in MIRROR_INVARIANT_QUESTIONS:
        assert outcome(question, mirrored) == outcome(question, scene), question
    for question in LEFT_RIGHT_QUESTIONS:
        value = ask(question, scene).value
        swapped = value.replace("left", "#").replace("right", "left").replace("#", "right")
        assert ask(question, mirrored).value == swapped, question
