"""Cutting a thing out of its keyframe for the classifier."""

import numpy as np

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox, grown
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception import upright

_CONTEXT_SHARE = 0.1


def crop(color: Pixels, bbox: Bbox, camera: Pose) -> Pixels:
    """The box with a little of its surroundings, upright."""
    left, top, right, bottom = np.rint(grown(bbox, _CONTEXT_SHARE)).astype(int).clip(0)
    return upright.turned(color[top:bottom, left:right], upright.quarter_turns(camera))
