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

# In a split, a sighting is assigned by the share of its points that lie near the part.
_SPLIT_REACH_M = 0.04
_MAX_SHARE_TO_STAY = 0.25
_MIN_SHARE_TO_JOIN_PART = 0.7

_MIN_REPEAT_IOU = 0.7
# Voting may trim a track's surface, so a repeated sighting can lie this far from it.
_MAX_REPEAT_OFFSET_M = 0.5

# Voting is costly, so a track with this many sightings votes only on one new sighting in a few,
_MIN_SETTLED_SIGHTINGS = 6
_SIGHTINGS_PER_VOTE = 4
# and on any that reaches beyond its surface by this share of its size.
_MIN_GROWTH_SHARE = 0.15


def extend_tracks(
    new_tracks: Sequence[Track], tracks: Sequence[Track], keyframe_id: int, keyframes: Keyframes
) -> list[Track]:
    """Add each new track, which holds one sighting, to the known track that it matches.

    Return one track for each new track: its match, or the new track itself if it has none.
    """
    view, depth = keyframes.view(keyframe_id), keyframes.depth(keyframe_id)
    matches = association.match_sightings(new_tracks, tracks, keyframe_id, keyframes)
    matches = {
        new_track: track
        for new_track, track in matches.items()
        # A chair that was pushed aside still overlaps its old place.
        if track.is_placed
        or new_track.is_placed
        or place_state(sample_points(track), depth) != "empty"
    }
    for new_track, track in matches.items():
        for earlier in track.sightings:
            if view.repeats(keyframes.view(earlier.keyframe_id)):
                _keep_newer(track, earlier, new_track.sightings[0], keyframes)
                break
        else:
            if _only_confirms(new_track, track):
                track.sightings += new_track.sightings
            else:
                track.absorb(new_track, keyframes.depth)
    return [matches.get(new_track, new_track) for new_track in new_tracks]


