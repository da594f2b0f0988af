"""Sharing a jump in map > odom out among the keyframes before it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations_with_replacement, pairwise, starmap

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.poses.agreement import landmarks
from s_agent_ros.memory.scene.keyframes import Keyframes

_STEPS = 12
"""A ramp begins and ends at one of this many even steps along the path."""
_MAX_VIEWS, _MAX_PAIRS, _PAIRS_A_VIEW = 60, 150, 4
_MIN_OVERLAP = 0.2
_FIT_M = 0.06
_CLEARLY_BETTER = 1.03


def spread(shift: Pose, keyframe_ids: Sequence[int], keyframes: Keyframes) -> dict[int, Pose]:
    """Corrected poses. The first keyframe is where the drift may have begun.

    The error is taken to have grown evenly along the path, unless depth fits clearly better if it
    grew along a part of the path only, or was there all along, or never.
    """
    views = [keyframes.view(it) for it in keyframe_ids]
    steps_m = [first.pose.distance_m(second.pose) for first, second in pairwise(views)]
    travelled, elapsed = _as_shares(steps_m), _as_shares(np.diff([it.stamp_ns for it in views]))

    @cache
    def pose_at(index: int, share: float) -> Pose:
        return views[index].pose.interpolate(shift @ views[index].pose, share)

    def poses_by(ramp: Floats) -> dict[int, Pose]:
        return dict(zip(keyframe_ids, starmap(pose_at, enumerate(ramp.tolist())), strict=True))

    fit = _Fit(poses_by(travelled), keyframes)

    @cache
    def score(by_time: bool, start: int, end: int) -> float:
        return fit.score(poses_by(_ramp(elapsed if by_time else travelled, start, end)))

    # A coarse look at every ramp, and then a climb from the best.
    coarse = list(combinations_with_replacement(range(0, _STEPS + 1, _STEPS // 4), 2))
    best = max(
        ((by_time, *it) for by_time in (False, True) for it in coarse), key=lambda it: score(*it)
    )
    while (better := max(_around(*best), key=lambda it: score(*it))) != best:
        best = better
    ramps = [
        travelled,
        _ramp(elapsed if best[0] else travelled, *best[1:]),
        0 * travelled,
        0 * travelled + 1,
    ]
    scores = np.array([fit.score(poses_by(ramp)) for ramp in ramps])
    scores[0] *= _CLEARLY_BETTER
    return poses_by(ramps[scores.argmax()])


def _ramp(progress: Floats, start: int, end: int) -> Floats:
    return np.interp(progress * _STEPS, (start, end + 1e-9), (0, 1))


def _around(by_time: bool, start: int, end: int) -> list[tuple[bool, int, int]]:
    """Itself first, so that it wins a tie."""
    steps = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
    return [(by_time, start + a, end + b) for a, b in steps if 0 <= start + a <= end + b <= _STEPS]


def _as_shares(steps: Sequence[float] | Floats) -> Floats:
    totals = np.concatenate([[0], np.cumsum(steps)])
    # Where nothing was travelled, as between two looks from one spot, each view is one step.
    return totals / totals[-1] if totals[-1] > 0 else np.linspace(0, 1, len(totals))


class _Fit:
    """Pairs of overlapping views, and how well a choice of poses makes their surfaces meet."""

    def __init__(self, rough_poses: dict[int, Pose], keyframes: Keyframes) -> None:
        self._keyframes = keyframes
        moved = list(rough_poses)[:: len(rough_poses) // _MAX_VIEWS + 1]
        self._points = {it: self._own_points(it) for it in {*moved, keyframes.latest_id}}
        pairs = []
        for source, points in self._points.items():
            in_map = self._pose(source, rough_poses).apply(points)
            overlapping = [
                target
                for target in keyframes.views
                if target != source and self._overlap(in_map, target, rough_poses) > _MIN_OVERLAP
            ]
            # Views far apart in time differ most in drift.
            overlapping.sort(key=lambda target: -abs(target - source))
            pairs += [(source, target) for target in overlapping[:_PAIRS_A_VIEW]]
        self._pairs = pairs[:: len(pairs) // _MAX_PAIRS + 1]

    def score(self, poses: dict[int, Pose]) -> float:
        total = 0.0
        for source, target in self._pairs:
            relative = self._pose(target, poses).inverse() @ self._pose(source, poses)
            points, depth = relative.apply(self._points[source]), self._keyframes.depth(target)
            sight = replace(depth, pose=Pose()).visibility(points)
            residuals_m = (depth.depth_m[sight.cells] - points[:, 2])[sight.in_image]
            total += float(np.nansum(np.exp(-((residuals_m / _FIT_M) ** 2))))
        return total

    def _overlap(self, points: Floats, target: int, poses: dict[int, Pose]) -> float:
        local = self._pose(target, poses).inverse().apply(points)
        _, in_image = self._keyframes.view(target).intrinsics.project(local)
        return float(in_image.sum()) / max(1, len(points))

    def _own_points(self, keyframe_id: int) -> Floats:
        view = self._keyframes.view(keyframe_id)
        points = landmarks(self._keyframes.depth(keyframe_id), view.floor_z_m)
        return view.pose.inverse().apply(points)

    def _pose(self, keyframe_id: int, poses: dict[int, Pose]) -> Pose:
        return poses.get(keyframe_id) or self._keyframes.view(keyframe_id).pose
