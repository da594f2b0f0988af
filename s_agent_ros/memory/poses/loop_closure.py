"""Deciding where the odometry frame is, from SLAM's paths, jumps in TF and the map's surfaces."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.poses.drift_distribution import DriftSearch
from s_agent_ros.memory.poses.scans import PendingKeyframe, StoredScans, displacement_m
from s_agent_ros.perception.observation import View
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.sensors.tf.odometry import Revision

MoveKeyframes = Callable[[Mapping[int, Pose]], None]

# A smaller displacement is a localiser's usual jitter.
_MIN_JUMP_M = 0.15
_MIN_PATH_CORRECTION_M = 0.05
_UNCHANGED_M = 0.01
# Some SLAM systems ease a correction in, so jumps this close in time belong to one closure.
_SAME_CLOSURE_NS = 3 * NS_PER_S
# A localiser's slip is over in this time. A jump that lasts is followed where no surface objects.
_MAX_SLIP_NS = 15 * NS_PER_S
# The whole map follows a jump that has outlasted the estimate before it, or has lasted this long.
_NEW_ORIGIN_NS = 120 * NS_PER_S
# The evidence on a jump is weighed again after 1, 2 and 4 keyframes, and then this often.
_RETRY_KEYFRAMES = 8
_MAX_RUNS = 16


@dataclass
class _Jump:
    """A jump in TF that the map has not followed."""

    stamp_ns: int
    reported_before: Pose
    keyframes_since: int = 0
    is_outlasted: bool = False
    """Whether it has been weighed since it became too long for a slip."""


class _Undo(NamedTuple):
    """What puts the map back, if TF takes back a jump that was followed."""

    until_ns: float
    reported_before: Pose
    shift: Pose
    poses_before: dict[int, Pose]
    last_keyframe_id: int
    closure_id: int


@dataclass
class _OdometryRun:
    """What is known of one unbroken run of odometry."""

    run_ns: int | None
    """None for poses that come without odometry."""
    reported: Pose
    """The odometry frame's pose in the fixed frame, as TF gave it at `stamp_ns`."""
    stamp_ns: int
    first_ns: int
    camera: Pose
    """The camera's latest pose in the odometry frame."""
    offset: Pose | None = None
    """What takes a pose from TF to where the map has it, if they differ."""
    jump: _Jump | None = None
    undo: _Undo | None = None
    path: Revision | None = None
    drift_start_id: int = 0
    """The last keyframe of the previous closure. Drift has built up only since then."""
    closure_id: int = 0
    """The last keyframe of the latest closure."""
    closure_ns: int = 0

    @property
    def believed(self) -> Pose:
        """The odometry frame's pose that fits the map."""
        return self.offset @ self.reported if self.offset else self.reported

    def believe(self, odom_pose: Pose, unless_within_m: float = _UNCHANGED_M) -> None:
        is_same = self.distance_m(odom_pose, self.reported) < unless_within_m
        self.offset = None if is_same else odom_pose @ self.reported.inverse()

    def distance_m(self, odom_pose: Pose, other: Pose) -> float:
        """Return how far apart two poses of the odometry frame put the camera."""
        return displacement_m(odom_pose @ self.camera, other @ self.camera)


def run_of(view: View) -> int | None:
    return view.odometry.run_ns if view.odometry else None


