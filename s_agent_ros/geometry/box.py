"""Oriented 3D boxes."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.optimize import lsq_linear

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.pose import Pose

_CORNER_SIGNS = np.array(list(product((-0.5, 0.5), repeat=3)))

EDGES = [(a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1]
"""Index pairs into `Box.corners`."""


@dataclass(frozen=True, eq=False)
class Box:
    pose: Pose
    extent: Floats
    """Full side lengths along the box's own axes, which may be tilted any way."""

    @property
    def center(self) -> Floats:
        return self.pose.position

    @property
    def corners(self) -> Floats:
        return self.pose.apply(_CORNER_SIGNS * self.extent)

    def contains(self, point: Floats, slack_m: float = 0.0) -> bool:
        return bool(np.all(np.abs(self.pose.inverse().apply(point)) <= self.extent / 2 + slack_m))

    def closest_points(self, other: Box) -> tuple[Floats, Floats]:
        """A point of each solid box, as near together as any; equal where the boxes overlap."""
        own_axes = self.pose.rotation * self.extent
        other_axes = other.pose.rotation * other.extent
        shares = lsq_linear(
            np.hstack([own_axes, -other_axes]),
            other.center - self.center,
            bounds=(-0.5, 0.5),
            method="bvls",
            max_iter=100,
        ).x
        return self.center + own_axes @ shares[:3], other.center + other_axes @ shares[3:]
