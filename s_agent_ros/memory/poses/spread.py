"""Sharing a jump in map > odom out among the keyframes before it."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, pairwise

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.memory.poses.agreement import landmarks

_RAMP_ENDS = np.linspace(0, 1, 11)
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
    ramps = [travelled, np.zeros(len(views)), np.ones(len(views))]
    ramps += [
        np.interp(progress, (start, end + 1e-9), (0, 1))
        for progress in (travelled, elapsed)
        for start, end in combinations_with_replacement(_RAMP_ENDS, 2)
    ]

    def poses_by(ramp: Floats) -> dict[int, Pose]:
        return {
            keyframe_id: view.pose.interpolate(shift @ view.pose, share)
            for keyframe_id, view, share in zip(keyframe_ids, views, ramp, strict=True)
        }

    fit = _Fit(poses_by(travelled), keyframes)
    scores = np.array([fit.score(poses_by(ramp)) for ramp in ramps])
    scores[0] *= _CLEARLY_BETTER
    return poses_by(ramps[scores.argmax()])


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
                for target, view in keyframes.views.items()
                if target != source
                and view.intrinsics.project(
                    self._pose(target, rough_poses).inverse().apply(in_map)
                )[1].sum()
                > _MIN_OVERLAP * len(points)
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
            sight = DepthView(Pose(), depth.intrinsics, depth.depth_m).visibility(points)
            residuals_m = (depth.depth_m[sight.cells] - points[:, 2])[sight.in_image]
            total += float(np.nansum(np.exp(-((residuals_m / _FIT_M) ** 2))))
        return total

    def _own_points(self, keyframe_id: int) -> Floats:
        view = self._keyframes.view(keyframe_id)
        points = landmarks(self._keyframes.depth(keyframe_id), view.floor_z_m)
        return view.pose.inverse().apply(points)

    def _pose(self, keyframe_id: int, poses: dict[int, Pose]) -> Pose:
        return poses.get(keyframe_id) or self._keyframes.view(keyframe_id).pose
