"""Checking each observation's pose against the map's surfaces, before anything is fused."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.poses.agreement import CLEAR_FIT_SHARE, MISFIT_SHARE, Agreement
from s_agent_ros.memory.poses.loop_closure import LoopClosure, MoveKeyframes, run_of
from s_agent_ros.memory.poses.references import References
from s_agent_ros.memory.poses.registration import is_same_error, localisation_correction
from s_agent_ros.memory.poses.scans import PendingKeyframe, StoredScans
from s_agent_ros.memory.poses.setup_faults import examine_setup
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.perception.observation import Observation
from s_agent_ros.sensors.drops import DropCounts
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.sensors.tf.odometry import Revision
from s_agent_ros.sensors.tf.transforms import MAP_FRAME
from s_agent_ros.support.stages import stage

MISFIT = "their depth does not fit the map at their pose"
STRAY = "their pose leapt further than a robot moves"

# A decision is made on this many keyframes, and a few more are kept in case a loop closes.
_DECIDING_KEYFRAMES = 12
_MAX_HELD_KEYFRAMES = 48
_MIN_COMPARED_KEYFRAMES = 3
# A pose has leapt if it is further from the one before than this distance and this speed allow.
_MAX_STEP_M = 3.0
_MAX_SPEED_M_PER_S = 3.0
# A leap of this length is not believed even if the recording ends there.
_INCREDIBLE_LEAP_M = 50.0
# Answers about the robot's own place are refused if TF is further than this from the map's pose.
_MAX_SILENT_OFFSET_M = 0.3


class PoseError(InputError):
    """The camera's poses or depth cannot be mapped as they are."""


