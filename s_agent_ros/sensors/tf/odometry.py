"""The camera's path in the odometry frame, and what SLAM later says about it."""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import Message, Odometry, frame_name, stamp_ns
from s_agent_ros.sensors.tf.transforms import TransformBuffer, pose_of

_MAX_STEPS, _STEP_M, _STEP_DEG = 50_000, 0.02, 1.0
"""The trail reaches back about a kilometre."""
_MAX_PATH_POSES = 500
_RESET_STRIDE = np.array([0.5, 30.0])
"""In metres and degrees."""
_MAX_TILT_DEG = 10.0
_HEIGHT_WEIGHT = 5
_UNCHANGED_M = 0.02


@dataclass(frozen=True, eq=False)
class Revision:
    """Where the odometry frame was in the fixed frame at these times, as SLAM now has it."""

    run_ns: int
    """The run of odometry that it is about."""
    stamps_ns: tuple[int, ...]
    odom_poses: tuple[Pose, ...]
    is_path: bool
    """Otherwise it is one jump in TF, which does not say how earlier poses changed."""

    def at(self, at_ns: int) -> Pose:
        index = bisect_left(self.stamps_ns, at_ns)
        if index in (0, len(self.stamps_ns)):
            return self.odom_poses[min(index, len(self.stamps_ns) - 1)]
        start_ns, end_ns = self.stamps_ns[index - 1 : index + 1]
        share = (at_ns - start_ns) / (end_ns - start_ns)
        return self.odom_poses[index - 1].interpolate(self.odom_poses[index], share)


class _Step(NamedTuple):
    stamp_ns: int
    body: Pose
    """In the odometry frame."""
    odom: Pose
    """In the fixed frame, as TF had it then."""


class OdometryLog:
    """Without a frame called odom, the fixed frame stands in for it."""

    def __init__(self, transforms: TransformBuffer, path_frame: str) -> None:
        self._transforms = transforms
        self._path_frame = frame_name(path_frame)
        self._steps: deque[_Step] = deque(maxlen=_MAX_STEPS)
        self._latest: _Step | None = None
        self._last_stride: Floats = np.zeros(2)
        self._run_ns = 0
        self._fixed = self._odom = ""
        self._mounted: list[str] = []
        """The frames from the camera's up to the body's."""
        self._path: Message | None = None

    def follow(self, fixed: str, camera: str, at_ns: int, pose: Pose) -> Odometry | None:
        """Note that the camera had this pose in the fixed frame."""
        chain = self._transforms.ancestry(camera)
        if fixed not in chain[1:]:
            return None
        below = chain[: chain.index(fixed)]
        odom = below.pop() if "odom" in below[-1] and below[1:] else fixed
        body = self._transforms.lookup(odom, below[-1], at_ns)
        odom_pose = self._transforms.lookup(fixed, odom, at_ns)
        if not (body and odom_pose):
            return None
        step, last = _Step(at_ns, body, odom_pose), self._latest
        if last is None or odom != self._odom or self._is_reset(last, step):
            self._steps.clear()
            self._run_ns = at_ns
        self._last_stride = _stride((last or step).body, body)
        if not self._steps or _has_moved(self._steps[-1].body, body):
            self._steps.append(step)
        self._latest, self._fixed, self._odom, self._mounted = step, fixed, odom, below
        return Odometry(self._run_ns, odom_pose.inverse() @ pose)

    def on_path(self, message: Message) -> None:
        self._path = message

    def take_revisions(self, *, camera_is_silent: bool = False) -> list[Revision]:
        """While images come, their own poses carry any jump."""
        if self._latest is None:
            return []
        path, self._path = self._path, None
        revisions = [path and self._revision_by(path, self._latest)]
        if camera_is_silent:
            revisions.append(self._unreported_jump(self._latest))
        return [revision for revision in revisions if revision]

    def _is_reset(self, last: _Step, step: _Step) -> bool:
        """Time ran backward, or odometry leapt, unlike the step before and unlike the robot."""
        in_map = _stride(last.odom @ last.body, step.odom @ step.body)
        plausible = np.maximum(in_map, 2 * self._last_stride) + _RESET_STRIDE
        return step.stamp_ns <= last.stamp_ns or any(_stride(last.body, step.body) > plausible)

    def _unreported_jump(self, latest: _Step) -> Revision | None:
        newest = self._transforms.newest(self._odom)
        if self._odom == self._fixed or not newest or not _has_moved(latest.odom, newest.pose):
            return None
        self._latest = latest._replace(odom=newest.pose)
        return Revision(self._run_ns, (newest.stamp_ns,), (newest.pose,), is_path=False)

    def _revision_by(self, path: Message, latest: _Step) -> Revision | None:
        """None for a plan, whose stamps tell of no past, and for a mere record of TF."""
        if frame_name(path.header.frame_id) != self._fixed:
            return None
        steps = [*self._steps, latest]
        nodes = {
            at_ns: pose
            for node in path.poses[:: len(path.poses) // _MAX_PATH_POSES + 1] + path.poses[-1:]
            if steps[0].stamp_ns <= (at_ns := stamp_ns(node.header)) <= latest.stamp_ns
            and (pose := pose_of(node.pose))
        }
        then = [_step_at(steps, at_ns) for at_ns in sorted(nodes)]
        if len(then) < 2 or not (mount := self._mount(then[-1], nodes[then[-1].stamp_ns], latest)):
            return None
        odom_poses = tuple(nodes[it.stamp_ns] @ (it.body @ mount).inverse() for it in then)
        if all(
            (odom @ it.body).distance_m(it.odom @ it.body) < _UNCHANGED_M
            for odom, it in zip(odom_poses, then, strict=True)
        ):
            return None
        return Revision(self._run_ns, tuple(sorted(nodes)), odom_poses, is_path=True)

    def _mount(self, step: _Step, pose: Pose, latest: _Step) -> Pose | None:
        """A Path does not name the frame that it follows, so take the one that fits it best."""
        fits = []
        for frame in [self._path_frame] if self._path_frame else self._mounted:
            if mount := self._transforms.lookup(self._mounted[-1], frame, latest.stamp_ns):
                by_tf = latest.odom @ step.body @ mount
                error, offset_m = pose @ by_tf.inverse(), pose.position - by_tf.position
                if error.rotation[2, 2] > np.cos(np.radians(_MAX_TILT_DEG)):
                    fits.append((np.linalg.norm(offset_m * (1, 1, _HEIGHT_WEIGHT)), mount))
        return min(fits, key=lambda fit: float(fit[0]))[1] if fits else None


def _has_moved(pose: Pose, other: Pose) -> bool:
    return pose.distance_m(other) > _STEP_M or pose.angle_deg(other) > _STEP_DEG


def _stride(pose: Pose, other: Pose) -> Floats:
    return np.array([pose.distance_m(other), pose.angle_deg(other)])


def _step_at(steps: list[_Step], at_ns: int) -> _Step:
    index = bisect_left(steps, at_ns, key=attrgetter("stamp_ns"))
    if (after := steps[index]).stamp_ns == at_ns:
        return after
    before = steps[index - 1]
    share = (at_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
    return _Step(at_ns, before.body.interpolate(after.body, share), before.odom)
