"""Evidence on demand: finding a word in the stored keyframes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import vector3
from s_agent_ros.geometry.bbox import Bbox, bbox_iou
from s_agent_ros.memory.change.place_check import place_states, sample_points
from s_agent_ros.memory.change.presence import WITNESSES
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling import judge
from s_agent_ros.memory.labelling.other_views import other_views
from s_agent_ros.memory.scene.snapshot import SearchRecord, UnplacedSighting, view_name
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
from s_agent_ros.memory.tracking.fusion import continue_tracks
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.masks.from_color import outlines_by_color
from s_agent_ros.perception.masks.from_depth import masked_sightings
from s_agent_ros.perception.observation import Classifier, Detection, LabelScores
from s_agent_ros.perception.planes.surfaces import Surfaces
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_MAX_HITS, _MIN_HIT_SCORE = 60, 0.05
_MAX_REFUSALS = 4
"""Suspects are tried from the likeliest down, until this many in a row are something else."""
_FAINT = 0.4
"""One refusal ends it, among those that score under this share of a thing already found."""
_MIN_AGREEMENT = 0.6
_RENAMING_ODDS, _CORRECTING_ODDS = 3, 5
"""By how much a word must beat a confirmed class to become a second name, and to replace it."""
_MAX_OTHER_VIEWS = 6


@dataclass(eq=False)
class _Suspect:
    track: Track
    detector_score: float
    extra_sightings: list[TrackedSighting] = field(default_factory=list)
    """From views that the stream's detector passed over."""
    is_occluded: bool = False
    opinion: LabelScores = field(default_factory=dict)


