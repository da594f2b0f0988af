"""Cutting an object out of its keyframe for the classifier."""

import numpy as np

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.detection import upright

# This share of the box's size is added on each side.
_CONTEXT_SHARE = 0.1
_MIN_SIDE_PX = 48


def crop(color: Pixels, bbox: Bbox, camera: Pose) -> Pixels:
    """Return the box with a little of its surroundings, turned upright.

    The classifier stretches a crop to a square, which makes a bottle look like a jar. Widening the
    shorter side halfway lessens the distortion without taking in neighbouring objects.
    """
    corners = np.reshape(bbox, (2, 2))
    sides_px = corners[1] - corners[0]
    sides_px = (np.sqrt(sides_px * sides_px.max()) * (1 + 2 * _CONTEXT_SHARE)).clip(_MIN_SIDE_PX)
    edges = corners.mean(axis=0) + np.outer((-0.5, 0.5), sides_px)
    left, top, right, bottom = edges.ravel().astype(int).clip(0)
    return upright.turned(color[top:bottom, left:right], upright.quarter_turns(camera))
