"""Turning SLAM's loop closures, given as a path or as a jump in TF, into new keyframe poses."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.keyframe_set import KeyframeSet
from s_agent_ros.memory.poses.drift_distribution import distribute_correction
from s_agent_ros.perception.observation import View
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.sensors.tf.odometry import Revision

# Displacement is measured at the camera and at a point ahead of it, so that a turn counts too.
_REFERENCE_POINTS_M = np.array([[0.0, 0, 0], [0, 0, 2]])
# A smaller displacement is a localiser's usual jitter.
_MIN_JUMP_M = 0.15
_MIN_PATH_CORRECTION_M = 0.05
_UNCHANGED_M = 0.01
# Some SLAM systems ease a correction in, so jumps this close in time belong to one closure.
_SAME_CLOSURE_NS = 3 * NS_PER_S
_MAX_RUNS = 16


def is_jump(shift: Pose, camera: Pose) -> bool:
    """Return whether this shift of the fixed frame moves the camera by more than jitter does."""
    return _displacement_m(camera, shift @ camera) > _MIN_JUMP_M


@dataclass
class _OdometryRun:
    """What is known of the corrections to one unbroken run of odometry."""

    odom_pose: Pose
    """The odometry frame's pose in the fixed frame, as TF gave it at `stamp_ns`."""
    stamp_ns: int
    drift_start_id: int = 0
    """The last keyframe of the previous closure. Drift has built up only since then."""
    closure_id: int = 0
    """The last keyframe of the latest closure."""
    closure_ns: int = 0
    tf_lags_path: bool = False
    """A path has corrected the keyframes, and TF has not changed since."""
    path: Revision | None = None


class LoopClosure:
    """Follows SLAM's corrections. It returns new keyframe poses, which the caller then stores."""

    def __init__(self) -> None:
        self._runs: dict[int, _OdometryRun] = {}

    def __copy__(self) -> "LoopClosure":
        copied = LoopClosure()
        copied._runs = {run_ns: copy(run) for run_ns, run in self._runs.items()}
        return copied

    def corrected_view(self, view: View, keyframes: KeyframeSet) -> View:
        """Apply to a new view any correction that has arrived since the view was posed.

        This also notes whether TF still lags behind a corrected path.
        """
        if view.odometry is None or view.odometry.run_ns not in self._runs:
            return view
        run = self._runs[view.odometry.run_ns]
        if run.path and run.path.stamps_ns[0] <= view.stamp_ns <= run.path.stamps_ns[-1]:
            run.tf_lags_path = True
            return view.at(run.path.at(view.stamp_ns) @ view.odometry.pose)
        pose_by_latest_tf = run.odom_pose @ view.odometry.pose
        offset_m = _displacement_m(view.pose, pose_by_latest_tf)
        if run.tf_lags_path and offset_m < _UNCHANGED_M:
            latest = keyframes.latest_of_run(view.odometry.run_ns)
            return view.at(latest.odom_pose @ view.odometry.pose) if latest else view
        if view.stamp_ns < run.stamp_ns and offset_m > _MIN_JUMP_M:
            return view.at(pose_by_latest_tf)
        return view

    def poses_after_view(self, view: View, keyframes: KeyframeSet) -> dict[int, Pose]:
        """Return new poses if the latest keyframe's view, as TF posed it, reveals a jump."""
        if view.odometry is None:
            return {}
        jump = Revision(view.odometry.run_ns, (view.stamp_ns,), (view.odom_pose,), is_path=False)
        return self.poses_after_revision(jump, keyframes)

    def poses_after_revision(self, revision: Revision, keyframes: KeyframeSet) -> dict[int, Pose]:
        """Return a new pose for each keyframe that the revision moves."""
        if not revision.is_path:
            return self._poses_after_tf(revision, keyframes)
        poses = _poses_along_path(revision, keyframes)
        run = self._runs.get(revision.run_ns)
        if run:
            run.path = revision
            run.tf_lags_path |= bool(poses)
        return poses

    def _poses_after_tf(self, revision: Revision, keyframes: KeyframeSet) -> dict[int, Pose]:
        # Follow the odometry frame's pose.
        stamp_ns, odom_pose = revision.stamps_ns[0], revision.odom_poses[0]
        run = self._runs.setdefault(revision.run_ns, _OdometryRun(odom_pose, stamp_ns))
        if len(self._runs) > _MAX_RUNS:
            del self._runs[next(iter(self._runs))]
        if stamp_ns <= run.stamp_ns:
            return {}
        tf_step = odom_pose @ run.odom_pose.inverse()
        run.tf_lags_path &= _displacement_m(odom_pose, run.odom_pose) < _UNCHANGED_M
        run.odom_pose, run.stamp_ns = odom_pose, stamp_ns
        last_view = keyframes.latest_of_run(revision.run_ns, stamp_ns)
        if not (last_view and is_jump(tf_step, last_view.pose)):
            return {}

        # It has jumped, so a loop has closed. Find the keyframes since the previous closure.
        run_ids = keyframes.of_run(revision.run_ns)
        if stamp_ns > run.closure_ns + _SAME_CLOSURE_NS:
            run.drift_start_id = run.closure_id
        run.closure_id, run.closure_ns = run_ids[-1], stamp_ns
        drifted_ids = [
            keyframe_id
            for keyframe_id in run_ids
            if keyframe_id >= run.drift_start_id and keyframes.view(keyframe_id).stamp_ns < stamp_ns
        ]

        # Correct them, unless a path has done so already.
        shift = odom_pose @ last_view.odom_pose.inverse()
        if not (drifted_ids and is_jump(shift, last_view.pose)):
            return {}
        return distribute_correction(shift, drifted_ids, keyframes)


def _poses_along_path(revision: Revision, keyframes: KeyframeSet) -> dict[int, Pose]:
    # A path may cover only the latest stretch. Keyframes over one step before it do not move.
    start_ns = 2 * revision.stamps_ns[0] - revision.stamps_ns[1]
    poses, shifts_m = {}, {}
    for keyframe_id in keyframes.of_run(revision.run_ns):
        view = keyframes.view(keyframe_id)
        if view.odometry and view.stamp_ns >= start_ns:
            poses[keyframe_id] = revision.at(view.stamp_ns) @ view.odometry.pose
            shifts_m[keyframe_id] = _displacement_m(view.pose, poses[keyframe_id])
    if max(shifts_m.values(), default=0) < _MIN_PATH_CORRECTION_M:
        return {}
    return {
        keyframe_id: pose
        for keyframe_id, pose in poses.items()
        if shifts_m[keyframe_id] > _UNCHANGED_M
    }


def _displacement_m(pose: Pose, other: Pose) -> float:
    offsets_m = pose.apply(_REFERENCE_POINTS_M) - other.apply(_REFERENCE_POINTS_M)
    return float(np.linalg.norm(offsets_m, axis=1).max())
