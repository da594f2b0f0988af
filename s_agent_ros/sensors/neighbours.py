"""Giving each capture the views from beside it, against which its depth can be triangulated."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.frame import NS_PER_S

_BASELINES_M = (0.1, 0.2, 0.35)
"""A short one matches surely, and a long one measures exactly."""
_MIN_BASELINE_M, _MAX_BASELINE_M = 0.04, 1.5
_MAX_TURN_DEG = 35.0
_MAX_APART_NS = 10 * NS_PER_S
_MAX_WAIT_NS = 5 * NS_PER_S // 2
_MAX_WAITING_BYTES = 256 * 2**20
_MIN_LATER = 2
_VIEWS_KEPT = 40


class NeighbourBuffer:
    """A capture without depth waits until the camera has moved on, to be seen from both sides.

    One with depth does not wait: it takes earlier views only, for the holes in its depth.
    """

    def __init__(self) -> None:
        self._views: deque[Capture] = deque(maxlen=_VIEWS_KEPT)
        self._waiting: deque[Capture] = deque()

    def around(self, captures: Iterable[Capture]) -> Iterator[Capture]:
        for capture in captures:
            yield from self.add(capture)
        yield from self.flush()

    def add(self, capture: Capture) -> list[Capture]:
        """Those that are ready now, in order."""
        ready = []
        if self._views and capture.color.stamp_ns <= self._views[-1].color.stamp_ns:
            ready = self.flush()
            self._views.clear()
        if not self._views or _is_apart(capture, self._views[-1]):
            self._views.append(replace(capture, depth=None))
        self._waiting.append(capture)
        while self._waiting and self._is_ready(self._waiting[0], capture):
            ready.append(self._with_neighbours(self._waiting.popleft()))
        return ready

    def flush(self) -> list[Capture]:
        """For when the camera has stopped."""
        waiting, self._waiting = self._waiting, deque()
        return list(map(self._with_neighbours, waiting))

    def _is_ready(self, capture: Capture, newest: Capture) -> bool:
        if capture.depth or newest.color.stamp_ns - capture.color.stamp_ns > _MAX_WAIT_NS:
            return True
        later_count = sum(it.color.stamp_ns > capture.color.stamp_ns for it in self._views)
        has_moved_on = capture.pose.distance_m(newest.pose) > _BASELINES_M[-1]
        is_full = sum(it.color.size_bytes for it in self._waiting) > _MAX_WAITING_BYTES
        return is_full or (has_moved_on and later_count >= _MIN_LATER)

    def _with_neighbours(self, capture: Capture) -> Capture:
        views = tuple(self._views)
        return replace(capture, neighbours=lambda: _chosen(capture, views))


def _is_apart(capture: Capture, other: Capture) -> bool:
    """A view that is only turned still adds what it newly shows."""
    return (
        capture.pose.distance_m(other.pose) >= _MIN_BASELINE_M
        or capture.pose.angle_deg(other.pose) >= _MAX_TURN_DEG / 3
    )


def _chosen(capture: Capture, views: Iterable[Capture]) -> list[Capture]:
    """The shortest baseline first."""
    at_ns, baselines_m = capture.color.stamp_ns, []
    for view in views:
        pose = _pose_beside(view, capture)
        baseline_m = pose.distance_m(capture.pose)
        if (
            0 < abs(view.color.stamp_ns - at_ns) < _MAX_APART_NS
            and _MIN_BASELINE_M <= baseline_m <= _MAX_BASELINE_M
            and pose.angle_deg(capture.pose) < _MAX_TURN_DEG
        ):
            baselines_m.append((baseline_m, replace(view, pose=pose)))
    chosen = []
    for is_later in (False, True):
        side = [it for it in baselines_m if (it[1].color.stamp_ns > at_ns) == is_later]
        for wanted_m in _BASELINES_M[: len(side)]:
            misses_m = [abs(baseline_m - wanted_m) for baseline_m, _ in side]
            chosen.append(side.pop(misses_m.index(min(misses_m))))
    return [view for _, view in sorted(chosen, key=lambda it: it[0])]


def _pose_beside(view: Capture, capture: Capture) -> Pose:
    """By odometry where there is any: SLAM may have moved the fixed frame between the two."""
    if view.odometry and capture.odometry and view.odometry.run_ns == capture.odometry.run_ns:
        return capture.pose @ capture.odometry.pose.inverse() @ view.odometry.pose
    return view.pose
