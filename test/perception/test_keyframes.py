from dataclasses import replace

import cv2
import numpy as np
import pytest
from block_world import Block, BlockWorld

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.config import KeyframeConfig
from s_agent_ros.perception.keyframe_selection import KeyframeSelector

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
        ({"toward_y": 0.7}, True),
        ({"blocks": [Block("cart", (1, -0.5, 0), (1.4, 0.5, 0.9))]}, True),
    ],
)
def test_motion_or_new_surfaces_make_a_keyframe(selector, change, is_new):
    assert selector.accepts(frame(**change)) == is_new


def test_a_blurred_frame_waits_for_a_sharp_one_but_not_for_ever(selector):
    assert not selector.accepts(frame(x=-0.5, blur_px=3))
    assert selector.accepts(frame(x=-1, blur_px=3))


@pytest.mark.parametrize("step_m", [0.01, 0.05, 0.15, 0.225])
def test_keyframes_are_as_far_apart_at_any_frame_rate_and_only_they_are_decoded(step_m):
    selector, decoded_m = KeyframeSelector(KeyframeConfig()), []
    for x in np.arange(0, 2, step_m):
        if selector.is_worth_decoding(0, Pose.looking_at((-x, 0, 1.2), (1.5 - x, 0, 0))):
            assert selector.accepts(frame(x=-x))
            decoded_m.append(x)
    assert decoded_m == pytest.approx([0, 0.45, 0.9, 1.35, 1.8])


def test_a_still_camera_is_looked_at_once_a_second(selector):
    wanted = [selector.is_worth_decoding(int(s * 1e9), frame().pose) for s in (0.5, 1, -5)]
    assert wanted == [False, True, True]
