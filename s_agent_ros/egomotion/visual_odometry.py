"""Following an RGB-D camera from frame to frame, and relocalising it after tracking is lost."""

from collections import deque
from dataclasses import dataclass

from s_agent_ros.egomotion.relative_pose import RegistrationFrame, register
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.frame import Frame

# A frame becomes the reference once the camera has moved or turned this far from the last one.
_REFERENCE_SPACING_M = 0.15
_REFERENCE_SPACING_DEG = 8.0
_REFERENCES_KEPT = 200
_MAX_RELOCALISATION_TRIES = 12

Trajectory = dict[int, Pose]
"""The poses of frames that are linked to each other, keyed by frame number."""


@dataclass
class _TrackedFrame:
    snapshot: RegistrationFrame
    number: int
    trajectory: Trajectory

    @property
    def pose(self) -> Pose:
        return self.trajectory[self.number]


class VisualOdometry:
    """Registers each frame against a recent reference frame.

    A frame that cannot be registered starts a new trajectory, which may later join an older one.
    """

    def __init__(self) -> None:
        self.trajectories: list[Trajectory] = []
        self._references: deque[_TrackedFrame] = deque(maxlen=_REFERENCES_KEPT)
        self._previous: _TrackedFrame | None = None
        self._last_motion = Pose()

    def add(self, number: int, frame: Frame) -> None:
        latest = self._track(RegistrationFrame(frame), number)
        previous, self._previous = self._previous, latest
        if previous and previous.trajectory is latest.trajectory:
            self._last_motion = previous.pose.inverse() @ latest.pose
            reference = self._references[-1]
            is_new_reference = (
                reference.pose.distance_m(latest.pose) > _REFERENCE_SPACING_M
                or reference.pose.angle_deg(latest.pose) > _REFERENCE_SPACING_DEG
            )
        else:
            self._last_motion = Pose()
            is_new_reference = True
        if is_new_reference:
            self._references.append(latest)
            self._relocalise(latest)

    def _track(self, snapshot: RegistrationFrame, number: int) -> _TrackedFrame:
        previous = self._previous
        if previous:
            expected = previous.pose @ self._last_motion
            reference = self._references[-1]
            # The reference is tried first, since every link in a chain of frames adds error.
            for known in [reference] if reference is previous else [reference, previous]:
                step = register(snapshot, known.snapshot, known.pose.inverse() @ expected)
                if step:
                    known.trajectory[number] = known.pose @ step
                    return _TrackedFrame(snapshot, number, known.trajectory)
        self.trajectories.append({number: Pose()})
        return _TrackedFrame(snapshot, number, self.trajectories[-1])

    def _relocalise(self, latest: _TrackedFrame) -> None:
        """Merge the current trajectory into another, if `latest` matches one of its references."""
        current = latest.trajectory
        others = [known for known in reversed(self._references) if known.trajectory is not current]
        # The start varies with the frame number, so that every reference is soon tried.
        stride = len(others) // _MAX_RELOCALISATION_TRIES + 1
        for known in others[latest.number % stride :: stride]:
            step = register(latest.snapshot, known.snapshot)
            if step:
                self._merge(current, known.trajectory, known.pose @ step @ latest.pose.inverse())
                return

    def _merge(self, source: Trajectory, target: Trajectory, source_in_target: Pose) -> None:
        target.update({number: source_in_target @ pose for number, pose in source.items()})
        self.trajectories = [other for other in self.trajectories if other is not source]
        for reference in self._references:
            if reference.trajectory is source:
                reference.trajectory = target
