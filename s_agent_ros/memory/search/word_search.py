"""Searching the stored keyframes for the objects that a word describes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import vector3
from s_agent_ros.geometry.bbox import Bbox, bbox_iou
from s_agent_ros.memory.change.change_detector import is_place_empty, keyframes_since_last_sighting
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.label_decision import mean_of_best, size_plausibility
from s_agent_ros.memory.labelling.other_views import other_views
from s_agent_ros.memory.scene.snapshot import Glimpse, SearchRecord, view_name
from s_agent_ros.memory.scene.word_hits import SAME_BOX_IOU, WordHits
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.search.search_result import (
    UNSAVED_SIGHTING_NUMBER,
    UNSAVED_TRACK_ID,
    Match,
    SearchResult,
    confirmed_class_of,
)
from s_agent_ros.memory.tracking import association
from s_agent_ros.memory.tracking.fusion import extend_tracks
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.masks.from_color import outlines_by_color
from s_agent_ros.perception.masks.from_depth import masked_sightings
from s_agent_ros.perception.observation import Classifier, Detection, LabelScores
from s_agent_ros.perception.planes.surfaces import Surfaces
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_MAX_DETECTIONS = 60
_MIN_DETECTION_SCORE = 0.05
_MAX_OTHER_VIEWS = 6
_MIN_AGREEMENT = 0.6

# Hypotheses are checked from the likeliest down, until this many in a row are rejected.
_MAX_REJECTIONS = 4
# One rejection ends the search if the hypothesis scored under this share of the best accepted one.
_WEAK_SCORE_SHARE = 0.4

# A word must beat a confirmed class by these ratios to become a second name, or the new class.
_MIN_RATIO_FOR_SECOND_NAME = 3
_MIN_RATIO_TO_REPLACE_CLASS = 5


@dataclass(eq=False)
class _Hypothesis:
    """A track that the word may describe, with what checking it has found."""

    track: Track
    detector_score: float
    extra_sightings: list[TrackedSighting] = field(default_factory=list)
    """Sightings from keyframes in which the detector had missed the object."""
    is_occluded: bool = False
    classifier_scores: LabelScores = field(default_factory=dict)


class WordSearch:
    """One search for one word. It uses the same two models and `min_score` as mapping does."""

    def __init__(
        self,
        word: str,
        hits: WordHits,
        classifier: Classifier,
        scene_map: SceneMap,
        vocabulary: Vocabulary,
        config: MemoryConfig,
    ) -> None:
        self._word = word
        self._hits = hits
        self._classifier = classifier
        self._map = scene_map
        self._keyframes = scene_map.keyframes
        self._vocabulary = scene_map.usable_vocabulary(vocabulary)
        self._config = config
        self._glimpses: list[tuple[int, Detection]] = []
        """The detections with too little depth to become sightings, each with its keyframe's id."""

    def run(self, must_stop: Callable[[], bool]) -> SearchResult:
        """Search without changing the map. Raise TimeoutError once `must_stop` is true."""
        if not self._hits.searched_count:
            raise ModelError("No keyframe holds features of the configured detector.")
        accepted: list[_Hypothesis] = []
        occluded: list[Track] = []
        rejection_count = 0
        for hypothesis in sorted(
            self._hypotheses(), key=lambda hypothesis: -hypothesis.detector_score
        ):
            if must_stop():
                raise TimeoutError
            if any(
                association.share_a_surface(hypothesis.track, other.track) for other in accepted
            ):
                continue
            if self._check(hypothesis):
                accepted.append(hypothesis)
                rejection_count = 0
                continue
            if hypothesis.is_occluded:
                occluded.append(hypothesis.track)
            rejection_count += 1
            best_score = accepted[0].detector_score if accepted else 0
            is_weak = hypothesis.detector_score < _WEAK_SCORE_SHARE * best_score
            if rejection_count == _MAX_REJECTIONS or is_weak:
                break
        glimpse = None if accepted else self._best_glimpse()
        matches = [
            *map(self._match, accepted),
            *(Match(track, self._class_of(track), 0.5, is_occluded=True) for track in occluded),
        ]
        record = SearchRecord(self._keyframes.latest_id, self._hits.searched_count, glimpse)
        return SearchResult(self._word, tuple(matches), record, self._map.properties)

    # Proposing tracks

    def _hypotheses(self) -> Iterator[_Hypothesis]:
        """Yield the known tracks that the word's detections match, and new tracks from the rest."""
        detections = self._hits.best(_MAX_DETECTIONS, _MIN_DETECTION_SCORE)
        known_tracks = []
        for track in self._map.tracks.values():
            has_matched = _remove_matching_detections(track, detections)
            # A user has fixed an edited object's class, and a missing object is no longer there.
            if has_matched and not (track.is_edited or track.history.is_missing):
                known_tracks.append(track)
        for track in [*known_tracks, *filter(self._is_still_there, self._new_tracks(detections))]:
            yield _Hypothesis(track, self._detector_score(track.best_sightings()))

    def _is_still_there(self, track: Track) -> bool:
        later_ids = keyframes_since_last_sighting(track, self._keyframes)
        return not is_place_empty(track, later_ids, self._keyframes)

    def _new_tracks(self, detections_by_keyframe: dict[int, list[Detection]]) -> list[Track]:
        """Fuse the detections among themselves, so that they never reshape a known object."""
        tracks: list[Track] = []
        for keyframe_id, detections in detections_by_keyframe.items():
            sightings = self._lift(keyframe_id, detections)
            lifted_bboxes = {sighting.bbox for sighting in sightings}
            for detection in detections:
                if detection.bbox not in lifted_bboxes:
                    self._glimpses.append((keyframe_id, detection))
            depth = self._keyframes.depth(keyframe_id)
            started = [Track.start(UNSAVED_TRACK_ID, sighting, depth) for sighting in sightings]
            extended = extend_tracks(started, tracks, keyframe_id, self._keyframes)
            tracks += [track for track in extended if track in started]
        return tracks

    def _lift(self, keyframe_id: int, detections: Sequence[Detection]) -> list[TrackedSighting]:
        """Turn detections into sightings, leaving out those with too little depth."""
        if not detections:
            return []
        view = self._keyframes.view(keyframe_id)
        surfaces = Surfaces.of_view(self._keyframes.depth(keyframe_id))
        outlines = None
        if view.depth_source != "sensor":
            color = self._keyframes.color(keyframe_id)
            bboxes = [detection.bbox for detection in detections]
            outlines = outlines_by_color(color, bboxes, surfaces.depth_m.shape)
        sightings = masked_sightings(
            detections, surfaces, view.intrinsics, view.floor_z_m, self._vocabulary, outlines
        )
        return [
            TrackedSighting.of(sighting, keyframe_id, UNSAVED_SIGHTING_NUMBER, view)
            for sighting in sightings
        ]

    # Checking a hypothesis

    def _check(self, hypothesis: _Hypothesis) -> bool:
        """Return whether enough keyframes show the track, and their crops fit the word."""
        track, min_views = hypothesis.track, self._config.min_views
        known_class = self._class_of(track)
        if known_class and not self._may_apply_to(known_class):
            return False

        # A confirmed object is checked in its best sightings, not in those that best fit the word.
        sightings = track.best_sightings()
        if not known_class:
            sightings.sort(key=self._quality_for_word, reverse=True)
        sightings = sightings[:min_views]

        # Most hypotheses fail on their first crop, which saves classifying the rest.
        scores_by_crop = self._classify(sightings[:1], track)
        if self._agreement(scores_by_crop[0]) < 1 - _MIN_AGREEMENT:
            return False
        if len(sightings) < min_views:
            sightings += self._find_extra_sightings(hypothesis, min_views - len(sightings))
        if len(sightings) < min_views:
            hypothesis.is_occluded &= self._is_convincing(
                scores_by_crop[0], hypothesis.detector_score
            )
            return False
        scores_by_crop += self._classify(sightings[1:], track)

        mean_scores = {
            label: sum(scores.get(label, 0) for scores in scores_by_crop) / min_views
            for label in set().union(*scores_by_crop)
        }
        word_class = self._vocabulary.object_class(self._word)
        mean_scores[self._word] *= size_plausibility(track, word_class)
        hypothesis.classifier_scores = mean_scores
        # A margin is needed, because 'broken chair' sometimes beats 'chair' by chance.
        if (
            known_class
            and mean_scores[self._word] < _MIN_RATIO_FOR_SECOND_NAME * mean_scores[known_class]
            and known_class in self._vocabulary.things
        ):
            return False
        agreeing_count = sum(self._agreement(scores) > 0.5 for scores in scores_by_crop)
        detector_score = self._detector_score(track.best_sightings() + hypothesis.extra_sightings)
        return agreeing_count > min_views / 2 and self._is_convincing(mean_scores, detector_score)

    def _may_apply_to(self, class_name: str) -> bool:
        """Return whether the word may apply to an object that is confirmed as this class.

        Mapping has already tried the vocabulary's words, and a 'sofa cushion' is not the sofa.
        """
        modifiers = map(self._vocabulary.canonical, self._word.split()[:-1])
        return self._word not in self._vocabulary.things and class_name not in modifiers

    def _find_extra_sightings(self, hypothesis: _Hypothesis, count: int) -> list[TrackedSighting]:
        """Make up to `count` sightings by projecting the track into other keyframes."""
        views = other_views(hypothesis.track, self._keyframes)
        for keyframe_id, bbox in views.clear[:_MAX_OTHER_VIEWS]:
            score = max(self._hits.score_at(keyframe_id, bbox), _MIN_DETECTION_SCORE / 2)
            detection = Detection(bbox, {self._word: score})
            hypothesis.extra_sightings += self._lift(keyframe_id, [detection])
            if len(hypothesis.extra_sightings) == count:
                return hypothesis.extra_sightings
        hypothesis.is_occluded = views.blocked_count > 0
        return hypothesis.extra_sightings

    def _classify(self, sightings: Sequence[TrackedSighting], track: Track) -> list[LabelScores]:
        crops = [
            self._keyframes.crop(sighting.keyframe_id, sighting.bbox) for sighting in sightings
        ]
        known_class = self._class_of(track)
        return self._classifier(crops, [self._word, known_class] if known_class else [self._word])

    def _class_of(self, track: Track) -> str | None:
        return confirmed_class_of(track, self._map)

    def _word_score(self, sighting: TrackedSighting) -> float:
        return self._hits.score_at(sighting.keyframe_id, sighting.bbox)

    def _quality_for_word(self, sighting: TrackedSighting) -> float:
        return sighting.quality * self._word_score(sighting)

    def _detector_score(self, sightings: Sequence[TrackedSighting]) -> float:
        return mean_of_best([self._word_score(sighting) for sighting in sightings], self._config)

    def _agreement(self, scores: LabelScores) -> float:
        """Return the word's share of the scores of itself and the best other vocabulary label."""
        rivals = self._vocabulary.phrases().keys() - {self._word}
        strongest = max((scores[label] for label in rivals & scores.keys()), default=0)
        return scores[self._word] / max(scores[self._word] + strongest, 1e-12)

    def _is_convincing(self, scores: LabelScores, detector_score: float) -> bool:
        joint_score = np.sqrt(scores[self._word] * detector_score)
        return self._agreement(scores) >= _MIN_AGREEMENT and joint_score >= self._config.min_score

    # Reporting the result

    def _match(self, hypothesis: _Hypothesis) -> Match:
        word, scores = self._word, hypothesis.classifier_scores
        known_class = self._class_of(hypothesis.track)
        # A conference table is still a table, so such a word becomes only a second name.
        becomes_class = known_class is None or (
            not word.endswith(known_class)
            and scores[word] > _MIN_RATIO_TO_REPLACE_CLASS * scores[known_class]
        )
        return Match(
            hypothesis.track,
            known_class,
            round(self._agreement(scores), 3),
            becomes_class,
            extra_sightings=tuple(hypothesis.extra_sightings),
        )

    def _best_glimpse(self) -> Glimpse | None:
        """Return the best glimpse, if enough keyframes show the object with too little depth."""
        best: dict[int, Detection] = {}
        for keyframe_id, detection in sorted(self._glimpses, key=lambda glimpse: -glimpse[1].score):
            best.setdefault(keyframe_id, detection)
        glimpses = list(best.items())[: self._config.min_views]
        if len(glimpses) < self._config.min_views:
            return None
        for keyframe_id, detection in glimpses:
            crop = self._keyframes.crop(keyframe_id, detection.bbox)
            if not self._is_convincing(self._classifier([crop], [self._word])[0], detection.score):
                return None
        keyframe_id, detection = glimpses[0]
        view = self._keyframes.view(keyframe_id)
        column, row = np.reshape(detection.bbox, (2, 2)).mean(axis=0)
        ray = view.pose.rotation @ view.intrinsics.unproject(column, row, np.ones(()))
        direction = vector3(ray / np.linalg.norm(ray))
        return Glimpse(view_name(keyframe_id), vector3(view.pose.position), direction)


def _remove_matching_detections(
    track: Track, detections_by_keyframe: dict[int, list[Detection]]
) -> bool:
    """Remove the detections that match the track's sightings, and return whether there were any."""
    has_matched = False
    for sighting in track.sightings:
        detections = detections_by_keyframe.get(sighting.keyframe_id, [])
        for detection in list(detections):
            if _iou(detection.bbox, sighting.bbox) > SAME_BOX_IOU:
                detections.remove(detection)
                has_matched = True
    return has_matched


def _iou(bbox: Bbox, other: Bbox) -> float:
    return float(bbox_iou(np.array([bbox]), np.array([other])).item())
