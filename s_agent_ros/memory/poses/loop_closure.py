"""From what SLAM says after closing a loop to new poses for the keyframes."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.keyframe_set import KeyframeSet
from s_agent_ros.memory.poses.spread import spread
from s_agent_ros.perception.observation import View
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.sensors.tf.odometry import Revision

_PROBES = np.array([[0.0, 0, 0], [0, 0, 2]])
"""The camera, and a point before it, by which a turn is measured too."""
_JUMP_M = 0.15
"""Less is a localiser's usual jitter."""
_WORTH_MOVING_M, _UNCHANGED_M = 0.05, 0.01
_ONE_CLOSURE_NS = 3 * NS_PER_S
_RUNS_REMEMBERED = 16


def is_jump(shift: Pose, camera: Pose) -> bool:
    return _displacement_m(camera, shift @ camera) > _JUMP_M


@dataclass
class _Run:
    odom_pose: Pose
    """As TF last gave it."""
    stamp_ns: int
    settled_id: int = 0
    """The keyframe at which the previous closure left the poses right."""
    closed_id: int = 0
    closed_ns: int = 0
    lags_path: bool = False
    """A path has corrected the keyframes, and TF has not changed since."""
    path: Revision | None = None


class LoopClosure:
    """Each method that returns poses leaves it to the caller to store them."""

    def __init__(self) -> None:
        self._runs: dict[int, _Run] = {}

    def __copy__(self) -> "LoopClosure":
        twin = LoopClosure()
        twin._runs = {run_ns: copy(run) for run_ns, run in self._runs.items()}
        return twin

    def corrected(self, view: View, keyframes: KeyframeSet) -> View:
        """A view may have been posed before a correction that has overtaken it."""
        if view.odometry is None or (run := self._runs.get(view.odometry.run_ns)) is None:
            return view
        if run.path and run.path.stamps_ns[0] <= view.stamp_ns <= run.path.stamps_ns[-1]:
            run.lags_path = True
            return view.at(run.path.at(view.stamp_ns) @ view.odometry.pose)
        by_latest_tf = run.odom_pose @ view.odometry.pose
        offset_m = _displacement_m(view.pose, by_latest_tf)
        if run.lags_path and offset_m < _UNCHANGED_M:
            latest = keyframes.latest_of_run(view.odometry.run_ns)
            return view.at(latest.odom_pose @ view.odometry.pose) if latest else view
        return (
            view.at(by_latest_tf) if view.stamp_ns < run.stamp_ns and offset_m > _JUMP_M else view
        )

    def after_view(self, view: View, keyframes: KeyframeSet) -> dict[int, Pose]:
        """`view` is the latest keyframe's, as TF posed it."""
        if view.odometry is None:
            return {}
        jump = Revision(view.odometry.run_ns, (view.stamp_ns,), (view.odom_pose,), is_path=False)
        return self.after_revision(jump, keyframes)

    def after_revision(self, revision: Revision, keyframes: KeyframeSet) -> dict[int, Pose]:
        if revision.is_path:
            poses = _along_path(revision, keyframes)
            if run := self._runs.get(revision.run_ns):
                run.path, run.lags_path = revision, run.lags_path or bool(poses)
            return poses
        (stamp_ns,), (odom_pose,) = revision.stamps_ns, revision.odom_poses
        run = self._runs.setdefault(revision.run_ns, _Run(odom_pose, stamp_ns))
        if len(self._runs) > _RUNS_REMEMBERED:
            del self._runs[next(iter(self._runs))]
        if stamp_ns <= run.stamp_ns:
            return {}
        step = odom_pose @ run.odom_pose.inverse()
        run.lags_path &= _displacement_m(odom_pose, run.odom_pose) < _UNCHANGED_M
        run.odom_pose, run.stamp_ns = odom_pose, stamp_ns
        last = keyframes.latest_of_run(revision.run_ns, stamp_ns)
        if not (last and is_jump(step, last.pose)):
            return {}
        own = keyframes.of_run(revision.run_ns)
        earlier = [it for it in own if keyframes.view(it).stamp_ns < stamp_ns]
        # Some SLAM systems ease a correction in over a second or two.
        if stamp_ns > run.closed_ns + _ONE_CLOSURE_NS:
            run.settled_id = run.closed_id
        run.closed_id, run.closed_ns = own[-1], stamp_ns
        # A path may have made the correction already.
        shift = odom_pose @ last.odom_pose.inverse()
        drifted = [it for it in earlier if it >= run.settled_id]
        return spread(shift, drifted, keyframes) if drifted and is_jump(shift, last.pose) else {}


def _along_path(revision: Revision, keyframes: KeyframeSet) -> dict[int, Pose]:
    """A path may cover only the latest stretch. Earlier keyframes then stay put."""
    views = {it: keyframes.view(it) for it in keyframes.of_run(revision.run_ns)}
    start_ns = 2 * revision.stamps_ns[0] - revision.stamps_ns[1]
    poses = {
        keyframe_id: revision.at(view.stamp_ns) @ view.odometry.pose
        for keyframe_id, view in views.items()
        if view.odometry and view.stamp_ns >= start_ns
    }
    shifts_m = {it: _displacement_m(views[it].pose, pose) for it, pose in poses.items()}
    if max(shifts_m.values(), default=0) < _WORTH_MOVING_M:
        return {}
    return {it: pose for it, pose in poses.items() if shifts_m[it] > _UNCHANGED_M}


def _displacement_m(pose: Pose, other: Pose) -> float:
    return float(np.linalg.norm(pose.apply(_PROBES) - other.apply(_PROBES), axis=1).max())
