"""Distributing a jump in map > odom over the keyframes that were taken before it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.poses.depth_agreement import points_above_floor
from s_agent_ros.memory.scene.keyframes import Keyframes

_PATH_STEPS = 12
# Another distribution must score this many times better to replace the even one.
_CLEARLY_BETTER_RATIO = 1.03

_MAX_SOURCE_KEYFRAMES = 60
_MAX_PAIRS_PER_SOURCE = 4
_MAX_PAIRS = 150
_MIN_OVERLAP_SHARE = 0.2
_RESIDUAL_SCALE_M = 0.06


class _Ramp(NamedTuple):
    """Drift that grew evenly between two of the path's `_PATH_STEPS` equal steps."""

    by_time: bool
    """The steps are equal in time. Otherwise they are equal in distance."""
    start: int
    end: int

    def with_neighbours(self) -> list["_Ramp"]:
        """Return this ramp first, so that it wins a tie, and then those one step away."""
        return [
            _Ramp(self.by_time, self.start + start_step, self.end + end_step)
            for start_step, end_step in ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
            if 0 <= self.start + start_step <= self.end + end_step <= _PATH_STEPS
        ]


def distribute_correction(
    shift: Pose, keyframe_ids: Sequence[int], keyframes: Keyframes
) -> dict[int, Pose]:
    """Give each keyframe a share of `shift`. Drift may have begun at the first keyframe.

    The error is assumed to have grown evenly along the path, unless depth clearly fits another
    case better: that it grew along only a part of the path, was always there, or never was.
    """
    views = [keyframes.view(keyframe_id) for keyframe_id in keyframe_ids]
    steps_m = [first.pose.distance_m(second.pose) for first, second in pairwise(views)]
    travelled = _cumulative_shares(steps_m)
    elapsed = _cumulative_shares(np.diff([view.stamp_ns for view in views]))

    @cache
    def pose_at(index: int, share: float) -> Pose:
        return views[index].pose.interpolate(shift @ views[index].pose, share)

    def poses_with(shares: Floats) -> dict[int, Pose]:
        poses = [pose_at(index, share) for index, share in enumerate(shares.tolist())]
        return dict(zip(keyframe_ids, poses, strict=True))

    def shares_of(ramp: _Ramp) -> Floats:
        progress = elapsed if ramp.by_time else travelled
        return np.interp(progress * _PATH_STEPS, (ramp.start, ramp.end + 1e-9), (0, 1))

    alignment = _DepthAlignment(poses_with(travelled), keyframes)

    @cache
    def ramp_score(ramp: _Ramp) -> float:
        return alignment.score(poses_with(shares_of(ramp)))

    # Search a coarse grid of ramps, and then climb from the best.
    spans = list(combinations_with_replacement(range(0, _PATH_STEPS + 1, _PATH_STEPS // 4), 2))
    coarse_ramps = [_Ramp(by_time, start, end) for by_time in (False, True) for start, end in spans]
    best = max(coarse_ramps, key=ramp_score)
    while (better := max(best.with_neighbours(), key=ramp_score)) != best:
        best = better

    options = [travelled, shares_of(best), np.zeros_like(travelled), np.ones_like(travelled)]
    scores = np.array([alignment.score(poses_with(shares)) for shares in options])
    scores[0] *= _CLEARLY_BETTER_RATIO
    return poses_with(options[scores.argmax()])


def _cumulative_shares(steps: Sequence[float] | Floats) -> Floats:
    totals = np.concatenate([[0], np.cumsum(steps)])
    # If the steps add up to nothing, as when the camera stood still, they count as equal.
    return totals / totals[-1] if totals[-1] > 0 else np.linspace(0, 1, len(totals))


class _DepthAlignment:
    """Scores a choice of poses by how well the surfaces of overlapping keyframes then coincide."""

    def __init__(self, rough_poses: dict[int, Pose], keyframes: Keyframes) -> None:
        self._keyframes = keyframes
        sampled_ids = list(rough_poses)[:: len(rough_poses) // _MAX_SOURCE_KEYFRAMES + 1]
        self._points = {
            source_id: self._points_in_camera_frame(source_id)
            for source_id in {*sampled_ids, keyframes.latest_id}
        }
        pairs = []
        for source_id, points in self._points.items():
            in_fixed_frame = self._pose(source_id, rough_poses).apply(points)
            target_ids = [
                target_id
                for target_id in keyframes.views
                if target_id != source_id
                and self._overlap(in_fixed_frame, target_id, rough_poses) > _MIN_OVERLAP_SHARE
            ]
            # Keyframes that are far apart in time differ most in drift.
            target_ids.sort(key=lambda target_id: -abs(target_id - source_id))
            pairs += [(source_id, target_id) for target_id in target_ids[:_MAX_PAIRS_PER_SOURCE]]
        self._pairs = pairs[:: len(pairs) // _MAX_PAIRS + 1]

    def score(self, poses: dict[int, Pose]) -> float:
        """Return a soft count of the points that lie on the other keyframe's surface."""
        total = 0.0
        for source_id, target_id in self._pairs:
            relative = self._pose(target_id, poses).inverse() @ self._pose(source_id, poses)
            points = relative.apply(self._points[source_id])
            depth = self._keyframes.depth(target_id)
            visibility = replace(depth, pose=Pose()).visibility(points)
            residuals_m = (depth.depth_m[visibility.cells] - points[:, 2])[visibility.in_image]
            total += float(np.nansum(np.exp(-((residuals_m / _RESIDUAL_SCALE_M) ** 2))))
        return total

    def _overlap(self, points: Floats, target_id: int, poses: dict[int, Pose]) -> float:
        local = self._pose(target_id, poses).inverse().apply(points)
        _, in_image = self._keyframes.view(target_id).intrinsics.project(local)
        return float(in_image.sum()) / max(1, len(points))

    def _points_in_camera_frame(self, keyframe_id: int) -> Floats:
        view = self._keyframes.view(keyframe_id)
        points = points_above_floor(self._keyframes.depth(keyframe_id), view.floor_z_m)
        return view.pose.inverse().apply(points)

    def _pose(self, keyframe_id: int, poses: dict[int, Pose]) -> Pose:
        return poses.get(keyframe_id) or self._keyframes.view(keyframe_id).pose