class Fusion:
    """Fuses sightings into a map's tracks. The caller saves the tracks that a method returns."""

    def __init__(self, scene_map: SceneMap, *, after_drift: bool = False) -> None:
        """With `after_drift`, an edited track may also merge with a copy that drift has made."""
        self._map = scene_map
        self._after_drift = after_drift

    def add(self, keyframe_id: int, sightings: Iterable[TrackedSighting]) -> list[Track]:
        """Fuse one keyframe's sightings, and return the tracks that changed."""
        scene_map, depth = self._map, self._map.keyframes.depth(keyframe_id)
        tracks = scene_map.tracks.near(depth.bounds, association.MAX_REACH_M + _MAX_REPEAT_OFFSET_M)
        tracks = [track for track in tracks if not track.history.has_given_way]

        # A sighting that repeats an earlier one only replaces it, and so regroups nothing.
        from_same_pose = self._sightings_from_same_pose(keyframe_id, tracks)
        refreshed, new_tracks = [], []
        for sighting in sightings:
            repeated = [earlier for earlier in from_same_pose if _is_repeat(earlier, sighting)]
            if repeated:
                track = from_same_pose.pop(repeated[0])
                _keep_newer(track, repeated[0], sighting, scene_map.keyframes)
                refreshed.append(track)
            else:
                new_tracks.append(Track.start(scene_map.new_track_id(), sighting, depth))

        # Every other sighting extends a track or starts one. Tracks that then coincide are merged.
        others = [track for track in tracks if track not in refreshed]
        surfaces = {track: track.surface for track in others}
        extended = extend_tracks(new_tracks, others, keyframe_id, scene_map.keyframes)
        # A named segment that the detector has found is from then on a track like any other.
        for track in (*refreshed, *extended):
            track.history.is_segment = False
        reshaped = [track for track in extended if track.surface is not surfaces.get(track)]
        changed = self._still_in_map([*self.merge_duplicates(reshaped), *extended])

        # Split a track that turns out to cover two objects.
        for part, whole in association.nested_pairs(changed):
            is_edited = whole.is_edited or part.is_edited
            if not is_edited and association.was_merged_into(part, whole):
                self._split(whole, part)
        return self._still_in_map([*refreshed, *changed])

    def add_all(self, sightings: Iterable[TrackedSighting]) -> list[Track]:
        """Fuse sightings from any stored keyframes, and return the tracks that changed."""
        sightings_by_keyframe = defaultdict(list)
        for sighting in sightings:
            sightings_by_keyframe[sighting.keyframe_id].append(sighting)
        changed = []
        for keyframe_id in filter(self._map.keyframes.is_intact, sorted(sightings_by_keyframe)):
            changed += self.add(keyframe_id, sightings_by_keyframe[keyframe_id])
        return self._still_in_map(changed)

    def merge_duplicates(self, changed: Iterable[Track]) -> list[Track]:
        """Merge the changed tracks with any that they now coincide with, and return the results."""
        pending = {track.id: track for track in changed}
        self._map.tracks.update(pending)
        finished: dict[int, Track] = {}
        while pending:
            _, track = pending.popitem()
            duplicate = self._duplicate_of(track)
            if duplicate is None:
                finished[track.id] = track
                continue
            kept, merged = sorted([track, duplicate], key=_merge_precedence)
            self.merge(kept, merged)
            pending.pop(merged.id, None)
            finished.pop(merged.id, None)
            pending[kept.id] = kept
        return list(finished.values())

    def merge(self, kept: Track, merged: Track) -> None:
        is_segment = kept.history.is_segment and merged.history.is_segment
        identity.merge_identities(kept, [merged])
        kept.history.is_segment = is_segment
        kept.absorb(merged, self._map.keyframes.depth)
        self._map.remove_track(merged)

    def fuse_again(self, old_tracks: Sequence[Track]) -> list[Track]:
        """Remove these tracks, fuse their sightings afresh, and return the tracks that changed."""
        for old_track in old_tracks:
            self._map.remove_track(old_track)
        changed = self.add_all(sighting for track in old_tracks for sighting in track.sightings)

        # An old track's id and history pass to the track that now has most of its sightings.
        predecessors = defaultdict(list)
        for old_track in old_tracks:
            sighting_counts: Counter[Track] = Counter()
            for sighting in old_track.sightings:
                sighting_counts.update(self._tracks_with(sighting, changed))
            for successor, _ in sighting_counts.most_common(1):
                predecessors[successor].append(old_track)
        for successor, others in predecessors.items():
            identity.merge_identities(successor, others)
            for other in others:
                successor.merge_query_labels(other)
        return changed

    def _still_in_map(self, tracks: Iterable[Track]) -> list[Track]:
        """Return each track once, leaving out those that a merge has removed."""
        return [track for track in dict.fromkeys(tracks) if track.id in self._map.tracks]

    def _sightings_from_same_pose(
        self, keyframe_id: int, tracks: Sequence[Track]
    ) -> dict[TrackedSighting, Track]:
        """Return the tracks' sightings that were taken from this keyframe's pose."""
        keyframes = self._map.keyframes
        view = keyframes.view(keyframe_id)
        same_pose_ids = {
            other_id
            for other_id in keyframes.near(view.pose.position, SAME_VIEW_M)
            if view.repeats(keyframes.view(other_id))
        }
        return {
            sighting: track
            for track in tracks
            for sighting in track.sightings
            if sighting.keyframe_id in same_pose_ids
        }

    def _tracks_with(self, sighting: TrackedSighting, tracks: Sequence[Track]) -> list[Track]:
        """Return the tracks that have this sighting, or else a repeat that has replaced it."""
        owners = [track for track in tracks if sighting in track.sightings]
        if owners:
            return owners
        from_same_pose = self._sightings_from_same_pose(sighting.keyframe_id, tracks)
        return [track for other, track in from_same_pose.items() if _is_repeat(other, sighting)]

    def _split(self, whole: Track, part: Track) -> None:
        """Move the sightings that show `part` out of `whole`, and drop those that span both."""
        depth_of = self._map.keyframes.depth
        single_view_tracks = [
            Track.start(whole.id, sighting, depth_of(sighting.keyframe_id))
            for sighting in whole.sightings
            if self._map.keyframes.is_intact(sighting.keyframe_id)
        ]
        shares_on_part = {
            track: track.surface.share_near(part.surface, _SPLIT_REACH_M)
            for track in single_view_tracks
        }
        staying = [track for track, share in shares_on_part.items() if share < _MAX_SHARE_TO_STAY]
        if not staying:
            return
        rest = staying[0]
        for track in staying[1:]:
            rest.absorb(track, depth_of)
        whole.sightings, whole.surface, whole.undecided_points = (
            rest.sightings,
            rest.surface,
            rest.undecided_points,
        )
        for track, share in shares_on_part.items():
            if share > _MIN_SHARE_TO_JOIN_PART:
                part.absorb(track, depth_of)

    def _duplicate_of(self, track: Track) -> Track | None:
        # A single sighting has already failed to match, and is too little evidence for a merge.
        if len(track.sightings) < 2 or track.history.is_missing:
            return None
        neighbours = association.neighbours(track, self._map.tracks)
        duplicates = association.duplicates(track, neighbours, self._map.keyframes)
        return next((other for other in duplicates if self._may_merge(track, other)), None)

    def _may_merge(self, track: Track, other: Track) -> bool:
        """An edit is about one object, so only a candidate or a drifted copy may merge with it."""
        if other.history.is_missing or (track.is_edited and other.is_edited):
            return False
        is_drifted = self._after_drift and track.keyframe_ids.isdisjoint(other.keyframe_ids)
        return is_drifted or not any(
            first.is_edited and identity.has_class_id(second)
            for first, second in permutations((track, other))
        )


def _keep_newer(
    track: Track, known: TrackedSighting, repeat: TrackedSighting, keyframes: Keyframes
) -> None:
    if not keyframes.is_earlier(repeat.keyframe_id, known.keyframe_id):
        track.replace_sighting(known, repeat)


def _only_confirms(new_track: Track, track: Track) -> bool:
    """Return whether a sighting can join a track without a vote on its surface."""
    count = len(track.sightings)
    if count < _MIN_SETTLED_SIGHTINGS or count % _SIGHTINGS_PER_VOTE == 0:
        return False
    beyond_m = (new_track.surface.bounds - track.surface.bounds) * [[-1], [1]]
    return bool(beyond_m.max() < _MIN_GROWTH_SHARE * track.surface.size_m)


def _merge_precedence(track: Track) -> tuple[bool, float, int]:
    """Return a sort key that puts an edited track first, and otherwise the better observed."""
    return not track.is_edited, -track.total_score, track.id


def _is_repeat(sighting: TrackedSighting, other: TrackedSighting) -> bool:
    """Return whether two sightings from the same pose have the same box and label."""
    iou = bbox_iou(np.array([sighting.bbox]), np.array([other.bbox])).item()
    return iou > _MIN_REPEAT_IOU and best_label(sighting.scores) == best_label(other.scores)
