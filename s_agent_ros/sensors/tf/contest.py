"""Noticing that two nodes publish one link of TF, which then flips between their poses."""

import math
from collections import deque
from typing import NamedTuple

from s_agent_ros.geometry.arrays import Quaternion, Vector3
from s_agent_ros.sensors.frame import NS_PER_S

_MIN_LEAP_M = 0.1
# A turn counts as the shift that it gives at this distance.
_LEVER_M = 2.0
# A link flips if it leaps back within this time. A localiser may stamp a second ahead.
_MAX_FLIP_NS = 5 * NS_PER_S // 2
# A localiser that slips flips once. This many flips in this time are a contest.
_MIN_FLIPS = 4
_FLIP_WINDOW_NS = 5 * NS_PER_S
# A step at this speed is no motion, so the poses around it wait to see whether it flips.
_MIN_LEAP_SPEED_M_PER_S = 5.0
_WAIT_AFTER_LEAP_NS = NS_PER_S // 2
_MARGIN_NS = 3 * NS_PER_S // 2
_MAX_CONTESTS = 16


class _Sample(NamedTuple):
    parent: str
    stamp_ns: int
    position: Vector3
    rotation: Quaternion

    def distance_m(self, other: "_Sample") -> float:
        if self.parent != other.parent:
            return math.inf
        # Two unit quaternions lie about half of their angle apart, if they have the same sign.
        opposite = [-part for part in other.rotation]
        chord = min(math.dist(self.rotation, other.rotation), math.dist(self.rotation, opposite))
        return math.dist(self.position, other.position) + 2 * chord * _LEVER_M


class ContestWatch:
    """Follows the samples of one child frame, in their order of arrival."""

    def __init__(self) -> None:
        self.parents: list[str] = []
        """The parents that the contestants give the frame."""
        self._latest: _Sample | None = None
        self._before_leap: _Sample | None = None
        self._sudden_leap_ns: int | None = None
        self._flips_ns: deque[int] = deque(maxlen=_MIN_FLIPS)
        self._contests_ns: deque[tuple[int, int]] = deque(maxlen=_MAX_CONTESTS)

    def add(self, parent: str, stamp_ns: int, position: Vector3, rotation: Quaternion) -> None:
        sample, previous = _Sample(parent, stamp_ns, position, rotation), self._latest
        self._latest = sample
        step_m = sample.distance_m(previous) if previous else 0.0
        if previous is None or step_m < _MIN_LEAP_M:
            return
        before, self._before_leap = self._before_leap, previous
        if before and abs(stamp_ns - before.stamp_ns) < _MAX_FLIP_NS:
            if sample.distance_m(before) < step_m / 2:
                self._note_flip(stamp_ns, sorted({parent, previous.parent}))
        elif step_m > _MIN_LEAP_SPEED_M_PER_S * (stamp_ns - previous.stamp_ns) / NS_PER_S:
            self._sudden_leap_ns = stamp_ns

    def is_contested(self, at_ns: int) -> bool:
        return any(
            start_ns - _MARGIN_NS <= at_ns <= end_ns + _MARGIN_NS
            for start_ns, end_ns in self._contests_ns
        )

    def has_just_leapt(self, at_ns: int) -> bool:
        leap_ns = self._sudden_leap_ns
        if leap_ns is None or self._latest is None or abs(at_ns - leap_ns) > _WAIT_AFTER_LEAP_NS:
            return False
        return self._latest.stamp_ns < leap_ns + _WAIT_AFTER_LEAP_NS

    def _note_flip(self, stamp_ns: int, parents: list[str]) -> None:
        self._flips_ns.append(stamp_ns)
        start_ns, end_ns = min(self._flips_ns), max(self._flips_ns)
        if len(self._flips_ns) < _MIN_FLIPS or end_ns - start_ns > _FLIP_WINDOW_NS:
            return
        self.parents = parents
        if self._contests_ns and self._contests_ns[-1][0] <= start_ns <= self._contests_ns[-1][1]:
            start_ns, earlier_end_ns = self._contests_ns.pop()
            end_ns = max(end_ns, earlier_end_ns)
        self._contests_ns.append((start_ns, end_ns))
