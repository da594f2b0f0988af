"""A map's tracks, indexed so that fusing a keyframe touches only those around it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableMapping

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.grid_index import GridIndex
from s_agent_ros.memory.tracking.track import Track


class TrackIndex(MutableMapping[int, Track]):
    """By id. Every list that it gives is in the order of the ids."""

    def __init__(self) -> None:
        self.changed_ids: set[int] = set()
        """Of those that were saved since the mapper last found nothing to check in them."""
        self._tracks: dict[int, Track] = {}
        self._places: GridIndex[int] = GridIndex()
        self._missing_ids: set[int] = set()
        self._counted_as: dict[int, str] = {}
        self._ids_by_class: defaultdict[str, set[int]] = defaultdict(set)

    def __getitem__(self, track_id: int) -> Track:
        return self._tracks[track_id]

    def __setitem__(self, track_id: int, track: Track) -> None:
        self._tracks[track_id] = track
        track.on_reshaped = self._place
        self._place(track)

    def __delitem__(self, track_id: int) -> None:
        del self._tracks[track_id]
        self._places.discard(track_id)
        self._forget_state(track_id)

    def __iter__(self) -> Iterator[int]:
        return iter(self._tracks)

    def __len__(self) -> int:
        return len(self._tracks)

    def note_saved(self, track: Track, counted_as: str | None) -> None:
        """`counted_as` is the class of its object, if that is confirmed."""
        self[track.id] = track
        self._forget_state(track.id)
        self.changed_ids.add(track.id)
        if track.life.is_missing:
            self._missing_ids.add(track.id)
        if counted_as:
            self._counted_as[track.id] = counted_as
            self._ids_by_class[counted_as].add(track.id)

    def near(self, bounds: Floats, reach_m: float) -> list[Track]:
        return self.with_ids(self._places.near(bounds, reach_m))

    def missing(self) -> list[Track]:
        """As they were last saved."""
        return self.with_ids(self._missing_ids)

    def counted_as(self, class_name: str) -> list[Track]:
        """As they were last saved."""
        return self.with_ids(self._ids_by_class[class_name])

    def with_ids(self, track_ids: Iterable[int]) -> list[Track]:
        return [self._tracks[track_id] for track_id in sorted(track_ids)]

    def _place(self, track: Track) -> None:
        # A copy of a track, or one that was removed, calls too.
        if self._tracks.get(track.id) is track:
            self._places.put(track.id, track.surface.bounds)

    def _forget_state(self, track_id: int) -> None:
        self.changed_ids.discard(track_id)
        self._missing_ids.discard(track_id)
        if class_name := self._counted_as.pop(track_id, None):
            self._ids_by_class[class_name].discard(track_id)
