"""The camera's path in the odometry frame, and SLAM's later corrections of that path."""

from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import NS_PER_S, Message, Odometry, frame_name, stamp_ns
from s_agent_ros.sensors.tf.slam_history import GraphHistory, PathHistory, is_revised, thinned
from s_agent_ros.sensors.tf.transforms import TransformBuffer, pose_of

# At one step every _STEP_M, the log reaches back about a kilometre.
_MAX_STEPS = 50_000
_STEP_M = 0.02
_STEP_DEG = 1.0
# Odometry counts as reset when it moves this much further than is plausible.
_RESET_JUMP_M = 0.5
_RESET_JUMP_DEG = 30.0
# A path that is tilted further than this from a TF frame does not follow that frame.
_MAX_TILT_DEG = 10.0
_HEIGHT_WEIGHT = 5
# TF may show a correction this much sooner or later than the path does.
_TF_LAG_NS = 2 * NS_PER_S


@dataclass(frozen=True, eq=False)
class Revision:
    """SLAM's latest estimate of where the odometry frame was in the fixed frame, at some times."""

    run_ns: int
    """The start of the run of odometry that this corrects."""
    stamps_ns: tuple[int, ...]
    odom_poses: tuple[Pose, ...]
    is_path: bool
    """If False, this is one jump in TF, which does not say how earlier poses changed."""

    def at(self, at_ns: int) -> Pose:
        """Interpolate the odometry frame's pose. Outside the stamps, the nearest pose holds."""
        index = bisect_left(self.stamps_ns, at_ns)
        if index in (0, len(self.stamps_ns)):
            return self.odom_poses[min(index, len(self.stamps_ns) - 1)]
        start_ns, end_ns = self.stamps_ns[index - 1 : index + 1]
        share = (at_ns - start_ns) / (end_ns - start_ns)
        return self.odom_poses[index - 1].interpolate(self.odom_poses[index], share)


class _Step(NamedTuple):
    stamp_ns: int
    body: Pose
    """The pose of the robot's body in the odometry frame."""
    odom: Pose
    """The pose of the odometry frame in the fixed frame, as TF gave it at the time."""


