"""Deciding whether each known object is still there, and whether a new one was there before."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Vector3, vector3
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.change.place_check import (
    MAX_RANGE_M,
    box_place_state,
    is_in_view,
    place_state,
    place_states,
    sample_points,
)
from s_agent_ros.memory.scene.keyframes import Keyframes, pose_from_numbers, pose_to_numbers
from s_agent_ros.memory.scene.objects import Event, Status
from s_agent_ros.memory.scene.snapshot import keyframe_id_of, view_name
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking import association
from s_agent_ros.memory.tracking.history import MIN_MOVE_M, PlaceCheck, PlaceState, TrackHistory
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.perception.observation import is_same_view

# This many keyframes from different poses must agree on the state of a place.
_MIN_AGREEING_VIEWS = 2
_MAX_EARLIER_VIEWS = 12
# A track is checked for having appeared only while it has at most this many sightings.
_MAX_SIGHTINGS_OF_NEW_TRACK = 6
# A viewpoint is similar to an earlier one if it is on the same side, and not much further back.
_MIN_SAME_SIDE_COSINE = 0.8
_MAX_FURTHER_BACK_M = 0.7


def status_of(history: TrackHistory) -> Status | None:
    """Return the status that the place checks imply, or None if they give no cause for one."""
    if history.is_missing:
        return "missing"
    if history.misses_with("empty") or len(history.misses_with("no_depth")) >= _MIN_AGREEING_VIEWS:
        return "inferred"
    return "occluded" if len(history.misses_with("hidden")) >= _MIN_AGREEING_VIEWS else None


def is_place_empty(track: Track, keyframe_ids: Iterable[int], scene_map: SceneMap) -> bool:
    """Return whether enough of the keyframes show the track's place empty rather than occupied."""
    states = [state for _, state in _decisive_states(track, keyframe_ids, scene_map)]
    return states.count("empty") >= max(_MIN_AGREEING_VIEWS, states.count("seen"))


def keyframes_since_last_sighting(track: Track, keyframes: Keyframes) -> list[int]:
    last_id = max(track.keyframe_ids)
    return [keyframe_id for keyframe_id in keyframes.views if keyframe_id > last_id]


