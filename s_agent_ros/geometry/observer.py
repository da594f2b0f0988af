"""Directions as someone standing on the floor sees them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Vector3, vector3
from s_agent_ros.geometry.pose import Pose

_MIN_LEVEL_PART = 0.1


@dataclass(frozen=True)
class Observer:
    stand_at: Vector3
    face_toward: Vector3
    """A level unit vector."""
    up_vector: Vector3 = (0.0, 0.0, 1.0)

    @classmethod
    def heading(cls, position: Floats, direction: Floats) -> Observer:
        level = np.array([direction[0], direction[1], 0.0])
        return cls(vector3(position), vector3(level / np.linalg.norm(level)))

    @classmethod
    def of_body(cls, pose: Pose) -> Observer:
        """From a body frame: x forward, z up."""
        return cls._of_axes(pose.position, pose.rotation[:, 0], pose.rotation[:, 2])

    @classmethod
    def of_camera(cls, pose: Pose) -> Observer:
        """From an optical frame: z forward, y down."""
        return cls._of_axes(pose.position, pose.rotation[:, 2], -pose.rotation[:, 1])

    @classmethod
    def _of_axes(cls, position: Floats, forward: Floats, up: Floats) -> Observer:
        # Looking straight down, the top of the head points ahead; looking up, behind.
        is_vertical = np.linalg.norm(forward[:2]) < _MIN_LEVEL_PART
        return cls.heading(position, -np.sign(forward[2]) * up if is_vertical else forward)

    def azimuth_deg(self, point: Floats) -> float:
        """The turn toward `point` on the floor plane: positive to the left, up to 180."""
        x, y, _ = np.subtract(point, self.stand_at)
        ahead_x, ahead_y, _ = self.face_toward
        return float(np.degrees(np.arctan2(ahead_x * y - ahead_y * x, ahead_x * x + ahead_y * y)))
