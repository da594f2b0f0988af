"""Choosing which of a track's sightings the classifier should check."""

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.label_decision import (
    MIN_AGREEMENT,
    MIN_SCORE_FACTORS,
    decide_label,
    has_spare_views,
    mean_of_best,
)
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.observation import LabelScores, best_label
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_VIEWS_PER_CHECK = 3
_MAX_CHECKED_VIEWS = 9
_VIEWS_PER_CHECKED_VIEW = 2
_MIN_SURE_CLASSIFIER_SCORE = 0.2
# A view with this many times the quality of every checked view always brings another check.
_MUCH_BETTER_QUALITY_RATIO = 1.6
# Two viewing directions count as the same side below one angle, and as another above the other.
_SAME_SIDE_RAD = 0.5
_OTHER_SIDE_RAD = 1.2
_SMALL_OBJECT_M = 0.5


def views_to_check(
    track: Track, keyframes: Keyframes, vocabulary: Vocabulary, config: MemoryConfig
) -> list[TrackedSighting]:
    """Return the sightings to classify next. Most tracks need one label check, or none."""
    sightings = track.best_sightings()
    if len(sightings) < config.min_views:
        return []
    min_score = config.min_score
    if track.surface.size_m < _SMALL_OBJECT_M and has_spare_views(track, config):
        min_score *= MIN_SCORE_FACTORS[0]
    if mean_of_best([sighting.score for sighting in sightings], config) < min_score:
        return []

    checked = [sighting for sighting in track.sightings if sighting.classifier_scores is not None]
    checked_quality = max((sighting.quality for sighting in checked), default=0)
    if checked and sightings[0].quality < _MUCH_BETTER_QUALITY_RATIO * checked_quality:
        # An object that is hard to recognise from one side, as a cabinet is, gets another check.
        decision = track.label_decision or decide_label(track, vocabulary, config)
        is_promising = decision.agreement >= MIN_AGREEMENT and track.surface.size_m < 1
        budget = len(sightings) if is_promising else len(sightings) // _VIEWS_PER_CHECKED_VIEW
        is_over_budget = len(checked) + _VIEWS_PER_CHECK > min(_MAX_CHECKED_VIEWS, budget)
        if is_over_budget or decision.is_accepted:
            return []

    unchecked = [sighting for sighting in sightings if sighting.classifier_scores is None]
    chosen: list[TrackedSighting] = []
    while unchecked and len(chosen) < _VIEWS_PER_CHECK:
        chosen.append(_most_informative(unchecked, checked + chosen, track, keyframes))
        unchecked.remove(chosen[-1])
    return chosen


def are_unanimous(track: Track, scores_by_crop: list[LabelScores]) -> bool:
    """Return whether, in a track's first check, every crop clearly has the detector's label."""
    label = best_label(track.detector_votes())
    return not track.has_classifier_scores and all(
        best_label(scores) == label and scores[label] >= _MIN_SURE_CLASSIFIER_SCORE
        for scores in scores_by_crop
    )


def _most_informative(
    unchecked: list[TrackedSighting],
    checked: list[TrackedSighting],
    track: Track,
    keyframes: Keyframes,
) -> TrackedSighting:
    """Return a sighting of high quality, preferably from a side that has not been checked."""

    def directions(sightings: list[TrackedSighting]) -> Floats:
        cameras = [keyframes.view(sighting.keyframe_id).pose.position for sighting in sightings]
        rays = track.center - np.reshape(cameras, (-1, 3))
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    nearest_cosines = (directions(unchecked) @ directions(checked).T).max(axis=1, initial=-1)
    angles_rad = np.arccos(nearest_cosines.clip(-1, 1)).clip(_SAME_SIDE_RAD, _OTHER_SIDE_RAD)
    return unchecked[int(np.argmax(angles_rad * [sighting.quality for sighting in unchecked]))]
