"""Noticing that the robot's poses do not fit a stored map, before anything is written to it."""

from dataclasses import replace

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.memory.poses.agreement import Agreement, agreement, landmarks
from s_agent_ros.memory.poses.loop_closure import is_jump
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.perception.observation import Observation
from s_agent_ros.sensors.codecs.images import decode_depth_file

_MAX_HELD = 12
_MIN_VIEWS, _MIN_POINTS = 3, 100
_STORED_VIEWS_COMPARED, _MAX_STORED_VIEWS_TRIED = 12, 200
_FITS, _CONTRADICTS = 0.15, 0.5
"""Shares of the points that were contradicted. Moved furniture and drift lie between."""


class OriginError(InputError):
    """The map and the camera disagree on where things are."""


class OriginCheck:
    """Holds a process's first observations back, until they are seen to fit the map."""

    def __init__(self, scene_map: SceneMap) -> None:
        self._map = scene_map
        self._last_stored_id = scene_map.keyframes.latest_id
        self._held: list[tuple[Observation, Agreement]] = []
        self._has_released = False
        self.refusal = ""
        """Why the camera's poses do not fit the stored map. Empty while they do."""
        self._is_settled = not self._last_stored_id

    def admit(self, observation: Observation) -> list[Observation]:
        """What may be mapped now. After an OriginError, later observations may still fit."""
        if self._is_settled:
            return [observation]
        self._follow_relocalisation(observation)
        self._held.append((observation, self._agreement(observation)))
        shares = self._contradicted_shares()
        is_clear = len(shares) >= _MIN_VIEWS and np.mean(shares) <= _FITS
        is_unmapped = self._has_released and not (shares or self.refusal)
        return self.release() if is_clear or is_unmapped or len(self._held) == _MAX_HELD else []

    def release(self) -> list[Observation]:
        """Decide on what is held, as when the camera has stopped.

        An unmapped place fits, except after a refusal: that stands until known places fit.
        """
        shares = self._contradicted_shares()
        released = [observation for observation, _ in self._held]
        self._held.clear()
        if shares and (share := float(np.median(shares))) >= _CONTRADICTS:
            self.refusal = (
                f"The camera does not see what {self._map.path} holds: {share:.0%} of the "
                f"surfaces compared in {len(shares)} views are elsewhere, so nothing more is "
                "written. Localise the robot in the frame of that map, or use another map file."
            )
        elif len(shares) >= _MIN_VIEWS:
            self.refusal = ""
        if self.refusal and released:
            raise OriginError(self.refusal)
        self._has_released |= bool(released)
        self._is_settled |= len(shares) >= _MIN_VIEWS
        return released

    def _contradicted_shares(self) -> list[float]:
        return [it.contradicted / sum(it) for _, it in self._held if sum(it) >= _MIN_POINTS]

    def _follow_relocalisation(self, latest: Observation) -> None:
        """What was seen before the robot was told where it is moves along with it."""
        now, held = latest.view, [observation for observation, _ in self._held]
        if not (held and now.odometry and (before := held[-1].view).odometry):
            return
        if before.odometry.run_ns == now.odometry.run_ns:
            shift = now.odom_pose @ before.odom_pose.inverse()
            if is_jump(shift, before.pose):
                moved = [replace(it, view=it.view.at(shift @ it.view.pose)) for it in held]
                self._held = [(it, self._agreement(it)) for it in moved]

    def _agreement(self, observation: Observation) -> Agreement:
        """With the stored views that cover most of it, each way round."""
        view, keyframes = observation.view, self._map.keyframes
        depth = view.with_depth(decode_depth_file(observation.depth_png))
        points = landmarks(depth, view.floor_z_m)
        stored = [it for it in keyframes.views if it <= self._last_stored_id]
        stored.sort(key=lambda it: keyframes.view(it).pose.distance_m(view.pose))

        def coverage(keyframe_id: int) -> int:
            other = keyframes.view(keyframe_id)
            return int(other.intrinsics.project(other.pose.inverse().apply(points))[1].sum())

        counts = [Agreement(0, 0)]
        best = sorted(stored[:_MAX_STORED_VIEWS_TRIED], key=coverage, reverse=True)
        for keyframe_id in best[:_STORED_VIEWS_COMPARED]:
            other = keyframes.depth(keyframe_id)
            theirs = landmarks(other, keyframes.view(keyframe_id).floor_z_m)
            counts += [agreement(points, other), agreement(theirs, depth)]
        return Agreement(*np.sum(counts, axis=0).tolist())