class LoopClosure:
    """Poses new keyframes, and moves stored ones where SLAM or their own surfaces call for it.

    After a jump in TF, keyframes are posed by odometry until the jump is borne out or taken back.
    The state changes only after the keyframes have moved, so a move that fails is tried again.
    """

    def __init__(self, scans: StoredScans, move_keyframes: MoveKeyframes) -> None:
        self._scans = scans
        self._move_keyframes = move_keyframes
        self._runs: dict[int | None, _OdometryRun] = {}
        """The run that was heard of last comes last."""
        self._latest: _OdometryRun | None = None

    @property
    def offset(self) -> Pose | None:
        """What takes the latest camera's pose from TF to where the map has it, if they differ."""
        return self._latest.offset if self._latest else None

    @property
    def offset_m(self) -> float:
        """How far TF has the latest camera from where the map has it. Any thread may ask."""
        run, offset = self._latest, self.offset
        return run.distance_m(offset @ run.reported, run.reported) if run and offset else 0.0

    def is_in_odometry_frame(self, view: View) -> bool:
        """Return whether the view's run has so far had its odometry frame for the fixed frame."""
        run = self._runs.get(view.odometry.run_ns) if view.odometry else None
        return run is not None and displacement_m(run.reported, Pose()) < _UNCHANGED_M

    def pose_of(self, view: View) -> Pose:
        """Take note of the view's TF, and return its pose in the map as the map is now."""
        run_ns, camera = run_of(view), view.odometry.pose if view.odometry else view.pose
        run = self._runs.pop(run_ns, None) or _OdometryRun(
            run_ns, view.odom_pose, view.stamp_ns, view.stamp_ns, camera
        )
        self._runs[run_ns] = self._latest = run
        run.camera = camera
        if len(self._runs) > _MAX_RUNS:
            del self._runs[next(iter(self._runs))]

        # A revision may have overtaken the view.
        is_current = view.stamp_ns >= run.stamp_ns or run_ns is None
        if is_current:
            self._follow_tf(run, view.odom_pose, view.stamp_ns)
        if run.path and run.path.stamps_ns[0] <= view.stamp_ns <= run.path.stamps_ns[-1]:
            run.believe(run.path.odom_poses[-1])
            return run.path.at(view.stamp_ns) @ camera
        return view.pose if is_current and not run.offset else run.believed @ camera

    def absorb(self, view: View, shift: Pose) -> None:
        """Correct the later poses of the view's run by a shift that its surfaces have shown."""
        run = self._runs[run_of(view)]
        run.believe(shift @ run.believed)
        if run.distance_m(run.believed, run.reported) < _MIN_JUMP_M:
            run.jump = None

    def weigh_jump(
        self, run_ns: int | None, pending: Sequence[PendingKeyframe], *, is_lost: bool
    ) -> bool:
        """Follow the run's jump if the evidence now allows, and return whether it was followed.

        `pending` are the run's keyframes that wait to be mapped. They are posed anew.
        """
        run = self._runs[run_ns]
        jump = run.jump
        if jump is None:
            return False
        age_ns, count = run.stamp_ns - jump.stamp_ns, jump.keyframes_since
        has_lasted = age_ns > _MAX_SLIP_NS
        is_due = count in (1, 2, 4) or count % _RETRY_KEYFRAMES == 0 or not pending
        jump.keyframes_since += 1
        if not (is_due or has_lasted != jump.is_outlasted):
            return False
        jump.is_outlasted = has_lasted

        # A loop closure, or a robot that was carried, leaves surfaces that fit better.
        is_same_closure = jump.stamp_ns <= run.closure_ns + _SAME_CLOSURE_NS
        start_id = run.drift_start_id if is_same_closure else run.closure_id
        run_ids = self._ids_of(run)
        drifted_ids = [keyframe_id for keyframe_id in run_ids if keyframe_id >= start_id]
        if not (drifted_ids or pending):
            run.offset = run.jump = None
            return True
        search = self._search(run, drifted_ids, pending)
        best = search.best()
        if best.improvement.is_better:
            # A slip may happen to cancel some drift, so it can still be taken back for a while.
            undo = self._undo(run, jump, drifted_ids, jump.stamp_ns + _MAX_SLIP_NS)
            self._follow_jump(run, jump, drifted_ids, pending, best.poses)
            run.drift_start_id, run.undo = start_id, undo
            return True

        # Odometry that the map does not vouch for is no better than the localiser.
        if is_lost or not run_ids:
            whole = self._search(run, [], pending).whole() if pending else None
            if whole and whole.improvement.is_worse:
                return False
            self._follow_jump(run, jump, [], pending, whole.poses if whole else [])
            return True

        # A jump that lasts has corrected drift that no surface shows, or a wrong first pose.
        if not has_lasted:
            return False
        guess = search.even()
        if guess.improvement.is_worse and age_ns > min(
            jump.stamp_ns - run.first_ns, _NEW_ORIGIN_NS
        ):
            drifted_ids, guess = run_ids, self._search(run, run_ids, pending).whole()
        if guess.improvement.is_worse:
            return False
        undo = self._undo(run, jump, drifted_ids, math.inf)
        self._follow_jump(run, jump, drifted_ids, pending, guess.poses)
        run.undo = undo
        return True

    def revise(
        self, revision: Revision, pending: Sequence[PendingKeyframe], *, is_lost: bool
    ) -> bool:
        """Apply a path, or a jump that no view has reported. Return whether poses changed."""
        run = self._runs.get(revision.run_ns)
        if not revision.is_path:
            if run is None or revision.stamps_ns[0] <= run.stamp_ns:
                return False
            self._follow_tf(run, revision.odom_poses[0], revision.stamps_ns[0])
            return self.weigh_jump(revision.run_ns, pending, is_lost=is_lost)

        self._move_keyframes(_poses_along_path(revision, self._scans.views))
        for keyframe in pending:
            if keyframe.view.odometry:
                keyframe.pose = revision.at(keyframe.view.stamp_ns) @ keyframe.view.odometry.pose
        if run:
            # A path that ends before the latest closure does not tell where odometry is now.
            if revision.stamps_ns[-1] >= run.closure_ns or not run.closure_ns:
                run.believe(revision.odom_poses[-1], _MIN_PATH_CORRECTION_M)
            if run.distance_m(revision.odom_poses[-1], run.reported) < _MIN_JUMP_M:
                run.offset = run.jump = None
            run.path, run.undo = revision, None
            run.closure_id = max(self._ids_of(run), default=0)
        return True

    def change_frame(self, shift: Pose) -> None:
        """Carry on in a new fixed frame, in which the old one has the pose `shift`."""
        for run in self._runs.values():
            run.reported = shift @ run.reported
            run.offset = shift @ run.offset @ shift.inverse() if run.offset else None
            run.jump = run.undo = run.path = None

    def _follow_tf(self, run: _OdometryRun, reported: Pose, stamp_ns: int) -> None:
        """Follow a small step of the odometry frame, but stay with odometry through a jump."""
        believed, before, undo = run.believed, run.reported, run.undo
        has_jumped = run.distance_m(reported, before) > _MIN_JUMP_M
        if (
            has_jumped
            and undo
            and stamp_ns <= undo.until_ns
            and run.distance_m(reported, undo.reported_before) < _MIN_JUMP_M
        ):
            back = undo.shift.inverse()
            later_poses = {
                keyframe_id: back @ self._scans.views[keyframe_id].pose
                for keyframe_id in self._ids_of(run)
                if keyframe_id > undo.last_keyframe_id
            }
            self._move_existing(undo.poses_before | later_poses)
            believed, run.undo, run.closure_id = back @ believed, None, undo.closure_id
            run.jump = _Jump(stamp_ns, undo.reported_before)
        run.reported, run.stamp_ns = reported, stamp_ns
        if not (has_jumped or run.jump):
            return
        run.believe(believed, _MIN_JUMP_M)
        origin = run.jump.reported_before if run.jump else before
        if run.offset is None or run.distance_m(reported, origin) < _MIN_JUMP_M:
            run.jump = None
        elif has_jumped:
            run.jump = _Jump(stamp_ns, origin)

    def _undo(
        self, run: _OdometryRun, jump: _Jump, keyframe_ids: Sequence[int], until_ns: float
    ) -> _Undo:
        views = self._scans.views
        return _Undo(
            until_ns,
            jump.reported_before,
            run.reported @ run.believed.inverse(),
            {keyframe_id: views[keyframe_id].pose for keyframe_id in keyframe_ids},
            max(self._ids_of(run), default=0),
            run.closure_id,
        )

    def _follow_jump(
        self,
        run: _OdometryRun,
        jump: _Jump,
        keyframe_ids: Sequence[int],
        pending: Sequence[PendingKeyframe],
        poses: Sequence[Pose],
    ) -> None:
        self._move_existing(dict(zip(keyframe_ids, poses, strict=False)))
        for keyframe, pose in zip(pending, poses[len(keyframe_ids) :], strict=True):
            keyframe.pose = pose
        run.closure_id, run.closure_ns = max(self._ids_of(run), default=0), jump.stamp_ns
        run.offset = run.jump = run.path = None

    def _move_existing(self, poses: Mapping[int, Pose]) -> None:
        views = self._scans.views
        self._move_keyframes(
            {
                keyframe_id: pose
                for keyframe_id, pose in poses.items()
                if keyframe_id in views and pose is not views[keyframe_id].pose
            }
        )

    def _ids_of(self, run: _OdometryRun) -> list[int]:
        views = self._scans.views
        return [keyframe_id for keyframe_id in views if run_of(views[keyframe_id]) == run.run_ns]

    def _search(
        self, run: _OdometryRun, drifted_ids: Sequence[int], pending: Sequence[PendingKeyframe]
    ) -> DriftSearch:
        # Another camera's keyframes of the same stretch have drifted too, so they are no anchors.
        views = self._scans.views
        anchor_ids = [
            keyframe_id for keyframe_id in views if not drifted_ids or keyframe_id < drifted_ids[0]
        ]
        shift = run.reported @ run.believed.inverse()
        return DriftSearch(shift, drifted_ids, pending, anchor_ids, self._scans)


def _poses_along_path(revision: Revision, views: Mapping[int, View]) -> dict[int, Pose]:
    # A path may cover only the latest stretch. Keyframes over one step before it do not move.
    start_ns = 2 * revision.stamps_ns[0] - revision.stamps_ns[1]
    poses, shifts_m = {}, {}
    for keyframe_id, view in views.items():
        if view.odometry and view.odometry.run_ns == revision.run_ns and view.stamp_ns >= start_ns:
            poses[keyframe_id] = revision.at(view.stamp_ns) @ view.odometry.pose
            shifts_m[keyframe_id] = displacement_m(view.pose, poses[keyframe_id])
    if max(shifts_m.values(), default=0) < _MIN_PATH_CORRECTION_M:
        return {}
    return {
        keyframe_id: pose
        for keyframe_id, pose in poses.items()
        if shifts_m[keyframe_id] > _UNCHANGED_M
    }
