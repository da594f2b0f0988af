"""Noticing that the robot's poses do not fit a stored map, before anything is written to it."""

from dataclasses import replace

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.memory.poses.depth_agreement import (
    DepthAgreement,
    depth_agreement,
    points_above_floor,
)
from s_agent_ros.memory.poses.loop_closure import is_jump
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.perception.observation import Observation
from s_agent_ros.sensors.codecs.images import decode_depth_file

_MAX_HELD_OBSERVATIONS = 12
_MIN_COMPARED_OBSERVATIONS = 3
_MIN_COMPARED_POINTS = 100
_MAX_KEYFRAMES_TRIED = 200
_MAX_KEYFRAMES_COMPARED = 12
# These are shares of contradicted points. Moved furniture and drift give shares between the two.
_MAX_SHARE_FOR_CLEAR_FIT = 0.15
_MIN_SHARE_TO_REFUSE = 0.5


class OriginError(InputError):
    """The stored map and the camera disagree on where surfaces are."""


class OriginCheck:
    """Holds a process's first observations back until their depth is seen to fit the stored map."""

    def __init__(self, scene_map: SceneMap) -> None:
        self._map = scene_map
        self._last_stored_id = scene_map.keyframes.latest_id
        self._held: list[tuple[Observation, DepthAgreement]] = []
        self._has_released = False
        self.error = ""
        """Why the camera's poses do not fit the stored map. It is empty while they do."""
        # An empty map needs no check.
        self._has_passed = not self._last_stored_id

    def admit(self, observation: Observation) -> list[Observation]:
        """Return the observations that may be mapped now. After an OriginError, more may fit."""
        if self._has_passed:
            return [observation]
        self._follow_relocalisation(observation)
        self._held.append((observation, self._agreement_with_map(observation)))
        shares = self._contradicted_shares()
        fits_clearly = (
            len(shares) >= _MIN_COMPARED_OBSERVATIONS
            and np.mean(shares) <= _MAX_SHARE_FOR_CLEAR_FIT
        )
        is_in_unmapped_place = self._has_released and not (shares or self.error)
        if fits_clearly or is_in_unmapped_place or len(self._held) == _MAX_HELD_OBSERVATIONS:
            return self.release()
        return []

    def release(self) -> list[Observation]:
        """Return the held observations now, or raise OriginError if they do not fit.

        Observations of an unmapped place are accepted, except after an error. An error lasts until
        observations of a mapped place fit.
        """
        shares = self._contradicted_shares()
        released = [observation for observation, _ in self._held]
        self._held.clear()
        share = float(np.median(shares)) if shares else 0.0
        if share >= _MIN_SHARE_TO_REFUSE:
            self.error = (
                f"The camera does not see what {self._map.path} holds: {share:.0%} of the "
                f"surfaces compared in {len(shares)} views are elsewhere, so nothing more is "
                "written. Localise the robot in the frame of that map, or use another map file."
            )
        elif len(shares) >= _MIN_COMPARED_OBSERVATIONS:
            self.error = ""
        if self.error and released:
            raise OriginError(self.error)
        self._has_released |= bool(released)
        self._has_passed |= len(shares) >= _MIN_COMPARED_OBSERVATIONS
        return released

    def _contradicted_shares(self) -> list[float]:
        """Return a share for each held observation that overlaps the stored map enough."""
        return [
            agreement.contradicted / agreement.total
            for _, agreement in self._held
            if agreement.total >= _MIN_COMPARED_POINTS
        ]

    def _follow_relocalisation(self, latest: Observation) -> None:
        """If the robot has just been localised, move the held observations by the same jump."""
        held = [observation for observation, _ in self._held]
        if not held:
            return
        before, now = held[-1].view, latest.view
        if not (before.odometry and now.odometry) or before.odometry.run_ns != now.odometry.run_ns:
            return
        shift = now.odom_pose @ before.odom_pose.inverse()
        if is_jump(shift, before.pose):
            moved = [replace(old, view=old.view.at(shift @ old.view.pose)) for old in held]
            self._held = [(new, self._agreement_with_map(new)) for new in moved]

    def _agreement_with_map(self, observation: Observation) -> DepthAgreement:
        """Compare the observation, both ways round, with the keyframes that cover most of it."""
        view, keyframes = observation.view, self._map.keyframes
        depth = view.with_depth(decode_depth_file(observation.depth_png))
        points = points_above_floor(depth, view.floor_z_m)

        def distance_m(keyframe_id: int) -> float:
            return keyframes.view(keyframe_id).pose.distance_m(view.pose)

        def covered_count(keyframe_id: int) -> int:
            stored = keyframes.view(keyframe_id)
            _, in_image = stored.intrinsics.project(stored.pose.inverse().apply(points))
            return int(in_image.sum())

        stored_ids = [
            keyframe_id for keyframe_id in keyframes.views if keyframe_id <= self._last_stored_id
        ]
        nearest_ids = sorted(stored_ids, key=distance_m)[:_MAX_KEYFRAMES_TRIED]
        best_ids = sorted(nearest_ids, key=covered_count, reverse=True)[:_MAX_KEYFRAMES_COMPARED]
        counts = [DepthAgreement(0, 0)]
        for keyframe_id in best_ids:
            stored_depth = keyframes.depth(keyframe_id)
            stored_points = points_above_floor(stored_depth, keyframes.view(keyframe_id).floor_z_m)
            counts += [depth_agreement(points, stored_depth), depth_agreement(stored_points, depth)]
        return DepthAgreement(*np.sum(counts, axis=0).tolist())
