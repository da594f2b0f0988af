"""Finding the keyframes that a jump in map > odom applies to, by how their surfaces then fit."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.poses.agreement import Improvement, contradiction_gains, sample_gains
from s_agent_ros.memory.poses.scans import (
    PendingKeyframe,
    PosedScan,
    Residuals,
    Scan,
    StoredScans,
    rank_by_overlap,
)

# Another distribution must gain this many times as much to replace the even one.
_CLEARLY_BETTER_RATIO = 1.05
_COARSE_STEPS = 4
_MAX_SPREAD_SOURCES = 40
# A robot that was carried is mostly found again soon, so each of the last keyframes is compared.
_LATEST_SOURCES = 12
# Odometry drifts by less than this share of the way. A steeper error is a tear in the path.
_MAX_DRIFT_SHARE = 0.15
# A keyframe that is shifted this far overlaps other keyframes than before.
_LONG_SHIFT_M = 1.5


class Distribution(NamedTuple):
    """A pose for each drifted keyframe and then each pending one, and what they do to the fit."""

    poses: list[Pose]
    improvement: Improvement


class _Ramp(NamedTuple):
    """An error that is nil up to one keyframe, and grows evenly until it is whole at another."""

    by_time: bool
    """It grows with time. Otherwise it grows with the distance travelled."""
    start: int
    """An index among the keyframes, or -1 for an error that was always there."""
    end: int


class DriftSearch:
    """Tries ways of sharing `shift` among keyframes, of which the last gets all of it."""

    def __init__(
        self,
        shift: Pose,
        drifted_ids: Sequence[int],
        pending: Sequence[PendingKeyframe],
        anchor_ids: Sequence[int],
        scans: StoredScans,
    ) -> None:
        """The anchors are keyframes that stay where they are."""
        self._shift, self._scans, self._pending = shift, scans, pending
        self._count = len(drifted_ids) + len(pending)
        self._ids = [*drifted_ids, *[0] * len(pending), *anchor_ids]
        self._first_pending = len(drifted_ids)
        views = [scans.views[keyframe_id] for keyframe_id in drifted_ids]
        self._poses = [view.pose for view in views] + [keyframe.pose for keyframe in pending]
        stamps_ns = [view.stamp_ns for view in (*views, *(keyframe.view for keyframe in pending))]
        steps_m = [first.distance_m(second) for first, second in pairwise(self._poses)]
        self._progress = {False: _cumulative(steps_m), True: _cumulative(np.diff(stamps_ns) / 1e9)}
        is_long = self._poses[-1].distance_m(shift @ self._poses[-1]) > _LONG_SHIFT_M
        self._gains = contradiction_gains if is_long else sample_gains
        self._poses += [scans.views[keyframe_id].pose for keyframe_id in anchor_ids]
        self._even = _Ramp(False, 0 if self._count > 1 else -1, self._count - 1)

        self._pose = cache(self._shifted_pose)
        self._unmoved = cache(self._unmoved_residuals)
        self._pair_improvement = cache(self._compare_pair)
        self._pairs = sorted(set(self._overlapping_pairs()))

    def even(self) -> Distribution:
        """Spread the shift evenly along the path, in whichever of two ways fits better."""
        return max(
            self._distribution(self._even), self._chained(), key=lambda even: even.improvement.net
        )

    def whole(self) -> Distribution:
        """Move every keyframe by all of the shift."""
        return self._distribution(_Ramp(False, -1, 0))

    def best(self) -> Distribution:
        """Spread the shift evenly, unless it clearly arose along only a part of the path."""
        best = max(self._coarse_ramps(), key=self._net_gain)
        stride = max(1, self._count // (2 * _COARSE_STEPS))
        while stride:
            better = max(self._with_neighbours(best, stride), key=self._net_gain)
            best, stride = better, stride // 2 if better == best else stride
        even = self.even()
        is_even = _CLEARLY_BETTER_RATIO * even.improvement.net >= self._net_gain(best) > 0
        return even if is_even else self._distribution(best)

    def _chained(self) -> Distribution:
        """Turn each step of the path a little, as an error of heading does, and then close it."""
        poses = self._poses[: self._count]
        shares = np.array(self._shares(self._even)[: self._count])
        turns = [Pose().interpolate(self._shift, share).rotation for share in shares]
        steps_m = np.diff([pose.position for pose in poses], axis=0, prepend=[poses[0].position])
        positions = poses[0].position + np.einsum("nij,nj->ni", turns, steps_m).cumsum(axis=0)
        positions += shares[:, None] * ((self._shift @ poses[-1]).position - positions[-1])
        moved = [
            Pose(position, turn @ pose.rotation) if share else pose
            for pose, position, turn, share in zip(poses, positions, turns, shares, strict=True)
        ]
        all_poses = [*moved, *self._poses[self._count :]]
        posed = {
            index: PosedScan(self._scan(index), all_poses[index])
            for pair in self._pairs
            for index in pair
        }
        gains = [
            self._gains(self._unmoved(source, target), posed[source].residuals(posed[target]))
            for source, target in self._pairs
        ]
        return Distribution(moved, Improvement.of(np.concatenate([[], *gains])))

    def _coarse_ramps(self) -> Iterator[_Ramp]:
        """Yield first the ramps that move the fewest keyframes, so that they win a tie."""
        last = self._count - 1
        for moved_count in (*range(1, _LATEST_SOURCES + 1), 16, 24, 32):
            if moved_count <= last:
                yield _Ramp(True, last - moved_count, last - moved_count + 1)
        for by_time, progress in self._progress.items():
            marks = np.searchsorted(progress, np.linspace(0, progress[-1], _COARSE_STEPS + 1))
            for start, end in combinations_with_replacement(marks.tolist(), 2):
                if start < last:
                    yield _Ramp(by_time, start, max(end, start + 1))
        yield _Ramp(False, -1, 0)

    def _with_neighbours(self, ramp: _Ramp, stride: int) -> list[_Ramp]:
        """Return the ramp first, so that it wins a tie, and then those one stride away."""
        return [
            _Ramp(ramp.by_time, ramp.start + stride * start, ramp.end + stride * end)
            for start, end in ((0, 0), (1, 1), (-1, -1), (1, 0), (-1, 0), (0, -1), (0, 1))
            if -1 <= ramp.start + stride * start < ramp.end + stride * end < self._count
        ]

    def _shares(self, ramp: _Ramp) -> list[float]:
        progress = self._progress[ramp.by_time]
        shares = np.zeros(len(self._poses))
        shares[: self._count] = (
            1 if ramp.start < 0 else np.interp(progress, progress[[ramp.start, ramp.end]], (0, 1))
        )
        return shares.tolist()

    def _distribution(self, ramp: _Ramp) -> Distribution:
        shares = self._shares(ramp)[: self._count]
        poses = [self._pose(index, share) for index, share in enumerate(shares)]
        return Distribution(poses, self._improvement(ramp, self._pairs))

    def _net_gain(self, ramp: _Ramp) -> float:
        return -np.inf if self._tears_path(ramp) else self._improvement(ramp, self._pairs).net

    def _tears_path(self, ramp: _Ramp) -> bool:
        """Return whether the ramp is too steep for drift, and parts keyframes that had fitted."""
        if ramp.start < 0:
            return False
        length_m = np.ptp(self._progress[False][[ramp.start, ramp.end]])
        if (
            self._poses[ramp.end].distance_m(self._pose(ramp.end, 1.0))
            < _MAX_DRIFT_SHARE * length_m
        ):
            return False
        steps = list(pairwise(range(ramp.start, ramp.end + 1)))
        return self._improvement(ramp, [*steps, *(step[::-1] for step in steps)]).is_worse

    def _improvement(self, ramp: _Ramp, pairs: Sequence[tuple[int, int]]) -> Improvement:
        shares = self._shares(ramp)
        parts = [
            self._pair_improvement(source, target, shares[source], shares[target])
            for source, target in pairs
            if shares[source] != shares[target]
        ]
        return Improvement(*np.sum([Improvement(), *parts], axis=0).tolist())

    def _compare_pair(
        self, source: int, target: int, source_share: float, target_share: float
    ) -> Improvement:
        moved = self._posed(source, source_share).residuals(self._posed(target, target_share))
        return Improvement.of(self._gains(self._unmoved(source, target), moved))

    def _unmoved_residuals(self, source: int, target: int) -> Residuals:
        return self._posed(source, 0.0).residuals(self._posed(target, 0.0))

    def _shifted_pose(self, index: int, share: float) -> Pose:
        pose = self._poses[index]
        return pose.interpolate(self._shift @ pose, share) if share else pose

    def _posed(self, index: int, share: float) -> PosedScan:
        return PosedScan(self._scan(index), self._pose(index, share))

    def _scan(self, index: int) -> Scan:
        if self._first_pending <= index < self._count:
            return self._pending[index - self._first_pending].scan
        return self._scans.posed(self._ids[index]).scan

    def _overlapping_pairs(self) -> Iterator[tuple[int, int]]:
        """Pair keyframes that overlap as they are now, or would after the shift."""
        spread = range(0, self._count, self._count // _MAX_SPREAD_SOURCES + 1)
        latest = range(max(0, self._count - _LATEST_SOURCES), self._count)
        even_shares = self._shares(self._even)
        even_poses = [self._pose(index, share) for index, share in enumerate(even_shares)]
        for source in {*spread, *latest}:
            cases = [(0.0, self._poses), (even_shares[source], even_poses)]
            if source in latest:
                cases.append((1.0, self._poses))
            for share, poses in cases:
                ranked = rank_by_overlap(self._posed(source, share), poses)
                targets = [target for target in ranked if target != source]
                if not targets:
                    continue
                # The nearest shows a tear in the path, and the furthest in time shows drift.
                anchors = [target for target in targets if target >= self._count]
                furthest = max(targets[:_LATEST_SOURCES], key=lambda target: abs(target - source))
                yield source, targets[0]
                yield source, (anchors or [min(targets)])[0]
                yield furthest, source


def _cumulative(steps: Sequence[float] | Floats) -> Floats:
    # Every step counts a little, so that keyframes from one place still come one after another.
    return np.concatenate([[0], np.cumsum(np.maximum(steps, 1e-3))])