class WordSearch:
    """One search. It judges a word by the same two models and threshold as the stream does."""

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
        """Detections that depth shows too little of."""

    def run(self, must_stop: Callable[[], bool]) -> SearchResult:
        """Search without changing the map. Raise TimeoutError once `must_stop` is true."""
        if not self._hits.searched_count:
            raise ModelError("No keyframe holds features of the configured detector.")
        accepted: list[_Suspect] = []
        occluded: list[Track] = []
        refusals = 0
        for suspect in sorted(self._suspects(), key=lambda it: -it.detector_score):
            if must_stop():
                raise TimeoutError
            if any(association.share_a_surface(suspect.track, it.track) for it in accepted):
                continue
            if self._holds(suspect):
                accepted.append(suspect)
                refusals = 0
                continue
            if suspect.is_occluded:
                occluded.append(suspect.track)
            is_faint = accepted and suspect.detector_score < _FAINT * accepted[0].detector_score
            if (refusals := refusals + 1) == _MAX_REFUSALS or is_faint:
                break
        lead = None if accepted else self._lead()
        matches = [
            *map(self._match, accepted),
            *(Match(track, self._class_of(track), 0.5, is_occluded=True) for track in occluded),
        ]
        record = SearchRecord(self._keyframes.latest_id, self._hits.searched_count, lead)
        return SearchResult(
            self._word, tuple(matches), record, self._map.properties.correction_count
        )

    def _suspects(self) -> Iterator[_Suspect]:
        """The known tracks that the word's detections fall on, and new ones made of the rest."""
        hits = self._hits.best(_MAX_HITS, _MIN_HIT_SCORE)
        known = []
        for track in self._map.tracks.values():
            if sum(self._claim(sighting, hits) for sighting in track.sightings):
                known.append(track)
        # Someone has said what an edited object is, and a missing one is nothing any more.
        known = [it for it in known if not (it.edits.is_any or it.history.is_missing)]
        for track in [*known, *filter(self._is_still_there, self._new_tracks(hits))]:
            yield _Suspect(track, self._detector_score(track.best_sightings()))

    def _is_still_there(self, track: Track) -> bool:
        later = [it for it in self._keyframes.views if it > max(track.keyframe_ids)]
        sights = [sight for _, sight in place_states(later, sample_points(track), self._keyframes)]
        return sights.count("empty") < max(WITNESSES, sights.count("seen"))

    @staticmethod
    def _claim(sighting: TrackedSighting, hits: dict[int, list[Detection]]) -> bool:
        """Take out of `hits` those that are this sighting under another name."""
        detections = hits.get(sighting.keyframe_id, [])
        same = [it for it in detections if _iou(it.bbox, sighting.bbox) > SAME_BOX_IOU]
        for detection in same:
            detections.remove(detection)
        return bool(same)

    def _new_tracks(self, hits: dict[int, list[Detection]]) -> list[Track]:
        """Kept apart from the map's own, so that a question never reshapes a known object."""
        tracks: list[Track] = []
        for keyframe_id, detections in hits.items():
            sightings = self._lift(keyframe_id, detections)
            lifted = {sighting.bbox for sighting in sightings}
            self._glimpses += [(keyframe_id, it) for it in detections if it.bbox not in lifted]
            newcomers = [self._start(sighting) for sighting in sightings]
            continued = continue_tracks(newcomers, tracks, keyframe_id, self._keyframes)
            tracks += [track for track in continued if track in newcomers]
        return tracks

    def _lift(self, keyframe_id: int, detections: Sequence[Detection]) -> list[TrackedSighting]:
        if not detections:
            return []
        view = self._keyframes.view(keyframe_id)
        surfaces = Surfaces.of_view(self._keyframes.depth(keyframe_id))
        outlines = None
        if view.depth_source != "sensor":
            color, bboxes = self._keyframes.color(keyframe_id), [it.bbox for it in detections]
            outlines = outlines_by_color(color, bboxes, surfaces.depth_m.shape)
        sightings = masked_sightings(
            detections, surfaces, view.intrinsics, view.floor_z_m, self._vocabulary, outlines
        )
        return [
            TrackedSighting.of(it, keyframe_id, UNSAVED_SIGHTING_NUMBER, view) for it in sightings
        ]

    def _start(self, sighting: TrackedSighting) -> Track:
        return Track.start(UNSAVED_TRACK_ID, sighting, self._keyframes.depth(sighting.keyframe_id))

    def _holds(self, suspect: _Suspect) -> bool:
        """Whether enough views show it, and the classifier takes it for the word in them."""
        track, wanted = suspect.track, self._config.min_views
        former = self._class_of(track)
        if former and not self._may_rename(former):
            return False
        # A known object is judged on its best views, not on those that flatter the word.
        views = track.best_sightings()
        views = (views if former else sorted(views, key=self._worth, reverse=True))[:wanted]
        # Most suspects fail on their best view, which saves the rest.
        opinions = self._classify(views[:1], track)
        if self._agreement(opinions[0]) < 1 - _MIN_AGREEMENT:
            return False
        if len(views) < wanted:
            views += self._look_elsewhere(suspect, wanted - len(views))
        if len(views) < wanted:
            suspect.is_occluded &= self._is_convincing(opinions[0], suspect.detector_score)
            return False
        opinions += self._classify(views[1:], track)
        suspect.opinion = {
            label: sum(opinion.get(label, 0) for opinion in opinions) / wanted
            for label in set().union(*opinions)
        }
        suspect.opinion[self._word] *= judge.plausibility(
            track, self._vocabulary.object_class(self._word)
        )
        # 'Broken chair' beats 'chair' now and then by chance.
        if (
            former
            and suspect.opinion[self._word] < _RENAMING_ODDS * suspect.opinion[former]
            and former in self._vocabulary.things
        ):
            return False
        agreeing = sum(self._agreement(opinion) > 0.5 for opinion in opinions)
        detector_score = self._detector_score(track.best_sightings() + suspect.extra_sightings)
        return agreeing > wanted / 2 and self._is_convincing(suspect.opinion, detector_score)

    def _may_rename(self, class_name: str) -> bool:
        """The stream has already heard the vocabulary's words, and a sofa is no sofa cushion."""
        modifiers = map(self._vocabulary.canonical, self._word.split()[:-1])
        return self._word not in self._vocabulary.things and class_name not in modifiers

    def _look_elsewhere(self, suspect: _Suspect, count: int) -> list[TrackedSighting]:
        views = other_views(suspect.track, self._keyframes)
        for keyframe_id, bbox in views.clear[:_MAX_OTHER_VIEWS]:
            score = max(self._hits.score_at(keyframe_id, bbox), _MIN_HIT_SCORE / 2)
            suspect.extra_sightings += self._lift(
                keyframe_id, [Detection(bbox, {self._word: score})]
            )
            if len(suspect.extra_sightings) == count:
                return suspect.extra_sightings
        suspect.is_occluded = views.blocked_count > 0
        return suspect.extra_sightings

    def _lead(self) -> UnplacedSighting | None:
        """A keyframe that shows the thing, if several do though it could not be placed."""
        best: dict[int, Detection] = {}
        for keyframe_id, detection in sorted(self._glimpses, key=lambda it: -it[1].score):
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
        return UnplacedSighting(view_name(keyframe_id), vector3(view.pose.position), direction)

    def _classify(self, sightings: Sequence[TrackedSighting], track: Track) -> list[LabelScores]:
        crops = [self._keyframes.crop(it.keyframe_id, it.bbox) for it in sightings]
        return self._classifier(crops, [self._word, *filter(None, [self._class_of(track)])])

    def _class_of(self, track: Track) -> str | None:
        return confirmed_class_of(track, self._map)

    def _worth(self, sighting: TrackedSighting) -> float:
        return sighting.quality * self._hits.score_at(sighting.keyframe_id, sighting.bbox)

    def _detector_score(self, sightings: Sequence[TrackedSighting]) -> float:
        scores = [self._hits.score_at(it.keyframe_id, it.bbox) for it in sightings]
        return judge.mean_of_best(scores, self._config)

    def _agreement(self, opinion: LabelScores) -> float:
        """The word's share against its strongest rival in the vocabulary."""
        rivals = self._vocabulary.phrases().keys() - {self._word}
        strongest = max((opinion[label] for label in rivals & opinion.keys()), default=0)
        return opinion[self._word] / max(opinion[self._word] + strongest, 1e-12)

    def _is_convincing(self, opinion: LabelScores, detector_score: float) -> bool:
        joint_score = np.sqrt(opinion[self._word] * detector_score)
        return self._agreement(opinion) >= _MIN_AGREEMENT and joint_score >= self._config.min_score

    def _match(self, suspect: _Suspect) -> Match:
        word, opinion, former = self._word, suspect.opinion, self._class_of(suspect.track)
        # A conference table is still a table, so there the word is only a second name.
        becomes_class = former is None or (
            not word.endswith(former) and opinion[word] > _CORRECTING_ODDS * opinion[former]
        )
        return Match(
            suspect.track,
            former,
            round(self._agreement(opinion), 3),
            becomes_class,
            extra_sightings=tuple(suspect.extra_sightings),
        )


def _iou(bbox: Bbox, other: Bbox) -> float:
    return float(bbox_iou(np.array([bbox]), np.array([other])).item())
