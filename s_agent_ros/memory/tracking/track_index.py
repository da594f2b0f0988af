"""A map's tracks, indexed so that fusing a keyframe touches only the tracks around it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableMapping

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.grid_index import GridIndex
from s_agent_ros.memory.tracking.track import Track


class TrackIndex(MutableMapping[int, Track]):
    """Tracks by id. `near` is always current; other lookups go by a track's last `save`.

    `near` and `confirmed_as` leave derived segments out, which keeps them out of matching, merging
    and change detection.
    """

    def __init__(self) -> None:
        self._tracks: dict[int, Track] = {}
        self._bounds: GridIndex[int] = GridIndex()
        self._segment_bounds: GridIndex[int] = GridIndex()
        self._missing_ids: set[int] = set()
        self._confirmed_classes: dict[int, str] = {}
        self._ids_by_class: defaultdict[str, set[int]] = defaultdict(set)
        self._ids_by_keyframe: dict[int, dict[int, int]] = {}
        """For each keyframe, the track that holds each of its sightings, by sighting number."""
        self._keyframes_by_id: dict[int, set[int]] = {}

    def __getitem__(self, track_id: int) -> Track:
        return self._tracks[track_id]

    def __setitem__(self, track_id: int, track: Track) -> None:
        self._tracks[track_id] = track
        track.on_surface_changed = self._update_bounds
        self._update_bounds(track)

    def __delitem__(self, track_id: int) -> None:
        del self._tracks[track_id]
        self._bounds.discard(track_id)
        self._segment_bounds.discard(track_id)
        self._forget_saved_state(track_id)

    def __iter__(self) -> Iterator[int]:
        return iter(self._tracks)

    def __len__(self) -> int:
        return len(self._tracks)

    def save(self, track: Track, confirmed_class: str | None) -> None:
        """Index the track as it is now. `confirmed_class` is None while it is a candidate."""
        self[track.id] = track
        self._forget_saved_state(track.id)
        if track.history.is_missing:
            self._missing_ids.add(track.id)
        if confirmed_class and not track.is_derived:
            self._confirmed_classes[track.id] = confirmed_class
            self._ids_by_class[confirmed_class].add(track.id)
        self._keyframes_by_id[track.id] = track.keyframe_ids
        for sighting in track.sightings:
            self._ids_by_keyframe.setdefault(sighting.keyframe_id, {})[sighting.number] = track.id

    def with_ids(self, track_ids: Iterable[int]) -> list[Track]:
        """Return these tracks in the order of their ids, which keeps mapping repeatable."""
        return [self._tracks[track_id] for track_id in sorted(track_ids)]

    def near(self, bounds: Floats, reach_m: float) -> list[Track]:
        return self.with_ids(self._bounds.near(bounds, reach_m))

    def derived_near(self, bounds: Floats, reach_m: float) -> list[Track]:
        return self.with_ids(self._segment_bounds.near(bounds, reach_m))

    def missing(self) -> list[Track]:
        return self.with_ids(self._missing_ids)

    def confirmed_as(self, class_name: str) -> list[Track]:
        return self.with_ids(self._ids_by_class[class_name])

    def seen_in(self, keyframe_id: int) -> list[Track]:
        """Return the tracks with a sighting in this keyframe, in the order of those sightings."""
        holders = self._ids_by_keyframe.get(keyframe_id, {})
        track_ids = dict.fromkeys(holders[number] for number in sorted(holders))
        return [self._tracks[track_id] for track_id in track_ids]

    def highest_sighting_number(self, keyframe_id: int) -> int:
        return max(self._ids_by_keyframe.get(keyframe_id, ()), default=0)

    def _update_bounds(self, track: Track) -> None:
        # A copy of a track calls this too, and so does a track that was removed.
        if self._tracks.get(track.id) is track:
            self._bounds.discard(track.id)
            self._segment_bounds.discard(track.id)
            index = self._segment_bounds if track.is_derived else self._bounds
            index.put(track.id, track.surface.bounds)

    def _forget_saved_state(self, track_id: int) -> None:
        self._missing_ids.discard(track_id)
        if track_id in self._confirmed_classes:
            self._ids_by_class[self._confirmed_classes.pop(track_id)].discard(track_id)
        for keyframe_id in self._keyframes_by_id.pop(track_id, ()):
            holders = self._ids_by_keyframe.pop(keyframe_id, {})
            others = {number: holder for number, holder in holders.items() if holder != track_id}
            if others:
                self._ids_by_keyframe[keyframe_id] = others
