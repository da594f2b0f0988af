"""A place's tracks with the inventory's truth about each, and scoring a judge on them."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
from scipy.optimize import linear_sum_assignment

from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.inventory.labels import Label
from s_agent_ros.evaluation.inventory.matching import MatchScore, match, named_objects
from s_agent_ros.evaluation.inventory.places import Place
from s_agent_ros.memory.labelling.inspection import inspect
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.labelling.weights import JudgeWeights
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.storage.reader import MapReader
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.settings import Settings

# A label goes to the track whose best few sightings score it highest.
_SIGHTINGS_SUMMED = 5


class LabelledPlace:
    """Holds a map in memory, where it can be judged again without changing its file."""

    def __init__(self, place: Place, settings: Settings) -> None:
        self.name = place.name
        self._place = place
        self._settings = settings
        self._labels = place.inventory.labels
        vocabulary = settings.vocabulary()
        self._classes = [label.classes(vocabulary) for label in self._labels]
        with closing(MapReader(place.map_path)) as reader:
            self.map = SceneMap(reader)
            self.tracks = [
                track
                for track in self.map.tracks.values()
                if not (track.is_edited or track.query_labels.label or track.history.is_missing)
            ]
            if not any(track.history.inspection for track in self.tracks):
                raise InputError(
                    f"{place.map_path} holds no evidence to fit to. Replay its recording afresh."
                )
            # Mapping inspects only likely tracks. The others would seem never to have been missed.
            for track in self.tracks:
                track.history.inspection = track.history.inspection or inspect(
                    track, self.map.keyframes, settings.memory.max_sightings
                )

    def right_classes(self) -> dict[Track, set[str]]:
        """Give each label to the track that shows it best. Any other track is no object at all.

        A segment stands where no object is listed, so it may also take the label of a candidate.
        """
        detected = [track for track in self.tracks if not track.history.is_segment]
        supports = [[_support(track, classes) for track in detected] for classes in self._classes]
        rows = {detected[column]: row for row, column in self._assign(detected, np.array(supports))}

        listed = {row for track, row in rows.items() if self.map.objects[track.object_id].confirmed}
        segments = [track for track in self.tracks if track.history.is_segment]
        supports = [
            [(row not in listed) * _classifier_support(track, classes) for track in segments]
            for row, classes in enumerate(self._classes)
        ]
        rows |= {
            segments[column]: row for row, column in self._assign(segments, np.array(supports))
        }
        return {track: self._classes[row] for track, row in rows.items()}

    def right_tracks(
        self, tracks: Sequence[Track], classes: Sequence[str], probabilities: Sequence[float]
    ) -> set[Track]:
        """Return the tracks that would be matched if listed under these classes, best first."""
        is_accepted = [[name in accepted for name in classes] for accepted in self._classes]
        gains = np.reshape(is_accepted, (len(self._labels), len(tracks))) * probabilities
        return {tracks[column] for _, column in self._assign(tracks, gains)}

    def score(self, weights: JudgeWeights) -> MatchScore:
        """Judge the stored tracks again with these weights, and score what would be listed."""
        vocabulary = self._settings.vocabulary()
        with closing(MapReader(self._place.map_path)) as reader:
            scene_map = SceneMap(reader)
            updater = ObjectUpdater(scene_map, vocabulary, self._settings.memory, weights)
            with scene_map.transaction():
                updater.update(list(scene_map.tracks.values()))
            objects = named_objects(scene_map.snapshot().objects)
        return MatchScore.of(self._labels, objects, match(self._labels, objects, vocabulary))

    def _assign(self, tracks: Sequence[Track], gains: np.ndarray) -> list[tuple[int, int]]:
        """Pair labels with the tracks within their reach, one to one, for the most gain."""
        gains = gains.reshape(len(self._labels), len(tracks)) * np.reshape(
            [[self._nearness(label, track) for track in tracks] for label in self._labels],
            (len(self._labels), len(tracks)),
        )
        rows, columns = linear_sum_assignment(gains, maximize=True)
        return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if gains[pair]]

    def _nearness(self, label: Label, track: Track) -> float:
        """Return 1 at the label's centre, a half at the limit of its reach, and 0 beyond."""
        share = label.distance_m(self.map.objects[track.object_id]) / label.reach_m
        return 1 - share / 2 if share <= 1 else 0


def _support(track: Track, classes: set[str]) -> float:
    scores = [[sighting.scores.get(name, 0) for sighting in track.sightings] for name in classes]
    return float(np.sort(scores)[:, -_SIGHTINGS_SUMMED:].sum(axis=1).max())


def _classifier_support(track: Track, classes: set[str]) -> float:
    crops = [sighting.classifier_scores or {} for sighting in track.sightings]
    return max(scores.get(name, 0) for scores in crops for name in classes)
