"""Keeping the map bounded: redundant sightings and keyframes go, and an object's evidence stays."""

from collections.abc import Iterable, Iterator
from itertools import compress, islice

import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking import identity
from s_agent_ros.memory.tracking.track import Track, TrackedSighting

_GAZE_M = 1.5
"""Two views differ by as much as their cameras do, and the points this far ahead of them."""
_REDUNDANT_M = 0.3
_GRACE_KEYFRAMES = 20
"""A superseded view stays this long, as a witness to what has changed since."""
_SUPERSEDED_KEYFRAMES = 1000
_EVICTED_ONE_IN = 100


class Retention:
    def __init__(self, scene_map: SceneMap, config: MemoryConfig) -> None:
        self._map = scene_map
        self._config = config

    def trim(self, track: Track) -> None:
        """Drop the sightings that are nearest to others, until it is within its limit."""
        while len(track.sightings) > self._config.max_sightings:
            essential, sightings = self._essential(track), track.sightings
            places = self._viewpoints(it.keyframe_id for it in sightings)
            worths = scipy.spatial.KDTree(places).query(places, 2)[0][:, 1] * [
                it.quality for it in sightings
            ]
            spare = (sightings[it] for it in np.argsort(worths) if sightings[it] not in essential)
            if (least := next(spare, None)) is None:
                return
            sightings.remove(least)

    def evict(self) -> list[Track]:
        """Remove the keyframes that the map can spare. Returns the tracks that lost sightings."""
        scene_map, changed = self._map, []
        for keyframe_id in self._spare_keyframes():
            for track in scene_map.tracks.seen_in(keyframe_id):
                track.sightings = [it for it in track.sightings if it.keyframe_id != keyframe_id]
                changed.append(track)
                if not track.sightings:
                    scene_map.remove_track(track)
            scene_map.keyframes.remove(keyframe_id)
        return [track for track in dict.fromkeys(changed) if track.sightings]

    def forget_ghosts(self, tracks: Iterable[Track]) -> None:
        """Remove those that never counted and are now gone, such as a passer-by's coat."""
        scene_map = self._map
        too_old = scene_map.keyframes.latest_id - _SUPERSEDED_KEYFRAMES
        for track in list(tracks):
            is_spent = not track.history.is_superseded or max(track.keyframe_ids) < too_old
            if track.history.is_missing and is_spent and not identity.is_named(track):
                scene_map.remove_track(track)

    def _spare_keyframes(self) -> Iterator[int]:
        """Those that a later view repeats, and then the most redundant, down to the limit."""
        keyframes, limit = self._map.keyframes, self._config.max_keyframes
        views = keyframes.views
        if (last_id := next(islice(reversed(views), _GRACE_KEYFRAMES, None), None)) is None:
            return
        nearby = keyframes.near(views[last_id].pose.position, _REDUNDANT_M)
        *earlier, _ = nearby = [it for it in nearby if it <= last_id]
        places = self._viewpoints(nearby)
        repeated = np.linalg.norm(places[:-1] - places[-1], axis=1) < _REDUNDANT_M
        yield from filter(self._can_spare, compress(earlier, repeated))
        if len(views) <= limit or len(settled := list(views)[:-_GRACE_KEYFRAMES]) < 2:
            return
        places = self._viewpoints(settled)
        gaps_m, nearest = (it[:, 1] for it in scipy.spatial.KDTree(places).query(places, 2))
        # Ranking them all takes long in a large map, so it makes room for several at a time.
        is_left_beside_a_gap = np.zeros(len(settled), bool)
        for index in np.argsort(gaps_m, kind="stable"):
            if len(views) <= limit - limit // _EVICTED_ONE_IN:
                return
            if not is_left_beside_a_gap[index] and self._can_spare(settled[index]):
                is_left_beside_a_gap[nearest[index]] = True
                yield settled[index]

    def _can_spare(self, keyframe_id: int) -> bool:
        return not any(
            sighting.keyframe_id == keyframe_id
            for track in self._map.tracks.seen_in(keyframe_id)
            if self._map.objects[track.object_id].confirmed
            or track.edits.is_any
            or track.history.is_superseded
            for sighting in self._essential(track)
        )

    def _essential(self, track: Track) -> set[TrackedSighting]:
        """Its first and last sightings, and those that its label rests on."""
        item = self._map.objects.get(track.object_id)
        label, in_time = item.class_name if item else "", track.sightings_in_time()
        strongest = sorted(track.best_sightings(), key=lambda it: -it.scores.get(label, 0))
        checked = (it for it in in_time if it.classifier_scores is not None)
        return {in_time[0], in_time[-1], *strongest[: self._config.min_views], *checked}

    def _viewpoints(self, keyframe_ids: Iterable[int]) -> Floats:
        poses = [self._map.keyframes.view(it).pose for it in keyframe_ids]
        return np.array([[*it.position, *(_GAZE_M * it.rotation[:, 2])] for it in poses])
