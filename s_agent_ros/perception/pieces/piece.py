"""A piece of the surface map, and the compact form in which it is sent and stored."""

from __future__ import annotations

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Ints
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.geometry.voxels import unit_columns

VOXEL_M = 0.04
MAX_VOXELS = 200_000
# A piece holds nothing deeper than this, so that a region's pieces can be found by their poses.
MAX_DEPTH_M = 20.0
EMPTY_GRID_LONG_SIDE_CELLS = 80

# The header has the lattice's pose, the number of voxels, and the empty grid's rows and columns.
_HEADER = struct.Struct("<7dIHH")
_BYTES_PER_VOXEL = 13
# A point's place in its voxel, and each part of its normal, are rounded to this many steps.
_STEPS = 7
_CM_PER_M = 100


@dataclass(frozen=True, eq=False)
class SurfacePiece:
    """What one keyframe and the frames before it measured. It moves with the keyframe."""

    lattice_pose: Pose
    """The voxel lattice's pose in the keyframe's optical frame. Until the keyframe is moved, the
    lattice is the fixed frame's, so that all pieces' voxels line up."""
    points: Floats
    """The mean of the measurements in each voxel, as 3 x N in the lattice's frame."""
    normals: Floats
    """Unit normals that face the camera, as 3 x N in the lattice's frame."""
    view_counts: Ints
    """How many frames measured a surface in each voxel."""
    empty_depth_m: Floats
    """A coarse grid over the keyframe's image, with the depth up to which space was empty."""

    def to_bytes(self) -> bytes:
        indices = np.rint(self.points / VOXEL_M)
        offsets = np.rint((self.points / VOXEL_M - indices) * _STEPS).clip(-3, 3)
        empty_cm = np.nan_to_num(self.empty_depth_m * _CM_PER_M).astype(np.int64)
        # Neighbours are alike, so their differences compress well.
        arrays = (
            np.diff(indices, prepend=0).astype("<i2"),
            offsets.astype("i1"),
            np.rint(self.normals * _STEPS).astype("i1"),
            self.view_counts.clip(max=255).astype("u1"),
            np.diff(empty_cm, prepend=0).astype("<i2"),
        )
        pose = self.lattice_pose
        header = _HEADER.pack(
            *pose.position, *pose.quaternion_xyzw, len(self.view_counts), *empty_cm.shape
        )
        return header + zlib.compress(b"".join(array.tobytes() for array in arrays), 3)

    @classmethod
    def from_bytes(cls, data: bytes) -> SurfacePiece:
        """Decode a piece from any source. One that is damaged or too large raises InputError."""
        try:
            return _decode(data)
        except (struct.error, zlib.error, ValueError) as error:
            raise InputError("A piece of the surface map is damaged.") from error


def _decode(data: bytes) -> SurfacePiece:
    *pose_numbers, count, rows, columns = _HEADER.unpack_from(data)
    has_valid_grid = 0 < min(rows, columns) <= max(rows, columns) <= EMPTY_GRID_LONG_SIDE_CELLS
    if not (has_valid_grid and count <= MAX_VOXELS and np.all(np.abs(pose_numbers) <= 1.001)):
        raise ValueError("The header is out of range.")

    size_bytes = _BYTES_PER_VOXEL * count + 2 * rows * columns
    decompressor = zlib.decompressobj()
    body = decompressor.decompress(data[_HEADER.size :], size_bytes + 1)
    if len(body) != size_bytes or not decompressor.eof or decompressor.unused_data:
        raise ValueError("The arrays do not have the size that the header gives.")

    steps, offsets, normals, view_counts, empty_steps = np.split(
        np.frombuffer(body, "u1"), np.array([6, 9, 12, 13]) * count
    )
    indices = steps.view("<i2").reshape(3, count).cumsum(axis=1)
    points = (indices + offsets.view("i1").reshape(3, count) / _STEPS) * VOXEL_M
    empty_m = empty_steps.view("<i2").reshape(rows, columns).cumsum(axis=1) / _CM_PER_M
    farthest_m = max(np.abs(points).max(initial=0), np.abs(empty_m).max())
    if farthest_m > MAX_DEPTH_M + VOXEL_M or not view_counts.all():
        raise ValueError("A voxel is out of range.")
    return SurfacePiece(
        Pose.from_quaternion(pose_numbers[:3], pose_numbers[3:]),
        points.astype(np.float32),
        unit_columns(normals.view("i1").reshape(3, count).astype(np.float32)),
        view_counts.copy(),
        np.where(empty_m > 0, empty_m, np.nan).astype(np.float32),
    )
