"""Giving each capture its neighbours: nearby views from which its depth can be triangulated."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.frame import NS_PER_S

# A short baseline matches reliably, and a long one measures depth precisely.
_BASELINES_M = (0.1, 0.2, 0.35)
_MIN_BASELINE_M = 0.04
_MAX_BASELINE_M = 1.5
_MAX_TURN_DEG = 35.0
_MAX_APART_NS = 10 * NS_PER_S
_MAX_WAIT_NS = 5 * NS_PER_S // 2
_MAX_WAITING_BYTES = 256 * 2**20
_MIN_LATER_VIEWS = 2
_VIEWS_KEPT = 40


class NeighbourBuffer:
    """Keeps recent views, and gives each capture its neighbours from among them.

    A capture without depth waits until the camera has moved on, so that it has neighbours on both
    sides. A capture with depth needs no neighbours, and does not wait.
    """

    def __init__(self) -> None:
        self._views: deque[Capture] = deque(maxlen=_VIEWS_KEPT)
        self._waiting: deque[Capture] = deque()

    def with_neighbours(self, captures: Iterable[Capture]) -> Iterator[Capture]:
        """Yield each of the captures in order, with its neighbours."""
        for capture in captures:
            yield from self.add(capture)
        yield from self.flush()

    def add(self, capture: Capture) -> list[Capture]:
        """Add a capture, and return the captures that are now ready, in order."""
        ready = []
        if self._views and capture.color.stamp_ns <= self._views[-1].color.stamp_ns:
            ready = self.flush()
            self._views.clear()
        if not self._views or _is_new_view(capture, self._views[-1]):
            self._views.append(replace(capture, depth=None))
        self._waiting.append(capture)
        while self._waiting and self._is_ready(self._waiting[0], capture):
            ready.append(self._with_neighbours(self._waiting.popleft()))
        return ready

    def flush(self) -> list[Capture]:
        """Return every waiting capture. Call this when the camera has stopped."""
        waiting, self._waiting = self._waiting, deque()
        return list(map(self._with_neighbours, waiting))

    def _is_ready(self, capture: Capture, newest: Capture) -> bool:
        if capture.depth or newest.color.stamp_ns - capture.color.stamp_ns > _MAX_WAIT_NS:
            return True
        later_count = sum(view.color.stamp_ns > capture.color.stamp_ns for view in self._views)
        has_moved_on = capture.pose.distance_m(newest.pose) > _BASELINES_M[-1]
        is_full = sum(waiting.color.size_bytes for waiting in self._waiting) > _MAX_WAITING_BYTES
        return is_full or (has_moved_on and later_count >= _MIN_LATER_VIEWS)

    def _with_neighbours(self, capture: Capture) -> Capture:
        views = tuple(self._views)
        return replace(capture, neighbours=lambda: _choose_neighbours(capture, views))


def _is_new_view(capture: Capture, other: Capture) -> bool:
    # A view that has only turned also counts, since it shows a new part of the scene.
    return (
        capture.pose.distance_m(other.pose) >= _MIN_BASELINE_M
        or capture.pose.angle_deg(other.pose) >= _MAX_TURN_DEG / 3
    )


def _choose_neighbours(capture: Capture, views: Iterable[Capture]) -> list[Capture]:
    """Choose the earlier and the later views nearest to each of _BASELINES_M, shortest first."""
    at_ns = capture.color.stamp_ns
    earlier: list[tuple[float, Capture]] = []
    later: list[tuple[float, Capture]] = []
    for view in views:
        pose = _neighbour_pose(view, capture)
        baseline_m = pose.distance_m(capture.pose)
        if (
            0 < abs(view.color.stamp_ns - at_ns) < _MAX_APART_NS
            and _MIN_BASELINE_M <= baseline_m <= _MAX_BASELINE_M
            and pose.angle_deg(capture.pose) < _MAX_TURN_DEG
        ):
            side = later if view.color.stamp_ns > at_ns else earlier
            side.append((baseline_m, replace(view, pose=pose)))
    chosen = []
    for side in (earlier, later):
        for wanted_m in _BASELINES_M[: len(side)]:
            errors_m = [abs(baseline_m - wanted_m) for baseline_m, _ in side]
            chosen.append(side.pop(errors_m.index(min(errors_m))))
    return [view for _, view in sorted(chosen, key=lambda pair: pair[0])]


def _neighbour_pose(view: Capture, capture: Capture) -> Pose:
    """Return the view's pose, by odometry if possible, since SLAM may have jumped in between."""
    if view.odometry and capture.odometry and view.odometry.run_ns == capture.odometry.run_ns:
        return capture.pose @ capture.odometry.pose.inverse() @ view.odometry.pose
    return view.pose
