"""What the search for a word found in a copy of the map, and storing it in the map itself."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.properties import MapProperties
from s_agent_ros.memory.scene.snapshot import SearchRecord
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking import association
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import QueryLabels, Track, TrackedSighting
from s_agent_ros.vocabulary.vocabulary import Vocabulary

UNSAVED_TRACK_ID = 0
UNSAVED_SIGHTING_NUMBER = -1


class MapChangedError(Exception):
    """Mapping has changed something that a search's result rests on, so it must be run again."""


@dataclass(frozen=True, eq=False)
class Match:
    """A track that the word fits, or that was checked and rejected."""

    track: Track
    """A track of the copy, or a new one that has `UNSAVED_TRACK_ID`."""
    confirmed_class: str | None
    """The class under which the copy had confirmed the track."""
    probability: float
    """The judge's probability that the word is a right name."""
    is_accepted: bool = False
    becomes_class: bool = False
    """Otherwise the word is only a second name."""
    is_occluded: bool = False
    extra_sightings: tuple[TrackedSighting, ...] = ()
    """Sightings from keyframes in which the detector had missed the object."""


@dataclass(frozen=True)
class SearchResult:
    word: str
    matches: tuple[Match, ...]
    record: SearchRecord
    properties: MapProperties
    """Those of the copy, whose counters tell what has happened to the map since."""


def store_result(
    result: SearchResult, vocabulary: Vocabulary, config: MemoryConfig, scene_map: SceneMap
) -> None:
    """Store the whole result, or raise MapChangedError and store nothing."""
    has_moved = result.properties.correction_count != scene_map.properties.correction_count
    current = [match for match in result.matches if _is_current(match, result, scene_map)]
    if has_moved or any(match.is_accepted and match not in current for match in result.matches):
        raise MapChangedError
    with scene_map.transaction():
        tracks = [_store_match(match, result, scene_map) for match in current]
        ObjectUpdater(scene_map, vocabulary, config).update_searched(tracks)
        scene_map.record_search(result.word, result.record)


def confirmed_class_of(track: Track, scene_map: SceneMap) -> str | None:
    item = scene_map.objects.get(track.object_id)
    return item.class_name if item and item.confirmed else None


def _is_current(match: Match, result: SearchResult, scene_map: SceneMap) -> bool:
    if match.track.id == UNSAVED_TRACK_ID:
        copies = _copies_mapped_since(match.track, result, scene_map)
        return bool(_unevicted(match.track.sightings, scene_map)) and not any(
            copy.is_edited or confirmed_class_of(copy, scene_map) for copy in copies
        )
    track = scene_map.tracks.get(match.track.id)
    if track is None or track.is_edited or track.history.is_missing:
        return False
    copies = _copies_mapped_since(track, result, scene_map) if track.is_derived else []
    if any(copy.is_edited or confirmed_class_of(copy, scene_map) for copy in copies):
        return False
    return confirmed_class_of(track, scene_map) == match.confirmed_class


def _unevicted(sightings: Iterable[TrackedSighting], scene_map: SceneMap) -> list[TrackedSighting]:
    views = scene_map.keyframes.views
    return [sighting for sighting in sightings if sighting.keyframe_id in views]


def _copies_mapped_since(track: Track, result: SearchResult, scene_map: SceneMap) -> list[Track]:
    """Return the tracks of the same object that mapping has started during the search."""
    return [
        other
        for other in association.neighbours(track, scene_map.tracks)
        if other.id > result.properties.last_track_id
        # A track that has a searched name was started by this search.
        and not other.query_labels.names
        and association.are_same_object(track, other)
    ]


def _store_match(match: Match, result: SearchResult, scene_map: SceneMap) -> Track:
    if match.track.id == UNSAVED_TRACK_ID:
        track = match.track.copy()
        track.id = scene_map.new_track_id()
        track.sightings = _unevicted(track.sightings, scene_map)
        scene_map.tracks[track.id] = track
        for copy in _copies_mapped_since(track, result, scene_map):
            Fusion(scene_map).merge(track, copy)
    else:
        track = scene_map.tracks[match.track.id]
        # Mapping's sightings never join a segment, so they may have started a track beside it.
        if track.is_derived and match.becomes_class:
            for copy in _copies_mapped_since(track, result, scene_map):
                Fusion(scene_map).merge(track, copy)

    word, depth_of = result.word, scene_map.keyframes.depth
    for sighting in _unevicted(match.extra_sightings, scene_map):
        extra = Track.start(track.id, replace(sighting), depth_of(sighting.keyframe_id))
        track.absorb(extra, depth_of)
    for sighting in track.sightings:
        if sighting.number == UNSAVED_SIGHTING_NUMBER:
            sighting.number = scene_map.new_sighting_number(sighting.keyframe_id)

    track.query_labels = QueryLabels(
        label=word if match.becomes_class else track.query_labels.label,
        names=track.query_labels.names | {word: match.probability},
        is_occluded=match.is_occluded,
    )
    return track
