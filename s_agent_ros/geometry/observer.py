"""Directions as someone standing on the floor sees them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Vector3, vector3
from s_agent_ros.geometry.pose import Pose

# A unit direction whose horizontal part is shorter than this counts as vertical.
_MIN_HORIZONTAL_LENGTH = 0.1
# A floor within this range below an observer is theirs. Any other belongs to another storey.
_HEIGHTS_ABOVE_OWN_FLOOR_M = (-0.3, 2.2)


@dataclass(frozen=True)
class Observer:
    """A position and a horizontal heading, from which left, right and ahead are judged."""

    stand_at: Vector3
    face_toward: Vector3
    """The heading, as a horizontal unit vector."""
    up_vector: Vector3 = (0.0, 0.0, 1.0)

    @classmethod
    def heading(cls, position: Floats, direction: Floats) -> Observer:
        """Return the observer at `position` who faces the horizontal part of `direction`."""
        level = np.array([direction[0], direction[1], 0.0])
        return cls(vector3(position), vector3(level / np.linalg.norm(level)))

    @classmethod
    def of_body(cls, pose: Pose) -> Observer:
        """Return the observer at a body frame, which has x forward and z up."""
        return cls._of_axes(pose.position, pose.rotation[:, 0], pose.rotation[:, 2])

    @classmethod
    def of_camera(cls, pose: Pose) -> Observer:
        """Return the observer at an optical frame, which has z forward and y down."""
        return cls._of_axes(pose.position, pose.rotation[:, 2], -pose.rotation[:, 1])

    @classmethod
    def _of_axes(cls, position: Floats, forward: Floats, up: Floats) -> Observer:
        # The up axis points ahead when looking straight down, and behind when looking straight up.
        is_vertical = np.linalg.norm(forward[:2]) < _MIN_HORIZONTAL_LENGTH
        return cls.heading(position, -np.sign(forward[2]) * up if is_vertical else forward)

    def is_over(self, floor_z_m: float | None) -> bool:
        """Return whether the observer stands on a floor at this height."""
        low_m, high_m = _HEIGHTS_ABOVE_OWN_FLOOR_M
        return floor_z_m is not None and low_m <= self.stand_at[2] - floor_z_m <= high_m

    def on_floor(self, floor_z_m: float | None) -> Observer:
        """Return the observer with their position on that floor, if they stand on it."""
        if floor_z_m is None or not self.is_over(floor_z_m):
            return self
        return replace(self, stand_at=(*self.stand_at[:2], floor_z_m))

    def azimuth_deg(self, point: Floats) -> float:
        """Return the horizontal angle to `point`, from -180 to 180 and positive to the left."""
        x, y, _ = np.subtract(point, self.stand_at)
        ahead_x, ahead_y, _ = self.face_toward
        return float(np.degrees(np.arctan2(ahead_x * y - ahead_y * x, ahead_x * x + ahead_y * y)))