class ChangeDetector:
    """Records in each object's history when it appears, goes missing or returns."""

    def __init__(self, scene_map: SceneMap) -> None:
        self._map = scene_map
        self._import_histories: dict[str, TrackHistory] = defaultdict(TrackHistory)
        """The misses of each imported object, which has no track to store them."""

    def update(self, keyframe_id: int, sighted: Collection[Track]) -> list[Track]:
        """Check the objects in a new keyframe's view. Return the unsighted tracks that changed."""
        for track in sighted:
            self._record_sighting(track, keyframe_id)
        self._check_imports(keyframe_id, sighted)
        camera = self._map.keyframes.view(keyframe_id).pose.position
        changed = []
        for track in self._map.tracks.near(camera, 2 * MAX_RANGE_M):
            if track in sighted or not _can_go_missing(track):
                continue
            is_near = np.linalg.norm(track.center - camera) < 2 * MAX_RANGE_M
            if is_near and self._check_place(track, keyframe_id, sighted):
                changed.append(track)
        return changed

    def retract_unsupported_events(self, track: Track) -> None:
        """After a pose correction, remove the latest events if depth no longer supports them."""
        history, keyframes = track.history, self._map.keyframes
        history.misses = []
        while history.events and history.events[-1].kind != "moved":
            event = history.events[-1]
            # A return has no keyframes of its own, so it is judged with the absence before it.
            start = -2 if event.kind == "returned" and len(history.events) > 1 else -1
            keyframe_ids = list(map(keyframe_id_of, history.events[start].views))
            if any(keyframe_id not in keyframes.views for keyframe_id in keyframe_ids):
                if event.kind != "went_missing":
                    return
                keyframe_ids = keyframes_since_last_sighting(track, keyframes)
            if is_place_empty(track, keyframe_ids, self._map):
                return
            del history.events[start:]
            history.is_superseded = False

    def find_overlooked_events(self, track: Track) -> None:
        """After a pose correction, find an appearance or disappearance that drift had hidden."""
        if not (track.history.events or track.is_edited) and len(track.sightings) > 1:
            self._check_if_appeared(track)
        points, keyframes = sample_points(track), self._map.keyframes
        for keyframe_id in keyframes_since_last_sighting(track, keyframes):
            if _can_go_missing(track) and is_in_view(points, keyframes.view(keyframe_id)):
                self._check_place(track, keyframe_id, ())

    def coexisted(self, track: Track, other: Track) -> bool:
        """Return whether depth already showed `track`, undetected, while `other` was being seen."""
        earlier = self._states_before(track, max(other.keyframe_ids) + 1)
        first_id = min(other.keyframe_ids)
        states = [state for keyframe_id, state in earlier if keyframe_id >= first_id]
        return states.count("seen") > states.count("empty")

    def _record_sighting(self, track: Track, keyframe_id: int) -> None:
        history, stamp_ns = track.history, self._map.keyframes.view(keyframe_id).stamp_ns
        history.misses = []
        if history.is_missing:
            missing_ns = history.events[-1].stamp_ns
            history.add_event(Event("returned", missing_ns, stamp_ns, self._place(track)))
        elif 1 < len(track.sightings) <= _MAX_SIGHTINGS_OF_NEW_TRACK and not history.events:
            self._check_if_appeared(track)

    def _check_if_appeared(self, track: Track) -> None:
        """Record an appearance if earlier depth shows the track's place empty from two poses.

        A lack of earlier detections is not enough, since the detector may have missed the object.
        """
        if track.depth_source != "sensor":
            return
        keyframes, first_id = self._map.keyframes, min(track.keyframe_ids)
        states = self._states_before(track, first_id)
        empty_ids = [keyframe_id for keyframe_id, state in states if state == "empty"]
        if not empty_ids:
            return
        last_empty_id = empty_ids[0]
        last_empty_view = keyframes.view(last_empty_id)
        other_pose_ids = [
            keyframe_id
            for keyframe_id in empty_ids
            if not keyframes.view(keyframe_id).repeats(last_empty_view)
        ]
        was_seen_before = any(
            state == "seen" and keyframe_id < last_empty_id for keyframe_id, state in states
        )
        if not other_pose_ids or was_seen_before:
            return
        views = view_name(other_pose_ids[0]), view_name(last_empty_id)
        stamps_ns = last_empty_view.stamp_ns, keyframes.view(first_id).stamp_ns
        track.history.add_event(Event("appeared", *stamps_ns, self._place(track), views=views))

    def _states_before(self, track: Track, end_id: int) -> list[tuple[int, PlaceState]]:
        """Return the keyframes before `end_id` that show the place seen or empty, latest first."""
        keyframes = self._map.keyframes
        nearby_ids = keyframes.near(track.center, 2 * MAX_RANGE_M)
        earlier_ids = [keyframe_id for keyframe_id in reversed(nearby_ids) if keyframe_id < end_id]
        return list(islice(_decisive_states(track, earlier_ids, self._map), _MAX_EARLIER_VIEWS))

    def _check_place(self, track: Track, keyframe_id: int, sighted: Collection[Track]) -> bool:
        """Check the track's place in one keyframe, and return whether its history changed."""
        history, depth = track.history, self._map.keyframes.depth(keyframe_id)
        state = place_state(sample_points(track), depth)
        if state == "empty":
            measured = _measured_depth(keyframe_id, self._map, sighted)
            state = place_state(sample_points(track), measured)
        if state == "seen" and history.misses:
            history.misses = []
            return True
        if state is None or state == "seen":
            return False
        if state == "hidden" and not self._was_seen_from_similar_viewpoint(track, depth.pose):
            return False
        if state == "empty" and any(_may_be_pose_error(track, other) for other in sighted):
            return False
        is_recorded = self._record_miss(history, state, keyframe_id)
        if len(history.misses_with("empty")) >= _MIN_AGREEING_VIEWS:
            last_seen_ns = self._map.keyframes.view(max(track.keyframe_ids)).stamp_ns
            history.add_event(_went_missing(history, last_seen_ns, self._place(track)))
            history.misses = []
        return is_recorded

    def _record_miss(self, history: TrackHistory, state: PlaceState, keyframe_id: int) -> bool:
        """Record a miss and return True, unless it adds nothing to the earlier misses."""
        view, earlier = self._map.keyframes.view(keyframe_id), history.misses_with(state)
        if len(earlier) >= _MIN_AGREEING_VIEWS or any(
            is_same_view(view.pose, pose_from_numbers(miss.pose_numbers)) for miss in earlier
        ):
            return False
        history.misses.append(
            PlaceCheck(state, keyframe_id, view.stamp_ns, pose_to_numbers(view.pose))
        )
        return True

    def _was_seen_from_similar_viewpoint(self, track: Track, camera: Pose) -> bool:
        """From another side, or from the next room, the object may always have been hidden."""
        keyframes, ray = self._map.keyframes, camera.position - track.center
        cameras = [keyframes.view(keyframe_id).pose.position for keyframe_id in track.keyframe_ids]
        rays = np.array(cameras) - track.center
        range_m, ranges_m = np.linalg.norm(ray), np.linalg.norm(rays, axis=1)
        is_same_side = rays @ ray > _MIN_SAME_SIDE_COSINE * range_m * ranges_m
        return bool(np.any(is_same_side & (range_m < ranges_m + _MAX_FURTHER_BACK_M)))

    def _check_imports(self, keyframe_id: int, sighted: Collection[Track]) -> None:
        depth = self._map.keyframes.depth(keyframe_id)
        for item in self._map.imports_near(depth.pose.position, 2 * MAX_RANGE_M):
            if not item.is_present or item.is_pinned:
                continue
            if item.box.pose.distance_m(depth.pose) > 2 * MAX_RANGE_M:
                continue
            state = box_place_state(item.box, depth)
            if state == "empty":
                state = box_place_state(item.box, _measured_depth(keyframe_id, self._map, sighted))
            if state is None:
                continue
            if state == "seen":
                self._import_histories.pop(item.object_id, None)
                continue
            history = self._import_histories[item.object_id]
            is_recorded = self._record_miss(history, state, keyframe_id)
            if is_recorded and len(history.misses) >= _MIN_AGREEING_VIEWS:
                event = _went_missing(history, item.last_seen_ns or 0, _rounded(item.box.center))
                events = (*item.history, event)
                self._map.save_object(replace(item, status="missing", history=events))
                del self._import_histories[item.object_id]

    def _place(self, track: Track) -> Vector3:
        item = self._map.objects.get(track.object_id)
        return _rounded(item.box.center if item else track.center)


