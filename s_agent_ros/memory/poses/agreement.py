"""How well posed depth images agree on where things are."""

from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.depth_view import DepthView

_STRIDE = 12
_ABOVE_FLOOR_M = 0.15


class Agreement(NamedTuple):
    """Counts of points."""

    confirmed: int
    contradicted: int


def landmarks(view: DepthView, floor_z_m: float | None) -> Floats:
    """A sample of its points. The floor is left out, since it fits wherever the camera is."""
    points = view.sampled(_STRIDE)
    return points if floor_z_m is None else points[points[:, 2] > floor_z_m + _ABOVE_FLOOR_M]


def agreement(points: Floats, view: DepthView) -> Agreement:
    sight = view.visibility(points)
    return Agreement(int(np.sum(sight.seen)), int(np.sum(sight.seen_through)))