class OdometryLog:
    """Logs the robot's odometry, and turns SLAM's paths and TF jumps into revisions.

    If TF has no odometry frame, the fixed frame is used in its place.
    """

    def __init__(self, transforms: TransformBuffer, path_frame: str) -> None:
        self._transforms = transforms
        self._path_frame = frame_name(path_frame)
        self._steps: deque[_Step] = deque(maxlen=_MAX_STEPS)
        self._latest: _Step | None = None
        self._last_motion: Floats = np.zeros(2)
        self._run_ns = 0
        self._fixed_frame = self._odom_frame = ""
        self._body_chain: list[str] = []
        """The TF frames from the camera up to the robot's body."""
        self._path: Message | None = None
        self._path_history = PathHistory()
        self._graph = GraphHistory()

    def add_camera_pose(self, fixed: str, camera: str, at_ns: int, pose: Pose) -> Odometry | None:
        """Log the camera's pose in the fixed frame, and return its pose in the odometry frame."""
        chain = self._transforms.ancestry(camera)
        if fixed not in chain[1:]:
            return None
        below = chain[: chain.index(fixed)]
        # The former fixed frame is the odometry frame once `map` has appeared above it.
        is_odom = [frame == self._odom_frame or "odom" in frame for frame in below]
        odom = fixed
        if any(is_odom[1:]):
            index = is_odom.index(True, 1)
            odom, below = below[index], below[:index]
        body = self._transforms.lookup(odom, below[-1], at_ns)
        odom_pose = self._transforms.lookup(fixed, odom, at_ns)
        if not (body and odom_pose):
            return None
        step, last = _Step(at_ns, body, odom_pose), self._latest
        if last and fixed != self._fixed_frame:
            last = last._replace(odom=odom_pose)
            self._steps = deque((old._replace(odom=odom_pose) for old in self._steps), _MAX_STEPS)
        if last is None or odom != self._odom_frame or self._is_reset(last, step):
            self._steps.clear()
            self._run_ns = at_ns
        self._last_motion = _motion((last or step).body, body)
        # A jump is logged with the step before it, so that its time is known if the robot stands.
        has_jumped = bool(self._steps) and _has_moved(self._steps[-1].odom @ body, odom_pose @ body)
        if has_jumped and last and last.stamp_ns > self._steps[-1].stamp_ns:
            self._steps.append(last)
        if has_jumped or not self._steps or _has_moved(self._steps[-1].body, body):
            self._steps.append(step)
        self._latest = step
        self._fixed_frame, self._odom_frame, self._body_chain = fixed, odom, below
        return Odometry(self._run_ns, odom_pose.inverse() @ pose)

    def on_path(self, message: Message) -> None:
        self._path = message
        self._path_history.note_arrival(message)

    def on_graph(self, message: Message) -> None:
        self._graph.add(message)

    def take_revisions(self, *, camera_is_silent: bool = False) -> list[Revision]:
        """Return the revisions since the last call.

        A jump in TF is reported only if the camera is silent, since new images carry it otherwise.
        """
        if self._latest is None:
            return []
        path, self._path = self._path, None
        revisions = [self._revision_from_path(path, self._latest)] if path else []
        revisions.append(self._revision_from_graph())
        if camera_is_silent:
            revisions.append(self._unreported_jump(self._latest))
        return [revision for revision in revisions if revision]

    def _is_reset(self, last: _Step, step: _Step) -> bool:
        """Return whether time ran backward, or odometry jumped further than the robot moved."""
        in_map = _motion(last.odom @ last.body, step.odom @ step.body)
        margin = np.array([_RESET_JUMP_M, _RESET_JUMP_DEG])
        plausible = np.maximum(in_map, 2 * self._last_motion) + margin
        return step.stamp_ns <= last.stamp_ns or any(_motion(last.body, step.body) > plausible)

    def _unreported_jump(self, latest: _Step) -> Revision | None:
        links = self._transforms.moving_links(self._odom_frame, self._fixed_frame)
        at_ns = min((stamps_ns[-1] for stamps_ns in links.values()), default=0)
        odom_pose = self._transforms.lookup(self._fixed_frame, self._odom_frame, at_ns)
        if not (links and odom_pose and _has_moved(latest.odom, odom_pose)):
            return None
        self._latest = latest._replace(odom=odom_pose)
        return Revision(self._run_ns, (at_ns,), (odom_pose,), is_path=False)

    def _revision_from_graph(self) -> Revision | None:
        odom_poses = self._graph.take_revised(self._fixed_frame, self._run_ns)
        if len(odom_poses) < 2:
            return None
        return Revision(self._run_ns, tuple(odom_poses), tuple(odom_poses.values()), is_path=True)

    def _revision_from_path(self, path: Message, latest: _Step) -> Revision | None:
        """Return None for a plan, whose stamps are not in the past, or a path that only grew."""
        if frame_name(path.header.frame_id) != self._fixed_frame:
            return None
        steps = [*self._steps, latest]
        path_poses: dict[int, Pose] = {}
        for stamped in thinned(path.poses):
            at_ns, pose = stamp_ns(stamped.header), pose_of(stamped.pose)
            if pose and steps[0].stamp_ns <= at_ns <= latest.stamp_ns:
                path_poses[at_ns] = pose
        stamps_ns = tuple(sorted(path_poses))
        if len(stamps_ns) < 2:
            return None
        logged = [_step_at(steps, at_ns) for at_ns in stamps_ns]
        mount = self._path_frame_mount(logged[-1], path_poses[stamps_ns[-1]], latest)
        if not mount:
            return None
        odom_poses = tuple(
            path_poses[step.stamp_ns] @ (step.body @ mount).inverse() for step in logged
        )

        # A pose that no earlier path gave is revised if it differs from what TF gave at the time.
        def differs_from_tf(at_ns: int) -> bool:
            body = _step_at(steps, at_ns).body @ mount
            return all(
                is_revised(odom @ body, path_poses[at_ns]) for odom in _odom_near(steps, at_ns)
            )

        if not self._path_history.revises(path, path_poses, differs_from_tf):
            return None
        return Revision(self._run_ns, stamps_ns, odom_poses, is_path=True)

    def _path_frame_mount(self, step: _Step, pose: Pose, latest: _Step) -> Pose | None:
        """Return the pose, on the robot's body, of the frame that a path follows.

        A Path does not name that frame, so this takes the one that best fits the path's `pose`.
        """
        fits = []
        for frame in [self._path_frame] if self._path_frame else self._body_chain:
            mount = self._transforms.lookup(self._body_chain[-1], frame, latest.stamp_ns)
            if mount:
                by_tf = latest.odom @ step.body @ mount
                error, offset_m = pose @ by_tf.inverse(), pose.position - by_tf.position
                if error.rotation[2, 2] > np.cos(np.radians(_MAX_TILT_DEG)):
                    fits.append((np.linalg.norm(offset_m * (1, 1, _HEIGHT_WEIGHT)), mount))
        return min(fits, key=lambda fit: float(fit[0]))[1] if fits else None


def _has_moved(pose: Pose, other: Pose) -> bool:
    return pose.distance_m(other) > _STEP_M or pose.angle_deg(other) > _STEP_DEG


def _motion(pose: Pose, other: Pose) -> Floats:
    """Return the distance in metres and the angle in degrees between two poses."""
    return np.array([pose.distance_m(other), pose.angle_deg(other)])


def _odom_near(steps: list[_Step], at_ns: int) -> list[Pose]:
    """Return the poses that TF gave the odometry frame around that time."""
    start = bisect_left(steps, at_ns - _TF_LAG_NS, key=attrgetter("stamp_ns"))
    end = bisect_right(steps, at_ns + _TF_LAG_NS, key=attrgetter("stamp_ns"))
    return [step.odom for step in steps[max(0, start - 1) : end]]


def _step_at(steps: list[_Step], at_ns: int) -> _Step:
    index = bisect_left(steps, at_ns, key=attrgetter("stamp_ns"))
    after = steps[index]
    if after.stamp_ns == at_ns:
        return after
    before = steps[index - 1]
    share = (at_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
    return _Step(at_ns, before.body.interpolate(after.body, share), before.odom)
