"""Growing tracks from sightings: matching, merging fragments, and splitting wrong merges."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations

import numpy as np

from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.memory.change.place_check import place_state, sample_points
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking import association, identity
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.observation import SAME_VIEW_M, best_label

_SPLIT_REACH_M, _NOT_OF_PART, _OF_PART = 0.04, 0.25, 0.7
_REPEAT_IOU = 0.7
_STRAY_M = 0.5
"""How far from its track a repeated sighting may lie, once the track's views have voted."""


def continue_tracks(
    newcomers: Sequence[Track], tracks: Sequence[Track], keyframe_id: int, keyframes: Keyframes
) -> list[Track]:
    """For each one-sighting newcomer, the track that has absorbed it, or else itself."""
    view, depth = keyframes.view(keyframe_id), keyframes.depth(keyframe_id)
    matches = {
        newcomer: track
        for newcomer, track in association.match_sightings(newcomers, tracks, depth).items()
        # A chair that was pushed aside still overlaps its old place.
        if place_state(sample_points(track), depth) != "empty"
    }
    for newcomer, track in matches.items():
        repeated = (it for it in track.sightings if view.repeats(keyframes.view(it.keyframe_id)))
        if earlier := next(repeated, None):
            track.refresh(earlier, newcomer.sightings[0])
        else:
            track.absorb(newcomer, keyframes.depth)
    return [matches.get(newcomer, newcomer) for newcomer in newcomers]


class Fusion:
    """Each method returns the tracks that it changed, for the caller to save."""

    def __init__(self, scene_map: SceneMap, *, after_drift: bool = False) -> None:
        self._map = scene_map
        self._after_drift = after_drift

    def add(self, keyframe_id: int, sightings: Iterable[TrackedSighting]) -> list[Track]:
        scene_map, depth = self._map, self._map.keyframes.depth(keyframe_id)
        tracks = scene_map.tracks.near(depth.bounds, association.MAX_REACH_M + _STRAY_M)
        tracks = [track for track in tracks if not track.history.is_superseded]
        earlier = self._sighted_from_there(keyframe_id, tracks)
        refreshed, newcomers = [], []
        for sighting in sightings:
            if same := next((it for it in earlier if _is_repeat(it, sighting)), None):
                refreshed.append(earlier.pop(same))
                refreshed[-1].refresh(same, sighting)
            else:
                newcomers.append(Track.start(scene_map.new_track_id(), sighting, depth))
        others = [track for track in tracks if track not in refreshed]
        changed = self.merge_twins(
            continue_tracks(newcomers, others, keyframe_id, scene_map.keyframes)
        )
        for part, whole in permutations(changed, 2):
            is_edited = whole.edits.is_any or part.edits.is_any
            if not is_edited and association.was_merged_into(part, whole):
                self._split(whole, part)
        return [
            track for track in dict.fromkeys([*refreshed, *changed]) if track.id in scene_map.tracks
        ]

    def merge_twins(self, changed: Iterable[Track]) -> list[Track]:
        """Merge the changed tracks with any that they now coincide with."""
        pending = {track.id: track for track in changed}
        self._map.tracks.update(pending)
        settled: dict[int, Track] = {}
        while pending:
            _, track = pending.popitem()
            if twin := self._twin_of(track):
                kept, merged = sorted(
                    [track, twin], key=lambda it: (not it.edits.is_any, -it.evidence, it.id)
                )
                self.merge(kept, merged)
                pending.pop(merged.id, None)
                settled.pop(merged.id, None)
                pending[kept.id] = kept
            else:
                settled[track.id] = track
        return list(settled.values())

    def merge(self, kept: Track, merged: Track) -> None:
        identity.inherit(kept, [merged])
        kept.absorb(merged, self._map.keyframes.depth)
        self._map.remove_track(merged)

    def regroup(self, tracks: Sequence[Track]) -> list[Track]:
        """Fuse the sightings of these tracks anew. Each id goes where most of its own do."""
        loose = defaultdict(list)
        for track in tracks:
            self._map.remove_track(track)
            for sighting in track.sightings:
                loose[sighting.keyframe_id].append(sighting)
        touched = [track for it in sorted(loose) for track in self.add(it, loose[it])]
        changed = [track for track in dict.fromkeys(touched) if track.id in self._map.tracks]
        forebears = defaultdict(list)
        for track in tracks:
            heirs = Counter(heir for it in track.sightings for heir in self._holders(it, changed))
            for heir, _ in heirs.most_common(1):
                forebears[heir].append(track)
        for heir, others in forebears.items():
            identity.inherit(heir, others)
            for other in others:
                heir.learn_from(other)
        return changed

    def _sighted_from_there(
        self, keyframe_id: int, tracks: Sequence[Track]
    ) -> dict[TrackedSighting, Track]:
        """In the keyframes that this one repeats. The same look must not regroup anything."""
        keyframes = self._map.keyframes
        view = keyframes.view(keyframe_id)
        nearby = keyframes.near(view.pose.position, SAME_VIEW_M)
        repeated = {it for it in nearby if view.repeats(keyframes.view(it))}
        return {
            it: track for track in tracks for it in track.sightings if it.keyframe_id in repeated
        }

    def _holders(self, sighting: TrackedSighting, tracks: Sequence[Track]) -> list[Track]:
        """The track that holds it, or that holds a repeat of it in its place."""
        if holders := [track for track in tracks if sighting in track.sightings]:
            return holders
        others = self._sighted_from_there(sighting.keyframe_id, tracks)
        return [track for it, track in others.items() if _is_repeat(it, sighting)]

    def _split(self, whole: Track, part: Track) -> None:
        """`whole` keeps its id and its own sightings. Those that span both things are dropped."""
        depth = self._map.keyframes.depth
        singles = [Track.start(whole.id, it, depth(it.keyframe_id)) for it in whole.sightings]
        shares = {it: it.surface.share_near(part.surface, _SPLIT_REACH_M) for it in singles}
        if not (own := [it for it in singles if shares[it] < _NOT_OF_PART]):
            return
        rest = own[0]
        for single in own[1:]:
            rest.absorb(single, depth)
        whole.sightings, whole.surface, whole.fringe = rest.sightings, rest.surface, rest.fringe
        for single in singles:
            if shares[single] > _OF_PART:
                part.absorb(single, depth)

    def _twin_of(self, track: Track) -> Track | None:
        # One sighting has had its chance to match, and is too little to merge on.
        if len(track.sightings) < 2 or track.history.is_missing:
            return None
        others = association.neighbours(track, self._map.tracks)
        return next(
            (
                it
                for it in others
                if self._may_merge(track, it) and association.are_one_thing(track, it)
            ),
            None,
        )

    def _may_merge(self, track: Track, other: Track) -> bool:
        """An edit says which object is meant, so only a nameless or drifted copy joins it."""
        if other.history.is_missing or (track.edits.is_any and other.edits.is_any):
            return False
        is_drifted = self._after_drift and track.keyframe_ids.isdisjoint(other.keyframe_ids)
        return is_drifted or not any(
            first.edits.is_any and identity.is_named(second)
            for first, second in permutations((track, other))
        )


def _is_repeat(sighting: TrackedSighting, other: TrackedSighting) -> bool:
    """For two sightings from the same spot."""
    overlap = bbox_iou(np.array([sighting.bbox]), np.array([other.bbox])).item()
    return overlap > _REPEAT_IOU and best_label(sighting.scores) == best_label(other.scores)
