"""Fusing Observations into Scene Memory."""

from collections.abc import Iterable

import numpy as np

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory import association, labels
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.objects import ObjectWriter
from s_agent_ros.memory.store import SceneStore
from s_agent_ros.memory.track import Track, TrackedSighting
from s_agent_ros.perception.observation import Classifier, Observation
from s_agent_ros.perception.vocabulary import Vocabulary

_MIN_SEARCHED_DEPTH_SHARE = 0.05
_MOVED_ON_KEYFRAMES = 8
_WELL_SEEN_KEYFRAMES = 20


class Mapper:
    def __init__(self, store: SceneStore, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._store = store
        self._vocabulary = vocabulary
        self._config = config
        self._objects = ObjectWriter(store, vocabulary, config)

    def add(self, observation: Observation) -> None:
        """Store the keyframe and fuse its sightings, in one transaction."""
        store, view = self._store, observation.view
        store.check_frame(observation.fixed_frame, "the camera")
        with store.transaction():
            store.set_frame(observation.fixed_frame)
            store.set_camera_pose(view.pose)
            if view.floor_z_m is not None:
                store.set_floor(view.floor_z_m)
            keyframe_id = store.keyframes.add(observation)
            depth = store.keyframes.depth(keyframe_id)
            if np.isfinite(depth.depth_m).mean() >= _MIN_SEARCHED_DEPTH_SHARE:
                store.count_search(observation.searched_labels, observation.glimpsed_labels)
            newcomers = [
                Track.start(
                    store.new_track_id(), TrackedSighting.of(seen, keyframe_id, number, view), depth
                )
                for number, seen in enumerate(observation.sightings)
            ]
            matches = association.match_sightings(newcomers, list(store.tracks.values()), depth)
            for newcomer, track in matches.items():
                if not any(view.repeats(store.keyframes.view(it)) for it in track.keyframe_ids):
                    track.absorb(newcomer, store.keyframes.depth)
            changed = self._merge_twins(matches.get(newcomer, newcomer) for newcomer in newcomers)
            self._objects.update(changed)

    def move_camera(self, pose: Pose) -> None:
        with self._store.transaction():
            self._store.set_camera_pose(pose)

    def unchecked_tracks(self, *, camera_at_rest: bool = False) -> list[Track]:
        """The tracks that are due a second opinion, the best known first.

        Waiting until the camera has moved on spends the classifier on a thing's best views.
        """
        moved_on_from = max(self._store.keyframes.views, default=0) - _MOVED_ON_KEYFRAMES
        due = [
            track
            for track in self._store.tracks.values()
            if camera_at_rest
            or max(track.keyframe_ids) <= moved_on_from
            or len(track.keyframe_ids) >= _WELL_SEEN_KEYFRAMES
        ]
        unchecked = [track for track in due if self._views_to_check(track)]
        return sorted(unchecked, key=lambda track: -track.evidence)

    def check_label(self, track: Track, classifier: Classifier) -> None:
        keyframes = self._store.keyframes
        sightings = self._views_to_check(track)
        opinions = classifier([keyframes.crop(it.keyframe_id, it.bbox) for it in sightings])
        with self._store.transaction():
            for sighting, opinion in zip(sightings, opinions, strict=True):
                sighting.second_opinion = opinion
            self._objects.update([track])

    def _views_to_check(self, track: Track) -> list[TrackedSighting]:
        return labels.views_to_check(track, self._store.keyframes, self._vocabulary, self._config)

    def _merge_twins(self, changed: Iterable[Track]) -> list[Track]:
        """Merge the changed tracks with any that they now coincide with, and return the result."""
        store = self._store
        pending = {track.id: track for track in changed}
        store.tracks.update(pending)
        settled: dict[int, Track] = {}
        while pending:
            _, track = pending.popitem()
            if twin := self._twin_of(track):
                kept, merged = sorted([track, twin], key=lambda it: (-it.evidence, it.id))
                kept.absorb(merged, store.keyframes.depth)
                self._objects.retire(merged, heir=kept)
                pending.pop(merged.id, None)
                settled.pop(merged.id, None)
                pending[kept.id] = kept
            else:
                settled[track.id] = track
        return list(settled.values())

    def _twin_of(self, track: Track) -> Track | None:
        # One sighting has had its chance to match, and is too little to merge on.
        if len(track.sightings) < 2:
            return None
        others = association.neighbours(track, self._store.tracks.values())
        return next((other for other in others if association.are_one_thing(track, other)), None)
