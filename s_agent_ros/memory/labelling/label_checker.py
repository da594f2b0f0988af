"""Deciding when the classifier checks a track's label, and running that check."""

from collections import Counter
from dataclasses import dataclass

from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.label_decision import decide_label
from s_agent_ros.memory.labelling.view_choice import are_unanimous, views_to_check
from s_agent_ros.memory.map_changes import MapChanges
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.detection.people import PERSON
from s_agent_ros.perception.observation import Classifier, LabelScores
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# A track is due once the camera has moved on, since only then are its best views known.
_DUE_AFTER_UNSEEN_KEYFRAMES = 8
# A track that stays in view has enough good views by this many.
_DUE_AFTER_SEEN_KEYFRAMES = 20
# If the first crops agree with the detector, the last one is skipped.
_FIRST_CROPS = 2

_ScoresBySighting = dict[TrackedSighting, LabelScores]


@dataclass(frozen=True)
class LabelCheck:
    """The outcome of checking one track."""

    track: Track
    scores: list[LabelScores | None]
    """The classifier's scores for each of the track's sightings, or None if it was not chosen."""
    is_provisional: bool
    """The track was not due yet. It is checked afresh when it is, with the views it has then."""


class LabelChecker:
    """Follows the map's changes to know which tracks may need a check.

    A track falls due by a count of keyframes and never by the clock, and every earlier check is
    provisional. So a track's final label does not depend on how fast observations arrive.
    """

    def __init__(
        self,
        scene_map: SceneMap,
        classifier: Classifier,
        vocabulary: Vocabulary,
        config: MemoryConfig,
    ) -> None:
        self._map = scene_map
        self._classifier = classifier
        self._config = config
        self._changed_ids: set[int] = set()
        """The tracks that may still need a final check."""
        self._sightings_at_last_check: dict[int, list[TrackedSighting]] = {}
        self._failure_counts: Counter[int] = Counter()
        self.use_vocabulary(vocabulary)
        scene_map.subscribe(self._on_changes)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = self._map.usable_vocabulary(vocabulary)
        self._changed_ids.update(self._map.tracks)
        self._sightings_at_last_check.clear()

    def due_tracks(self) -> list[Track]:
        """Return the tracks whose check is due, the best observed first."""
        moved_on_id = self._map.keyframes.latest_id - _DUE_AFTER_UNSEEN_KEYFRAMES
        return self._needing_final_check(
            [
                track
                for track in self._map.tracks.with_ids(self._changed_ids)
                if max(track.keyframe_ids) <= moved_on_id
                or len(track.keyframe_ids) >= _DUE_AFTER_SEEN_KEYFRAMES
            ]
        )

    def remaining_tracks(self) -> list[Track]:
        """Return all tracks that need a check, for when no more observations will come."""
        return self._needing_final_check(self._map.tracks.with_ids(self._changed_ids))

    def early_tracks(self) -> list[Track]:
        """Return the tracks that a provisional check would tell something new about."""
        needing = []
        for track in self._map.tracks.with_ids(self._changed_ids):
            if track.sightings == self._sightings_at_last_check.get(track.id):
                continue
            if self._needs_check(track):
                needing.append(track)
            else:
                self._sightings_at_last_check[track.id] = list(track.sightings)
        return self._in_order(needing)

    def check(self, track: Track, *, is_provisional: bool) -> LabelCheck:
        """Classify the track's most telling views. The map does not change."""
        # The count stays if the classifier raises, which sends this track to the back of the line.
        self._failure_counts[track.id] += 1

        # Views are chosen as if no provisional check had happened, but its scores are reused.
        trial, known = track.copy(), {}
        for sighting in trial.sightings:
            if sighting.has_provisional_scores and sighting.classifier_scores:
                known[sighting], sighting.classifier_scores = sighting.classifier_scores, None
        while sightings := self._views_to_check(trial):
            scores = self._scores(trial, sightings, known)
            for sighting, sighting_scores in zip(sightings, scores, strict=False):
                sighting.classifier_scores = sighting_scores
            if decide_label(trial, self._vocabulary, self._config).label == PERSON:
                break

        del self._failure_counts[track.id]
        self._sightings_at_last_check[track.id] = list(track.sightings)
        all_scores = [sighting.classifier_scores for sighting in trial.sightings]
        return LabelCheck(track, all_scores, is_provisional)

    def _scores(
        self, track: Track, sightings: list[TrackedSighting], known: _ScoresBySighting
    ) -> list[LabelScores]:
        if not self._config.check_labels:
            return [sighting.scores for sighting in sightings]
        scores = self._classify(sightings[:_FIRST_CROPS], known)
        if are_unanimous(track, scores):
            return scores
        return scores + self._classify(sightings[_FIRST_CROPS:], known)

    def _classify(
        self, sightings: list[TrackedSighting], known: _ScoresBySighting
    ) -> list[LabelScores]:
        new = [sighting for sighting in sightings if sighting not in known]
        if new:
            keyframes = self._map.keyframes
            crops = [keyframes.crop(sighting.keyframe_id, sighting.bbox) for sighting in new]
            known.update(zip(new, self._classifier(crops), strict=True))
        return [known[sighting] for sighting in sightings]

    def _needing_final_check(self, tracks: list[Track]) -> list[Track]:
        needing = []
        for track in tracks:
            if self._needs_check(track):
                needing.append(track)
            else:
                self._forget(track.id)
        return self._in_order(needing)

    def _needs_check(self, track: Track) -> bool:
        if track.is_edited or track.history.is_missing:
            return False
        is_provisional = any(sighting.has_provisional_scores for sighting in track.sightings)
        return is_provisional or bool(self._views_to_check(track))

    def _views_to_check(self, track: Track) -> list[TrackedSighting]:
        return views_to_check(track, self._map.keyframes, self._vocabulary, self._config)

    def _in_order(self, tracks: list[Track]) -> list[Track]:
        return sorted(
            tracks, key=lambda track: (self._failure_counts[track.id], -track.total_score)
        )

    def _on_changes(self, changes: MapChanges) -> None:
        for track_id, track in changes.tracks.items():
            if track:
                self._changed_ids.add(track_id)
            else:
                self._forget(track_id)

    def _forget(self, track_id: int) -> None:
        self._changed_ids.discard(track_id)
        self._sightings_at_last_check.pop(track_id, None)
        self._failure_counts.pop(track_id, None)
