"""A walk down a hall of blocks, with a classifier whose scores depend on the view."""

import numpy as np
from block_world import Block, BlockWorld

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.frontend import Frontend
from s_agent_ros.mapping.replay import replay
from s_agent_ros.mapping.sources import open_source
from s_agent_ros.settings import Settings

BLOCKS = [
    Block("chair", (0.0, 1.6, 0), (0.5, 2.1, 0.8)),
    Block("backpack", (2.5, 1.7, 0), (2.85, 2.05, 0.45)),
    Block("suitcase", (5.0, 1.7, 0), (5.5, 2.0, 0.6)),
    Block("chair", (7.5, 1.6, 0), (8.0, 2.1, 0.8)),
]
WALK = [Pose.looking_at((x, 0, 1.1), (x + 0.8, 1.9, 0.4)) for x in np.arange(-3, 8.5, 0.5)]
SETTINGS = Settings()
WORLD = BlockWorld(*BLOCKS, walls=((-5, -1), (12, 3)))


def classify(crops, phrases=()):
    """Score each crop a little differently, so that an object shows which views were checked."""
    return [
        {label: score * (0.5 + crop.size % 101 / 200) for label, score in scores.items()}
        for crop, scores in zip(crops, WORLD.classify(crops, phrases), strict=True)
    ]


MODELS = WORLD.models._replace(classifier=classify)


def described(scene):
    """Return what is known of the confirmed objects. Their ids depend on when they were named."""
    return sorted(
        (
            item.class_name,
            item.box.center.round(3).tolist(),
            item.box.extent.round(3).tolist(),
            [(clue.view, clue.descriptor) for clue in item.visual_clues],
        )
        for item in scene.confirmed_objects
    )


def replayed_objects(bag):
    """Return what a replay confirms, which every other driver must match."""
    scene = replay(open_source(bag, SETTINGS), bag.with_name("map.db"), SETTINGS, MODELS).scene
    assert [row[0] for row in described(scene)] == ["backpack", "chair", "chair", "suitcase"]
    return described(scene)


def observations_of(bag, vocabulary):
    frontend = Frontend(MODELS, vocabulary, SETTINGS)
    keyframes = map(frontend.add, open_source(bag, SETTINGS).from_first_usable_capture())
    return [observe() for observe in keyframes if observe]
