"""Turning images upright, because the models were trained on level photographs."""

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.pose import Pose

# The least length of the unit up vector, projected onto the image, that gives a direction.
_MIN_UP_IN_IMAGE = 0.2


def quarter_turns(camera: Pose) -> int:
    """Return how many anticlockwise quarter turns bring the image nearest to upright."""
    up_right, up_down, _ = camera.rotation[2]
    # A camera that looks straight up or down has no upright direction.
    if np.hypot(up_right, up_down) < _MIN_UP_IN_IMAGE:
        return 0
    return round(float(np.arctan2(up_right, -up_down)) / (np.pi / 2)) % 4


def turned(image: Pixels, turns: int) -> Pixels:
    return np.ascontiguousarray(np.rot90(image, turns))


def boxes_turned_back(boxes: Floats, turns: int, width: int, height: int) -> Floats:
    """Map boxes from a turned image back to the original, which is `width` x `height`."""
    for turn in reversed(range(turns)):
        width_before = height if turn % 2 else width
        left, top, right, bottom = boxes.T
        boxes = np.column_stack([width_before - bottom, left, width_before - top, right])
    return boxes
