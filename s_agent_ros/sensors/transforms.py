"""A buffer of TF transforms that interpolates and never extrapolates."""

from bisect import bisect_left, insort
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from s_agent_ros.geometry.arrays import Quaternion, Vector3
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import NS_PER_S, Message, frame_name, stamp_ns

_HISTORY_NS = 30 * NS_PER_S
_MAX_DISORDER_NS = NS_PER_S
_ROBOT_BODY_FRAMES = ("base_link", "base_footprint")
_USUAL_FIXED_FRAMES = ("map", "world", "odom")
_by_stamp = attrgetter("stamp_ns")


@dataclass(frozen=True)
class Transform:
    """The pose of `child` in `parent`."""

    parent: str
    child: str
    stamp_ns: int
    position: Vector3
    rotation: Quaternion

    @classmethod
    def from_message(cls, message: Message) -> "Transform":
        shift, turn = message.transform.translation, message.transform.rotation
        return cls(
            frame_name(message.header.frame_id),
            frame_name(message.child_frame_id),
            stamp_ns(message.header),
            (shift.x, shift.y, shift.z),
            (turn.x, turn.y, turn.z, turn.w),
        )

    @property
    def is_valid(self) -> bool:
        """What tf2 accepts."""
        return (
            "" not in (self.parent, self.child)
            and self.parent != self.child
            and bool(np.isfinite(self.position).all())
            and abs(sum(part * part for part in self.rotation) - 1) < 0.01
        )

    @property
    def pose(self) -> Pose:
        return Pose.from_quaternion(self.position, self.rotation)


@dataclass
class _Link:
    parent: str
    is_static: bool
    samples: list[Transform]


class TransformBuffer:
    def __init__(self, max_gap_s: float) -> None:
        self._max_gap_ns = max_gap_s * NS_PER_S
        self._links: dict[str, _Link] = {}

    @property
    def frames(self) -> set[str]:
        return set(self._links) | {link.parent for link in self._links.values()}

    def add(self, transform: Transform, *, static: bool = False) -> None:
        if not transform.is_valid:
            return
        link = self._links.get(transform.child)
        if static or link is None or not _continues(link, transform):
            self._links[transform.child] = _Link(transform.parent, static, [transform])
            return
        insort(link.samples, transform, key=_by_stamp)
        oldest_ns = link.samples[-1].stamp_ns - _HISTORY_NS
        del link.samples[: bisect_left(link.samples, oldest_ns, key=_by_stamp)]

    def rewind(self, now_ns: int) -> None:
        """After the clock has jumped back, forget the links that still tell of the earlier run."""
        self._links = {
            child: link
            for child, link in self._links.items()
            if link.is_static or link.samples[-1].stamp_ns <= now_ns + _MAX_DISORDER_NS
        }

    def ancestry(self, frame: str) -> list[str]:
        """`frame`, its parent, and so on up to the root."""
        chain = [frame]
        while (link := self._links.get(chain[-1])) and link.parent not in chain:
            chain.append(link.parent)
        return chain

    def newest(self, child: str) -> Transform | None:
        return link.samples[-1] if (link := self._links.get(child)) else None

    def connects(self, frame: str, other: str) -> bool:
        return self.ancestry(frame)[-1] == self.ancestry(other)[-1]

    def fixed_frame_of(self, frame: str) -> str | None:
        """The frame to map in, or None if nothing above `frame` tells where it is."""
        chain = self.ancestry(frame)
        if "map" in chain[1:]:
            return "map"
        # A camera driver's own static tree has a root too, but that moves with the camera.
        moves = any(not self._links[child].is_static for child in chain[:-1])
        is_placed = moves or (len(chain) > 1 and chain[-1] in _USUAL_FIXED_FRAMES)
        rides_on_robot = chain[-1].endswith(_ROBOT_BODY_FRAMES)
        return chain[-1] if is_placed and not rides_on_robot else None

    def lookup(self, target: str, source: str, at_ns: int) -> Pose | None:
        """The pose of `source` in `target` at that time, or None if TF does not cover it."""
        up_from_target, up_from_source = self.ancestry(target), self.ancestry(source)
        shared = next((frame for frame in up_from_source if frame in up_from_target), None)
        if shared is None:
            return None
        target_pose = self._compose(up_from_target[: up_from_target.index(shared)], at_ns)
        source_pose = self._compose(up_from_source[: up_from_source.index(shared)], at_ns)
        return target_pose.inverse() @ source_pose if target_pose and source_pose else None

    def _compose(self, children: list[str], at_ns: int) -> Pose | None:
        pose = Pose()
        for child in children:
            if (step := self._sample(self._links[child], at_ns)) is None:
                return None
            pose = step @ pose
        return pose

    def _sample(self, link: _Link, at_ns: int) -> Pose | None:
        if link.is_static:
            return link.samples[0].pose
        index = bisect_left(link.samples, at_ns, key=_by_stamp)
        if index == len(link.samples):
            return None
        after = link.samples[index]
        if after.stamp_ns == at_ns:
            return after.pose
        before = link.samples[index - 1]
        gap_ns = after.stamp_ns - before.stamp_ns
        if index == 0 or gap_ns > self._max_gap_ns:
            return None
        return before.pose.interpolate(after.pose, (at_ns - before.stamp_ns) / gap_ns)


def _continues(link: _Link, transform: Transform) -> bool:
    """False when the history no longer applies: a new parent, or a bag that started over."""
    return (
        not link.is_static
        and link.parent == transform.parent
        and transform.stamp_ns >= link.samples[-1].stamp_ns - _MAX_DISORDER_NS
    )
