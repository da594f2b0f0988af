from dataclasses import replace

import cv2
import numpy as np
import pytest
from block_world import Block, BlockWorld

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.config import KeyframeConfig
from s_agent_ros.perception.keyframes import KeyframeSelector

TEXTURE = np.random.default_rng(0).integers(0, 255, (150, 200, 3), np.uint8)


def frame(x=0.0, toward_y=0.0, blocks=(), blur_px=0):
    posed = BlockWorld(*blocks).frame(Pose.looking_at((x, 0, 1.2), (x + 1.5, toward_y, 0)))
    return replace(posed, color=cv2.GaussianBlur(TEXTURE, (0, 0), blur_px) if blur_px else TEXTURE)


@pytest.fixture
def selector():
    selector = KeyframeSelector(KeyframeConfig())
    assert [selector.accepts(frame()) for _ in range(4)] == [True, False, False, False]
    return selector


@pytest.mark.parametrize(
    ("change", "is_new"),
    [
        ({"x": 0.05}, False),
        ({"x": -0.5}, True),
        ({"toward_y": 0.6}, True),
        ({"blocks": [Block("cart", (1, -0.5, 0), (1.4, 0.5, 0.9))]}, True),
    ],
)
def test_motion_or_new_surfaces_make_a_keyframe(selector, change, is_new):
    assert selector.accepts(frame(**change)) == is_new


def test_a_blurred_frame_waits_for_a_sharp_one_but_not_for_ever(selector):
    assert not selector.accepts(frame(x=-0.5, blur_px=3))
    assert selector.accepts(frame(x=-1, blur_px=3))