class PoseCheck:
    """Gives each observation the pose that fits the map, and holds back those that have none."""

    def __init__(self, scene_map: SceneMap, move_keyframes: MoveKeyframes) -> None:
        self.drops = DropCounts()
        """The keyframes that were held back and never mapped."""
        self.refusal = ""
        """Why nothing is being mapped. It is empty while the poses fit."""
        self.has_released = False
        self._map = scene_map
        scans = StoredScans(scene_map)
        self._references = References(scans)
        self._loop_closure = LoopClosure(scans, move_keyframes)
        self._held: dict[PendingKeyframe, Agreement] = {}
        self._last_shift: Pose | None = None
        self._is_setup_sound = False
        # An empty map has no origin to disagree with.
        self._is_origin_proven = not scene_map.keyframes.views
        self._frame = scene_map.properties.frame

    @property
    def offset(self) -> Pose:
        """What takes the latest camera's pose from TF to where the map has it."""
        return self._loop_closure.offset or Pose()

    @property
    def disagreement(self) -> str:
        """Why the robot's present pose does not fit the map, if it does not."""
        offset_m = self._loop_closure.offset_m
        if self.refusal or offset_m <= _MAX_SILENT_OFFSET_M:
            return self.refusal
        return (
            f"TF puts the robot {offset_m:.1f} m from where its odometry and the map's surfaces "
            "do, so the map does not follow TF. Check the robot's localisation."
        )

    def warnings(self) -> Iterator[str]:
        """Yield what a finished run has left out, and why."""
        for reason, count in self.drops.items():
            yield f"{count} of the keyframes were not mapped: {reason}."
        if self.disagreement:
            yield self.disagreement

    def follow_into_map_frame(
        self, observation: Observation, change_frame: Callable[[str, Pose], None]
    ) -> None:
        """Call `change_frame` if `map` has appeared above the odometry frame that is mapped in."""
        view, frame = observation.view, observation.fixed_frame
        if frame != MAP_FRAME or self._frame in ("", frame) or self.refusal:
            return
        if not self._loop_closure.is_in_odometry_frame(view):
            return
        change_frame(frame, view.odom_pose)
        self._loop_closure.change_frame(view.odom_pose)
        self._frame = frame
        for held in self._held:
            held.observation = replace(held.observation, fixed_frame=frame)
            held.pose = view.odom_pose @ held.pose

    @stage("check pose")
    def admit(self, observation: Observation) -> list[PendingKeyframe]:
        """Return the keyframes that may be mapped now. After a PoseError, later ones may fit."""
        keyframe, self._frame = PendingKeyframe.of(observation), observation.fixed_frame
        keyframe.pose = self._loop_closure.pose_of(keyframe.view)

        # A pose that is back within reach shows that the leaps before it were stray.
        if not self._leap_m(keyframe):
            self._drop([held for held in self._of_run(keyframe) if self._is_stray(held)], STRAY)
        self._held[keyframe] = Agreement()
        pending = self._of_run(keyframe)

        # Follow a jump in TF if the surfaces bear it out, and absorb a small error that remains.
        is_lost = bool(self.refusal)
        if self._loop_closure.weigh_jump(run_of(keyframe.view), pending, is_lost=is_lost):
            self._start_afresh()
        self._absorb_error(pending)
        self._held[keyframe] = agreement = self._references.agreement(keyframe)

        # Release what fits, and decide on the rest once enough has gathered.
        if not self._suspects_setup():
            if len(self._held) == 1 and not self._needs_proof(keyframe):
                return self._release([keyframe])
            if agreement.is_clear_fit and self._has_enough_proof():
                self._is_origin_proven = True
                return self._release(self._vouched_for())
        return self.decide() if len(self._held) >= _DECIDING_KEYFRAMES else []

    def revise(self, revision: Revision) -> None:
        pending = [held for held in self._held if run_of(held.view) == revision.run_ns]
        if self._loop_closure.revise(revision, pending, is_lost=bool(self.refusal)) and pending:
            self._start_afresh()

    def decide(self) -> list[PendingKeyframe]:
        """Release the held keyframes unless they do not fit, without waiting for more.

        This raises PoseError if the setup is wrong, or if the stored map has another origin.
        """
        if not self._held:
            return []
        if not self._is_setup_sound:
            fault = examine_setup([held.posed for held in self._held]).fault
            if fault:
                raise self._refuse(f"{fault.cause} Nothing is mapped. {fault.fix}")
        compared = [
            agreement
            for agreement in list(self._held.values())[-_DECIDING_KEYFRAMES:]
            if agreement.contradicted_share is not None
        ]
        shares = [agreement.contradicted_share or 0 for agreement in compared]
        total = Agreement(*np.sum([Agreement(), *compared], axis=0).tolist())
        is_misfit = bool(shares) and np.median(shares) >= MISFIT_SHARE
        if is_misfit and not (self._is_origin_proven and total.may_be_one_change):
            self.refusal = self._describe_misfit(shares, total)
        elif len(shares) >= _MIN_COMPARED_KEYFRAMES and not is_misfit:
            self._is_origin_proven = True
            return self._release(self._vouched_for() if self.refusal else list(self._held))

        # A refusal stands in unmapped places, until a mapped place fits.
        if self.refusal and not self._is_origin_proven:
            raise self._refuse(self.refusal)
        if self.refusal:
            self._drop(list(self._held)[:-_MAX_HELD_KEYFRAMES], MISFIT)
            return []
        is_brief = len(self._held) < _MIN_COMPARED_KEYFRAMES
        if is_brief and min(map(self._leap_m, self._held)) > _INCREDIBLE_LEAP_M:
            return []
        return self._release(list(self._held))

    def finish(self) -> None:
        """Give up on the keyframes that are still held."""
        self._drop(list(self._held), MISFIT if self.refusal else STRAY)

    def corrected_camera_pose(self, pose: Pose) -> Pose | None:
        """Return where the map has a camera that TF has at `pose`, or None if that is unknown."""
        return None if self.refusal or self._held else self.offset @ pose

    def _of_run(self, keyframe: PendingKeyframe) -> list[PendingKeyframe]:
        return [held for held in self._held if run_of(held.view) == run_of(keyframe.view)]

    def _start_afresh(self) -> None:
        """Judge the held keyframes again, since they or the map have moved."""
        self._held = {held: self._references.agreement(held) for held in self._held}
        self.refusal = ""

    def _absorb_error(self, pending: Sequence[PendingKeyframe]) -> None:
        """Align the latest keyframes with the settled part of the map."""
        latest = pending[-_MIN_COMPARED_KEYFRAMES:]
        # A first keyframe waits for others anyway, and must stay in line with them.
        if len(latest) == 1 and not self._is_origin_proven:
            return
        pairs = [pair for keyframe in latest for pair in self._references.settled_pairs(keyframe)]
        earlier_pairs = self._references.preceding_pairs(latest[0])
        shift = localisation_correction(pairs, earlier_pairs, self.offset)
        earlier_shift, self._last_shift = self._last_shift, shift
        if shift is None:
            return
        # One frame may be off by its timing alone, so only an error that lasts is carried forward.
        if len(latest) > 1 or (
            earlier_shift and is_same_error(shift, earlier_shift, latest[0].pose)
        ):
            self._loop_closure.absorb(latest[-1].view, shift)
            self._last_shift = None
        for keyframe in latest if self._is_origin_proven else pending:
            keyframe.pose = shift @ keyframe.pose
            self._held[keyframe] = self._references.agreement(keyframe)

    def _suspects_setup(self) -> bool:
        """Return whether the held keyframes point to a fault, until some rule that out for good."""
        if self._is_setup_sound:
            return False
        verdict = examine_setup([held.posed for held in self._held])
        self._is_setup_sound = verdict.is_sound
        return verdict.fault is not None

    def _needs_proof(self, keyframe: PendingKeyframe) -> bool:
        agreement = self._held[keyframe]
        if self.refusal or agreement.is_misfit or self._is_stray(keyframe):
            return True
        is_in_unmapped_place = self.has_released and agreement.contradicted_share is None
        return not (self._is_origin_proven or is_in_unmapped_place)

    def _has_enough_proof(self) -> bool:
        """One keyframe that fits ends a doubt, but an origin or a refusal takes several."""
        if self._is_origin_proven and not self.refusal:
            return True
        shares = [agreement.contradicted_share for agreement in self._held.values()]
        latest = [share for share in shares if share is not None][-_MIN_COMPARED_KEYFRAMES:]
        return len(latest) == _MIN_COMPARED_KEYFRAMES and bool(np.mean(latest) <= CLEAR_FIT_SHARE)

    def _vouched_for(self) -> list[PendingKeyframe]:
        """Return the held keyframes that fit the map, or that lead without a break to the latest.

        The pose of those is as good as the latest's, so where they differ from the map, the world
        has changed.
        """
        *earlier, following = self._held
        vouched, is_unbroken = [following], True
        for held in reversed(earlier):
            is_linked = False
            if run_of(held.view) == run_of(following.view):
                is_unbroken &= not Agreement.of(held.posed, [following.posed]).is_misfit
                is_linked, following = is_unbroken, held
            agreement = self._held[held]
            if is_linked or agreement.is_clear_fit or not (self.refusal or agreement.is_misfit):
                vouched.append(held)
        return vouched[::-1]

    def _leap_m(self, keyframe: PendingKeyframe) -> float:
        """Return the distance from the run's last keyframe if no robot covers it, and else 0."""
        previous = self._references.previous_view(keyframe)
        if previous is None:
            return 0.0
        elapsed_s = abs(keyframe.view.stamp_ns - previous.stamp_ns) / NS_PER_S
        distance_m = previous.pose.distance_m(keyframe.pose)
        return distance_m if distance_m > _MAX_STEP_M + _MAX_SPEED_M_PER_S * elapsed_s else 0.0

    def _is_stray(self, keyframe: PendingKeyframe) -> bool:
        return bool(self._leap_m(keyframe)) and not self._held[keyframe].is_clear_fit

    def _release(self, keyframes: list[PendingKeyframe]) -> list[PendingKeyframe]:
        self._drop([held for held in self._held if held not in keyframes], MISFIT)
        self._held.clear()
        self.refusal, self.has_released = "", True
        return keyframes

    def _drop(self, keyframes: Sequence[PendingKeyframe], reason: str) -> None:
        self.drops.add(reason, len(keyframes))
        for keyframe in keyframes:
            del self._held[keyframe]

    def _refuse(self, reason: str) -> PoseError:
        self._held.clear()
        self.refusal = reason
        return PoseError(reason)

    def _describe_misfit(self, shares: Sequence[float], total: Agreement) -> str:
        evidence = (
            "the floor is at another height"
            if total.is_floor_elsewhere
            else f"{np.median(shares):.0%} of the surfaces compared in {len(shares)} views are "
            "elsewhere"
        )
        return (
            f"The camera does not see what {self._map.path} holds: {evidence}, so nothing more is "
            "written. Localise the robot in the frame of that map, or use another map file."
        )
