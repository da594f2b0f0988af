"""Cutting a thing out of its keyframe for the classifier."""

import numpy as np

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.detection import upright

_CONTEXT_SHARE = 0.1
_MIN_SIDE_PX = 48


def crop(color: Pixels, bbox: Bbox, camera: Pose) -> Pixels:
    """The box with a little of its surroundings, upright.

    The classifier stretches it to a square, which makes a jar of a bottle. Widening the shorter
    side halfway lessens that, without letting the neighbours in.
    """
    corners = np.reshape(bbox, (2, 2))
    sides_px = corners[1] - corners[0]
    sides_px = (np.sqrt(sides_px * sides_px.max()) * (1 + 2 * _CONTEXT_SHARE)).clip(_MIN_SIDE_PX)
    edges = corners.mean(axis=0) + np.outer((-0.5, 0.5), sides_px)
    left, top, right, bottom = edges.ravel().astype(int).clip(0)
    return upright.turned(color[top:bottom, left:right], upright.quarter_turns(camera))
