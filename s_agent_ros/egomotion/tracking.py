"""Following an RGB-D camera from frame to frame, and finding it again when it is lost."""

from collections import deque
from dataclasses import dataclass

from s_agent_ros.egomotion.relative_pose import Snapshot, register
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import Frame

_ANCHOR_APART_M, _ANCHOR_APART_DEG = 0.15, 8.0
_ANCHORS_KEPT, _ANCHORS_TRIED = 200, 12

Stretch = dict[int, Pose]
"""The poses of frames that are linked to each other, by their numbers."""


@dataclass
class _Anchor:
    snapshot: Snapshot
    number: int
    stretch: Stretch

    @property
    def pose(self) -> Pose:
        return self.stretch[self.number]


class Tracker:
    """A frame that cannot be placed starts a stretch of its own, which may be joined up later."""

    def __init__(self) -> None:
        self.stretches: list[Stretch] = []
        self._anchors: deque[_Anchor] = deque(maxlen=_ANCHORS_KEPT)
        self._previous: _Anchor | None = None
        self._stride = Pose()

    def add(self, number: int, frame: Frame) -> None:
        latest, previous = self._placed(Snapshot(frame), number), self._previous
        is_linked = previous and previous.stretch is latest.stretch
        self._stride = previous.pose.inverse() @ latest.pose if previous and is_linked else Pose()
        self._previous = latest
        anchor = self._anchors[-1] if is_linked else None
        if (
            not anchor
            or anchor.pose.distance_m(latest.pose) > _ANCHOR_APART_M
            or anchor.pose.angle_deg(latest.pose) > _ANCHOR_APART_DEG
        ):
            self._anchors.append(latest)
            self._rejoin(latest)

    def _placed(self, snapshot: Snapshot, number: int) -> _Anchor:
        """Against the anchor if it can be: each link in a chain adds its error."""
        if previous := self._previous:
            expected = previous.pose @ self._stride
            anchor = self._anchors[-1]
            for known in [anchor] if anchor is previous else [anchor, previous]:
                if step := register(snapshot, known.snapshot, known.pose.inverse() @ expected):
                    known.stretch[number] = known.pose @ step
                    return _Anchor(snapshot, number, known.stretch)
        self.stretches.append({number: Pose()})
        return _Anchor(snapshot, number, self.stretches[-1])

    def _rejoin(self, latest: _Anchor) -> None:
        own = latest.stretch
        others = [it for it in reversed(self._anchors) if it.stretch is not own]
        # Starting elsewhere each time, so that all are tried before long.
        stride = len(others) // _ANCHORS_TRIED + 1
        for known in others[latest.number % stride :: stride]:
            if step := register(latest.snapshot, known.snapshot):
                shift = known.pose @ step @ latest.pose.inverse()
                known.stretch.update({number: shift @ pose for number, pose in own.items()})
                self.stretches = [it for it in self.stretches if it is not own]
                for anchor in (it for it in self._anchors if it.stretch is own):
                    anchor.stretch = known.stretch
                return
