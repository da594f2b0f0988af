"""A buffer of TF transforms that interpolates and never extrapolates."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Quaternion, Vector3
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.limits import MAX_FRAME_NAME_CHARACTERS, MAX_TF_FRAMES
from s_agent_ros.sensors.frame import NS_PER_S, Message, frame_name, stamp_ns

_HISTORY_NS, _MAX_SAMPLES = 30 * NS_PER_S, 500_000
_MAX_COORDINATE_M = 1e8
_MAX_DISORDER_NS = NS_PER_S
_MAX_FRAMES_NAMED = 20
ROBOT_BODY_FRAMES = ("base_link", "base_footprint")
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
            and max(len(self.parent), len(self.child)) <= MAX_FRAME_NAME_CHARACTERS
            and is_pose(self.position, self.rotation)
        )

    @property
    def pose(self) -> Pose:
        return Pose.from_quaternion(self.position, self.rotation)


def is_pose(position: Vector3, rotation: Quaternion) -> bool:
    return math.hypot(*position) < _MAX_COORDINATE_M and abs(math.hypot(*rotation) - 1) < 0.005


def pose_of(message: Message) -> Pose | None:
    """Of a geometry_msgs/Pose, if it is one."""
    place, turn = message.position, message.orientation
    position, rotation = (place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w)
    return Pose.from_quaternion(position, rotation) if is_pose(position, rotation) else None


@dataclass
class _Link:
    parent: str
    is_static: bool
    samples: list[Transform]


class TransformBuffer:
    def __init__(self, max_gap_s: float) -> None:
        self._max_gap_ns = max_gap_s * NS_PER_S
        self._links: dict[str, _Link] = {}
        self._swept_ns = 0

    @property
    def frames(self) -> set[str]:
        return set(self._links) | {link.parent for link in self._links.values()}

    def add_all(self, transforms: Iterable[Transform], *, static: bool = False) -> None:
        """Raises for the first that was refused, once the rest are in."""
        refusal = ""
        for transform in transforms:
            if not transform.is_valid:
                names = (
                    it[:MAX_FRAME_NAME_CHARACTERS] for it in (transform.parent, transform.child)
                )
                refusal = refusal or (
                    "TF from '{}' to '{}' was refused: it needs two different names, a finite "
                    "position and a unit quaternion."
                ).format(*names)
            elif not self.add(transform, static=static):
                refusal = f"TF has over {MAX_TF_FRAMES} frames, and further ones are refused."
        if refusal:
            raise InputError(refusal)

    def add(self, transform: Transform, *, static: bool = False) -> bool:
        link = self._links.get(transform.child)
        if not transform.is_valid or (link is None and not self._make_room(transform.stamp_ns)):
            return False
        if static or link is None or not _continues(link, transform):
            self._links[transform.child] = _Link(transform.parent, static, [transform])
            return True
        samples = link.samples
        index = bisect_left(samples, transform.stamp_ns, key=_by_stamp)
        is_repeat = index < len(samples) and samples[index].stamp_ns == transform.stamp_ns
        samples[index : index + is_repeat] = [transform]
        too_old = bisect_left(samples, samples[-1].stamp_ns - _HISTORY_NS, key=_by_stamp)
        del samples[: max(too_old, len(samples) - _MAX_SAMPLES // len(self._links))]
        return True

    def rewind(self, now_ns: int) -> None:
        """After the clock has jumped back, forget the links that still tell of the earlier run."""
        self._links = {
            child: link
            for child, link in self._links.items()
            if link.is_static or link.samples[-1].stamp_ns <= now_ns + _MAX_DISORDER_NS
        }

    def ancestry(self, frame: str) -> list[str]:
        """`frame`, its parent, and so on up to the root."""
        chain = {frame: None}
        while (link := self._links.get(frame)) and (frame := link.parent) not in chain:
            chain[frame] = None
        return list(chain)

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
        rides_on_robot = chain[-1].endswith(ROBOT_BODY_FRAMES)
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

    def has_passed(self, target: str, source: str, at_ns: int) -> bool:
        """Whether TF has gone well beyond that time, so that what it lacks will not come."""
        if not self.connects(target, source):
            return False
        children = {*self.ancestry(target)} ^ {*self.ancestry(source)}
        links = [self._links[child] for child in children if child in self._links]
        late_ns = at_ns + _MAX_DISORDER_NS
        return all(it.is_static or it.samples[-1].stamp_ns > late_ns for it in links)

    def moving_links(self, frame: str, fixed_frame: str) -> dict[str, list[int]]:
        """The stamps of each link between the two that is not static, by its child."""
        between = {*self.ancestry(frame)} ^ {*self.ancestry(fixed_frame)}
        return {
            child: [sample.stamp_ns for sample in link.samples]
            for child, link in self._links.items()
            if child in between and not link.is_static
        }

    def describe_break(self, camera: str, fixed_frame: str) -> str:
        """Why the camera has no place, and the remedy."""
        chain, frames = self.ancestry(camera), sorted(self.frames)
        wanted = f"'{fixed_frame}'" if fixed_frame else "a fixed frame"
        if camera not in frames:
            remedy = "Add /tf_static, or name the camera's frame in input.camera_frame."
        elif fixed_frame and fixed_frame not in frames:
            remedy = "Start localisation, or correct input.fixed_frame."
        else:
            remedy = (
                f"The chain ends at '{chain[-1]}': publish its mount or the robot's odometry on "
                "/tf and /tf_static, or set input.fixed_frame."
            )
        named = ", ".join(frames[:_MAX_FRAMES_NAMED]) + " and more" * bool(
            frames[_MAX_FRAMES_NAMED:]
        )
        return (
            f"TF does not link the camera frame '{camera}' to {wanted}. "
            f"Its frames are {named or 'none'}. {remedy}"
        )

    def _make_room(self, now_ns: int) -> bool:
        """Trackers give each thing that passes a frame, which is never heard of again."""
        if len(self._links) >= MAX_TF_FRAMES and abs(now_ns - self._swept_ns) > NS_PER_S:
            self._swept_ns = now_ns
            self._links = {
                child: link
                for child, link in self._links.items()
                if link.is_static or link.samples[-1].stamp_ns > now_ns - _HISTORY_NS
            }
        return len(self._links) < MAX_TF_FRAMES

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
