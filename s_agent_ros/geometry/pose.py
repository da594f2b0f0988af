"""Rigid transforms."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from s_agent_ros.geometry.arrays import Floats, Quaternion


@dataclass(frozen=True, eq=False)
class Pose:
    """A child frame's pose in its parent: maps points of the child into the parent."""

    position: Floats = field(default_factory=lambda: np.zeros(3))
    rotation: Floats = field(default_factory=lambda: np.eye(3))

    @classmethod
    def from_quaternion(cls, position: ArrayLike, quaternion_xyzw: ArrayLike) -> Pose:
        rotation = Rotation.from_quat(np.array(quaternion_xyzw, dtype=float))
        return cls(np.array(position, dtype=float), rotation.as_matrix())

    @classmethod
    def from_yaw(cls, position: ArrayLike, yaw_rad: float) -> Pose:
        return cls.from_quaternion(position, (0, 0, np.sin(yaw_rad / 2), np.cos(yaw_rad / 2)))

    @classmethod
    def looking_at(cls, position: ArrayLike, target: ArrayLike) -> Pose:
        """An optical frame (z forward, x right, y down) with a level horizon."""
        eye = np.array(position, dtype=float)
        forward = np.subtract(target, eye)
        right = np.cross(forward, (0, 0, 1))
        axes = np.column_stack([right, np.cross(forward, right), forward])
        return cls(eye, axes / np.linalg.norm(axes, axis=0))

    @property
    def quaternion_xyzw(self) -> Quaternion:
        x, y, z, w = Rotation.from_matrix(self.rotation).as_quat(canonical=True)
        return float(x), float(y), float(z), float(w)

    def apply(self, points: Floats) -> Floats:
        return points @ self.rotation.T + self.position

    def localise(self, points: Floats) -> Floats:
        """N x 3 points of the parent, in the child. Each coordinate is contiguous, for speed."""
        return (self.rotation.T @ points.T - (self.position @ self.rotation)[:, None]).T

    def inverse(self) -> Pose:
        return Pose(-self.rotation.T @ self.position, self.rotation.T)

    def __matmul__(self, child: Pose) -> Pose:
        return Pose(self.apply(child.position), self.rotation @ child.rotation)

    def interpolate(self, other: Pose, fraction: float) -> Pose:
        """Linear in position and spherical in rotation, as tf2 does."""
        turn = Rotation.from_matrix(self.rotation.T @ other.rotation).as_rotvec()
        return Pose(
            self.position + fraction * (other.position - self.position),
            self.rotation @ Rotation.from_rotvec(fraction * turn).as_matrix(),
        )

    def distance_m(self, other: Pose) -> float:
        return float(np.linalg.norm(self.position - other.position))

    def angle_deg(self, other: Pose) -> float:
        cosine = (np.trace(self.rotation.T @ other.rotation) - 1) / 2
        return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
