"""Sparse samples of a keyframe's surfaces, and how far they lie from another keyframe's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.geometry.voxels import unit_columns
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.perception.observation import Observation, View
from s_agent_ros.sensors.codecs.images import decode_depth_file

_SAMPLES_ACROSS = 32
# A sample lies on an edge if its inverse depth differs from its neighbours' mean by this share.
_EDGE_SHARE = 0.03
_FLOOR_THICKNESS_M = 0.15
_SCANS_CACHED = 200
# Keyframes further apart than this share too little, or are on different storeys.
_MAX_PAIR_DISTANCE_M = 8.0
_MAX_PAIR_RISE_M = 2.0
_OVERLAP_SAMPLES = 40
_MIN_OVERLAP_SHARE = 0.15
# Displacement is measured at the camera and at a point ahead of it, so that a turn counts too.
_REFERENCE_POINTS_M = np.array([[0.0, 0, 0], [0, 0, 2]])


class Residuals(NamedTuple):
    """How the samples of one scan lie to the surfaces that another scan measured."""

    distances_m: Floats
    """Along each sample's normal, or NaN where the other scan measured nothing."""
    is_confirmed: Mask
    is_seen_through: Mask


@dataclass(frozen=True, eq=False)
class Scan:
    """A depth image with samples of its smooth surfaces, all in the camera's own frame."""

    depth: DepthView
    points: Floats
    normals: Floats
    """Unit normals, which face the camera."""
    is_floor: Mask

    @classmethod
    def of(cls, view: DepthView, floor_z_m: float | None = None) -> Scan:
        height, width = view.depth_m.shape
        stride = max(1, round(max(height, width) / _SAMPLES_ACROSS))
        reach = max(1, stride // 3)
        rows, columns = np.mgrid[reach : height - reach : stride, reach : width - reach : stride]
        # Each sample comes with its neighbours to the left, to the right, above and below.
        rows = rows.ravel() + reach * np.array([[0], [0], [0], [-1], [1]])
        columns = columns.ravel() + reach * np.array([[0], [-1], [1], [0], [0]])
        depths_m = view.depth_m[rows, columns]
        bends = np.abs(depths_m[0] * (1 / depths_m[1::2] + 1 / depths_m[2::2]) / 2 - 1)
        is_smooth = (bends < _EDGE_SHARE).all(axis=0)
        points, left, right, above, below = view.grid.unproject(
            columns[:, is_smooth], rows[:, is_smooth], depths_m[:, is_smooth]
        )
        normals = unit_columns(np.cross(below - above, right - left).T).T
        top_m = -np.inf if floor_z_m is None else floor_z_m + _FLOOR_THICKNESS_M
        depth = DepthView(Pose(), view.grid, view.depth_m, view.is_estimated)
        return cls(depth, points, normals, view.pose.apply(points)[:, 2] < top_m)

    def residuals(self, other: Scan, pose_in_other: Pose) -> Residuals:
        """Compare each sample with the surface that `other` measured in its direction."""
        points, normals = pose_in_other.apply(self.points), self.normals @ pose_in_other.rotation.T
        camera = other.depth.intrinsics
        pixels, in_image = camera.project(points)
        rows, columns = other.depth.cells_of(pixels, in_image)
        measured_m = np.where(in_image, other.depth.depth_m[rows, columns], np.nan)
        offsets_m = camera.unproject(columns, rows, measured_m) - points
        # Along the normal, a surface that is seen at a slant is no further off than any other.
        distances_m = np.einsum("ij,ij->i", offsets_m, normals)
        tolerances_m = other.depth.tolerance_m(np.maximum(points[:, 2], self.points[:, 2]))
        is_seen_through = (np.abs(distances_m) >= tolerances_m) & (offsets_m[:, 2] > 0)
        # The other camera cannot have measured the back of a surface.
        faces_away = np.einsum("ij,ij->i", points, normals) > 0
        distances_m[faces_away & ~is_seen_through] = np.nan
        return Residuals(distances_m, np.abs(distances_m) < tolerances_m, is_seen_through)


class PosedScan(NamedTuple):
    scan: Scan
    pose: Pose

    def residuals(self, other: PosedScan) -> Residuals:
        return self.scan.residuals(other.scan, other.pose.inverse() @ self.pose)

    def moved(self, shift: Pose) -> PosedScan:
        return PosedScan(self.scan, shift @ self.pose)


@dataclass(eq=False)
class PendingKeyframe:
    """An observation that is not mapped yet, with the pose at which it would be."""

    observation: Observation
    scan: Scan
    pose: Pose

    @classmethod
    def of(cls, observation: Observation) -> PendingKeyframe:
        view = observation.view
        depth = view.with_depth(decode_depth_file(observation.depth_png))
        return cls(observation, Scan.of(depth, view.floor_z_m), view.pose)

    @property
    def view(self) -> View:
        """The view as it was reported."""
        return self.observation.view

    @property
    def posed(self) -> PosedScan:
        return PosedScan(self.scan, self.pose)


class StoredScans:
    """The scans of the map's keyframes."""

    def __init__(self, scene_map: SceneMap) -> None:
        self._map = scene_map
        self._scan = lru_cache(_SCANS_CACHED)(self._sample)

    @property
    def views(self) -> dict[int, View]:
        return self._map.keyframes.views

    def posed(self, keyframe_id: int) -> PosedScan:
        return PosedScan(self._scan(keyframe_id), self.views[keyframe_id].pose)

    def near(self, pose: Pose) -> list[int]:
        return self._map.keyframes.near(pose.position, _MAX_PAIR_DISTANCE_M)

    def overlapping(
        self, source: PosedScan, keyframe_ids: Iterable[int], count: int
    ) -> list[PosedScan]:
        """Return up to `count` of these keyframes that show most of what `source` does."""
        ids = list(keyframe_ids)
        ranked = rank_by_overlap(source, [self.views[keyframe_id].pose for keyframe_id in ids])
        return [self.posed(ids[index]) for index in ranked[:count]]

    def _sample(self, keyframe_id: int) -> Scan:
        return Scan.of(self._map.keyframes.depth(keyframe_id), self.views[keyframe_id].floor_z_m)


def rank_by_overlap(source: PosedScan, poses: Sequence[Pose]) -> list[int]:
    """Return the indices of the poses from which a like camera sees the source, the best first."""
    points = source.scan.points
    if not (poses and len(points)):
        return []
    points = source.pose.apply(points[:: len(points) // _OVERLAP_SAMPLES + 1])
    positions = np.array([pose.position for pose in poses])
    local = (points - positions[:, None]) @ np.array([pose.rotation for pose in poses])
    _, in_image = source.scan.depth.intrinsics.project(local.reshape(-1, 3))
    shares = in_image.reshape(len(poses), -1).mean(axis=1)
    offsets_m = positions - source.pose.position
    distances_m = np.linalg.norm(offsets_m, axis=1)
    is_usable = (shares > _MIN_OVERLAP_SHARE) & (distances_m < _MAX_PAIR_DISTANCE_M)
    is_usable &= np.abs(offsets_m[:, 2]) < _MAX_PAIR_RISE_M
    # A near keyframe is the less likely to have a wall in between.
    ranked = np.argsort(-shares / (1 + distances_m), kind="stable")
    return ranked[is_usable[ranked]].tolist()


def displacement_m(pose: Pose, other: Pose) -> float:
    """Return how far apart two cameras are, or what lies ahead of them if that is more."""
    offsets_m = pose.apply(_REFERENCE_POINTS_M) - other.apply(_REFERENCE_POINTS_M)
    return float(np.linalg.norm(offsets_m, axis=1).max())
