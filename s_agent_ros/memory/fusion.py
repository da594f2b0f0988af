"""Growing tracks from sightings: matching, merging fragments, and splitting wrong merges."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from s_agent_ros.memory import association, identity
from s_agent_ros.memory.change.sight import probe_of, sight_of
from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.memory.store import SceneStore
from s_agent_ros.memory.track import Track, TrackedSighting


def continue_tracks(
    newcomers: Sequence[Track], tracks: Sequence[Track], keyframe_id: int, keyframes: Keyframes
) -> list[Track]:
    """For each one-sighting newcomer, the track that has absorbed it, or else itself."""
    view, depth = keyframes.view(keyframe_id), keyframes.depth(keyframe_id)
    matches = {
        newcomer: track
        for newcomer, track in association.match_sightings(newcomers, tracks, depth).items()
        # A chair that was pushed aside still overlaps its old place.
        if sight_of(probe_of(track), depth) != "empty"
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

    def __init__(self, store: SceneStore) -> None:
        self._store = store

    def add(self, keyframe_id: int, sightings: Iterable[TrackedSighting]) -> list[Track]:
        store, depth = self._store, self._store.keyframes.depth(keyframe_id)
        newcomers = [Track.start(store.new_track_id(), sighting, depth) for sighting in sightings]
        tracks = [track for track in store.tracks.values() if not track.life.is_superseded]
        return self.merge_twins(continue_tracks(newcomers, tracks, keyframe_id, store.keyframes))

    def merge_twins(self, changed: Iterable[Track]) -> list[Track]:
        """Merge the changed tracks with any that they now coincide with."""
        pending = {track.id: track for track in changed}
        self._store.tracks.update(pending)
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
        kept.absorb(merged, self._store.keyframes.depth)
        self._store.remove_track(merged)

    def regroup(self, tracks: Sequence[Track]) -> list[Track]:
        """Fuse the sightings of these tracks anew. Each id goes where most of its own do."""
        loose = defaultdict(list)
        for track in tracks:
            self._store.remove_track(track)
            for sighting in track.sightings:
                loose[sighting.keyframe_id].append(sighting)
        touched = [track for it in sorted(loose) for track in self.add(it, loose[it])]
        changed = [track for track in dict.fromkeys(touched) if track.id in self._store.tracks]
        owners = {sighting: track for track in changed for sighting in track.sightings}
        forebears = defaultdict(list)
        for track in tracks:
            heirs = Counter(owners[it] for it in track.sightings if it in owners)
            for heir, _ in heirs.most_common(1):
                forebears[heir].append(track)
        for heir, others in forebears.items():
            identity.inherit(heir, others)
            for other in others:
                heir.learn_from(other)
        return changed

    def _twin_of(self, track: Track) -> Track | None:
        # One sighting has had its chance to match, and is too little to merge on.
        if len(track.sightings) < 2 or track.life.is_missing:
            return None
        others = association.neighbours(track, self._store.tracks.values())
        return next(
            (it for it in others if _may_merge(track, it) and association.are_one_thing(track, it)),
            None,
        )


def _may_merge(track: Track, other: Track) -> bool:
    """An edit says which object is meant, so an edited track takes in only nameless ones."""
    is_edited = any(
        first.edits.is_any and (identity.is_named(second) or second.edits.is_any)
        for first, second in ((track, other), (other, track))
    )
    return not (is_edited or other.life.is_missing)
