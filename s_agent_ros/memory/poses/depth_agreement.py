"""Measuring how well two posed depth images agree on where surfaces are."""

from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.depth_view import DepthView

_STRIDE_CELLS = 12
_MIN_HEIGHT_ABOVE_FLOOR_M = 0.15


class DepthAgreement(NamedTuple):
    """The numbers of points at which a depth image measured a surface, and that it saw through."""

    confirmed: int
    contradicted: int

    @property
    def total(self) -> int:
        return self.confirmed + self.contradicted


def points_above_floor(view: DepthView, floor_z_m: float | None) -> Floats:
    """Sample the view's points. The floor is left out, since it fits wherever the camera is."""
    points = view.sampled(_STRIDE_CELLS)
    if floor_z_m is None:
        return points
    return points[points[:, 2] > floor_z_m + _MIN_HEIGHT_ABOVE_FLOOR_M]


def depth_agreement(points: Floats, view: DepthView) -> DepthAgreement:
    visibility = view.visibility(points)
    return DepthAgreement(int(np.sum(visibility.seen)), int(np.sum(visibility.seen_through)))