def _decisive_states(
    track: Track, keyframe_ids: Iterable[int], scene_map: SceneMap
) -> Iterator[tuple[int, PlaceState]]:
    """Yield the keyframes that show the track's place occupied, or empty by measured depth."""
    points = sample_points(track)
    for keyframe_id, state in place_states(keyframe_ids, points, scene_map.keyframes):
        if state == "seen" or (
            state == "empty" == place_state(points, _measured_depth(keyframe_id, scene_map))
        ):
            yield keyframe_id, state


def _measured_depth(
    keyframe_id: int, scene_map: SceneMap, sighted: Collection[Track] = ()
) -> DepthView:
    """Return a keyframe's depth without that of placed sightings, which proves no place empty.

    `sighted` are the tracks that have a sighting in the keyframe but have not been saved yet.
    """
    depth = scene_map.keyframes.depth(keyframe_id)
    depth_m = depth.depth_m.copy()
    for track in (*sighted, *scene_map.tracks.seen_in(keyframe_id)):
        for sighting in track.sightings:
            if sighting.keyframe_id == keyframe_id and sighting.is_placed:
                depth_m[sighting.mask] = np.nan
    return replace(depth, depth_m=depth_m)


def _can_go_missing(track: Track) -> bool:
    if track.history.is_missing or track.edits.pinned_as or track.edits.deleted_as:
        return False
    # Points from estimated depth are rough enough to lie in air that a sensor sees through.
    return track.depth_source == "sensor"


def _went_missing(history: TrackHistory, last_seen_ns: int, place: Vector3) -> Event:
    misses = history.misses_with("empty")
    views = tuple(view_name(miss.keyframe_id) for miss in misses)
    return Event("went_missing", last_seen_ns, misses[0].stamp_ns, place, views=views)


def _may_be_pose_error(track: Track, sighted: Track) -> bool:
    """Return whether `sighted` may be the same small object, shifted by a bad camera pose."""
    is_near = np.linalg.norm(track.center - sighted.center) < MIN_MOVE_M
    return bool(is_near and len(sighted.sightings) == 1 and association.look_alike(track, sighted))


def _rounded(place: Floats) -> Vector3:
    return vector3(place.round(3))
