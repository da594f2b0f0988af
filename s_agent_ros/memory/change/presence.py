"""Whether each known thing is still there, and whether a new one was there before."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Vector3, vector3
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.change.place_check import (
    MAX_RANGE_M,
    box_place_state,
    is_in_view,
    place_state,
    place_states,
    sample_points,
)
from s_agent_ros.memory.scene.keyframes import pose_from_numbers, pose_to_numbers
from s_agent_ros.memory.scene.objects import Event, Status
from s_agent_ros.memory.scene.snapshot import keyframe_id_of, view_name
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking import association
from s_agent_ros.memory.tracking.history import MIN_MOVE_M, PlaceCheck, PlaceState, TrackHistory
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.perception.observation import is_same_view

WITNESSES = 2
"""The different views that must agree on what has become of a place."""

_EARLIER_LOOKS = 12
_NEWCOMER_SIGHTINGS = 6
_SAME_SIDE_COSINE, _FURTHER_BACK_M = 0.8, 0.7


def status_of(history: TrackHistory) -> Status | None:
    """None while nothing casts doubt on it."""
    if history.is_missing:
        return "missing"
    if history.doubts_of("empty") or len(history.doubts_of("no_depth")) >= WITNESSES:
        return "inferred"
    return "occluded" if len(history.doubts_of("hidden")) >= WITNESSES else None


class ChangeDetector:
    def __init__(self, scene_map: SceneMap) -> None:
        self._map = scene_map
        self._imports: dict[str, TrackHistory] = defaultdict(TrackHistory)

    def watch(self, keyframe_id: int, sighted: Collection[Track]) -> list[Track]:
        """Take in what this keyframe shows. Returns the other tracks that it changed."""
        for track in sighted:
            self._note_sighting(track, keyframe_id)
        self._watch_imports(keyframe_id)
        camera = self._map.keyframes.view(keyframe_id).pose.position
        return [
            track
            for track in self._map.tracks.near(camera, 2 * MAX_RANGE_M)
            if track not in sighted
            and _is_watched(track)
            and np.linalg.norm(track.center - camera) < 2 * MAX_RANGE_M
            and self._look_for(track, keyframe_id, sighted)
        ]

    def audit(self, track: Track) -> None:
        """After poses were corrected, take back an event whose witnesses no longer bear it out."""
        history, keyframes = track.history, self._map.keyframes
        history.doubts = []
        while history.events and history.events[-1].kind != "moved":
            event = history.events[-1]
            # A return has no witnesses of its own. It stands or falls with the absence.
            start = -2 if event.kind == "returned" and history.events[1:] else -1
            witnesses = list(map(keyframe_id_of, history.events[start].views))
            if not keyframes.views.keys() >= set(witnesses):
                if event.kind != "went_missing":
                    return
                witnesses = self._since_last_sighting(track)
            sights = [
                sight for _, sight in place_states(witnesses, sample_points(track), keyframes)
            ]
            if sights.count("empty") >= max(WITNESSES, sights.count("seen")):
                return
            del history.events[start:]
            history.is_superseded = False

    def review(self, track: Track) -> None:
        """After poses were corrected, find a change that the drift had masked."""
        if not (track.history.events or track.edits.is_any) and len(track.sightings) > 1:
            self._check_if_new(track)
        probe, keyframes = sample_points(track), self._map.keyframes
        for keyframe_id in self._since_last_sighting(track):
            if _is_watched(track) and is_in_view(probe, keyframes.view(keyframe_id)):
                self._look_for(track, keyframe_id, ())

    def was_there_beside(self, track: Track, other: Track) -> bool:
        """Whether depth showed it while `other` was in its place, though the detector did not."""
        earlier = self._earlier_sights(track, max(other.keyframe_ids) + 1)
        sights = [sight for it, sight in earlier if it >= min(other.keyframe_ids)]
        return sights.count("seen") > sights.count("empty")

    def _since_last_sighting(self, track: Track) -> list[int]:
        last_id = max(track.keyframe_ids)
        return [it for it in self._map.keyframes.views if it > last_id]

    def _note_sighting(self, track: Track, keyframe_id: int) -> None:
        history, stamp_ns = track.history, self._map.keyframes.view(keyframe_id).stamp_ns
        history.doubts = []
        if history.is_missing:
            history.note(
                Event("returned", history.events[-1].stamp_ns, stamp_ns, self._place(track))
            )
        elif 1 < len(track.sightings) <= _NEWCOMER_SIGHTINGS and not history.events:
            self._check_if_new(track)

    def _check_if_new(self, track: Track) -> None:
        """Having missed a thing does not make it new: earlier depth must show its place empty."""
        if track.depth_source != "sensor":
            return
        keyframes, first_id = self._map.keyframes, min(track.keyframe_ids)
        sights = self._earlier_sights(track, first_id)
        empty = [it for it, sight in sights if sight == "empty"]
        witnesses = [it for it in empty if not keyframes.view(it).repeats(keyframes.view(empty[0]))]
        if not witnesses or any(sight == "seen" and it < empty[0] for it, sight in sights):
            return
        views = tuple(map(view_name, (witnesses[0], empty[0])))
        stamps_ns = keyframes.view(empty[0]).stamp_ns, keyframes.view(first_id).stamp_ns
        track.history.note(Event("appeared", *stamps_ns, self._place(track), views=views))

    def _earlier_sights(self, track: Track, keyframe_id: int) -> list[tuple[int, PlaceState]]:
        """The latest first."""
        keyframes = self._map.keyframes
        earlier = [it for it in keyframes.near(track.center, 2 * MAX_RANGE_M) if it < keyframe_id]
        sights = place_states(reversed(earlier), sample_points(track), keyframes)
        return list(islice((it for it in sights if it[1] in ("seen", "empty")), _EARLIER_LOOKS))

    def _look_for(self, track: Track, keyframe_id: int, sighted: Collection[Track]) -> bool:
        """Whether that changed anything."""
        history, depth = track.history, self._map.keyframes.depth(keyframe_id)
        sight = place_state(sample_points(track), depth)
        if sight == "seen" and history.doubts:
            history.doubts = []
            return True
        if sight is None or sight == "seen":
            return False
        if sight == "hidden" and not self._was_seen_so(track, depth.pose):
            return False
        if sight == "empty" and any(_may_be_displaced(track, other) for other in sighted):
            return False
        is_news = self._doubt(history, sight, keyframe_id)
        if len(history.doubts_of("empty")) >= WITNESSES:
            last_seen_ns = self._map.keyframes.view(max(track.keyframe_ids)).stamp_ns
            history.note(_departure(history, last_seen_ns, self._place(track)))
            history.doubts = []
        return is_news

    def _doubt(self, history: TrackHistory, sight: PlaceState, keyframe_id: int) -> bool:
        view, earlier = self._map.keyframes.view(keyframe_id), history.doubts_of(sight)
        if len(earlier) >= WITNESSES or any(
            is_same_view(view.pose, pose_from_numbers(look.pose_numbers)) for look in earlier
        ):
            return False
        history.doubts.append(
            PlaceCheck(sight, keyframe_id, view.stamp_ns, pose_to_numbers(view.pose))
        )
        return True

    def _was_seen_so(self, track: Track, camera: Pose) -> bool:
        """From any other side, or from the next room, it may always have been hidden."""
        keyframes, ray = self._map.keyframes, camera.position - track.center
        rays = np.array([keyframes.view(it).pose.position for it in track.keyframe_ids])
        rays -= track.center
        range_m, ranges_m = np.linalg.norm(ray), np.linalg.norm(rays, axis=1)
        is_same_side = rays @ ray > _SAME_SIDE_COSINE * range_m * ranges_m
        return bool(np.any(is_same_side & (range_m < ranges_m + _FURTHER_BACK_M)))

    def _watch_imports(self, keyframe_id: int) -> None:
        depth = self._map.keyframes.depth(keyframe_id)
        for item in self._map.imports_near(depth.pose.position, 2 * MAX_RANGE_M):
            if not item.is_present or item.is_pinned:
                continue
            if item.box.pose.distance_m(depth.pose) > 2 * MAX_RANGE_M:
                continue
            sight = box_place_state(item.box, depth)
            if sight == "seen":
                self._imports.pop(item.object_id, None)
            elif sight and self._doubt(
                history := self._imports[item.object_id], sight, keyframe_id
            ):
                if len(history.doubts) < WITNESSES:
                    continue
                event = _departure(history, item.last_seen_ns or 0, _rounded(item.box.center))
                events = (*item.history, event)
                self._map.save_object(replace(item, status="missing", history=events))
                del self._imports[item.object_id]

    def _place(self, track: Track) -> Vector3:
        item = self._map.objects.get(track.object_id)
        return _rounded(item.box.center if item else track.center)


def _is_watched(track: Track) -> bool:
    """Estimated points are rough enough to lie in air that a sensor sees through."""
    is_settled = track.history.is_missing or track.edits.pinned_as or track.edits.deleted_as
    return not is_settled and track.depth_source == "sensor"


def _departure(history: TrackHistory, last_seen_ns: int, place: Vector3) -> Event:
    looks = history.doubts_of("empty")
    views = tuple(view_name(look.keyframe_id) for look in looks)
    return Event("went_missing", last_seen_ns, looks[0].stamp_ns, place, views=views)


def _may_be_displaced(track: Track, sighted: Track) -> bool:
    """A bad pose puts a small thing beside itself."""
    is_near = np.linalg.norm(track.center - sighted.center) < MIN_MOVE_M
    return bool(is_near and len(sighted.sightings) == 1 and association.look_alike(track, sighted))


def _rounded(place: Floats) -> Vector3:
    return vector3(place.round(3))
