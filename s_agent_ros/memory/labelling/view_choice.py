"""Choosing which of a track's sightings the classifier should check."""

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.judge import (
    MIN_AGREEMENT,
    SHARES_OF_SCORE,
    is_persistent,
    judge,
    mean_of_best,
)
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.observation import LabelScores, best_label
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_VIEWS_A_CHECK = 3
_MAX_CHECKED_VIEWS = 9
_VIEWS_PER_CHECKED_VIEW = 2
_SURE_OPINION = 0.2
_MUCH_BETTER = 1.6
_SAME_SIDE_RAD, _OTHER_SIDE_RAD = 0.5, 1.2
_SMALL_M = 0.5


def views_to_check(
    track: Track, keyframes: Keyframes, vocabulary: Vocabulary, config: MemoryConfig
) -> list[TrackedSighting]:
    """The sightings to get a second opinion on next. Most tracks need one check, or none."""
    views = track.best_sightings()
    if len(views) < config.min_views:
        return []
    is_small = track.surface.size_m < _SMALL_M and is_persistent(track, config)
    least_score = config.min_score * (SHARES_OF_SCORE[0] if is_small else 1)
    if mean_of_best([it.score for it in views], config) < least_score:
        return []
    checked = [it for it in track.sightings if it.classifier_scores is not None]
    if checked and views[0].quality < _MUCH_BETTER * max(it.quality for it in checked):
        # A thing that says little from one side, such as a cabinet's flank, gets another chance.
        verdict = track.verdict or judge(track, vocabulary, config)
        is_close = verdict.agreement >= MIN_AGREEMENT and track.surface.size_m < 1
        allowance = min(
            _MAX_CHECKED_VIEWS, len(views) // (1 if is_close else _VIEWS_PER_CHECKED_VIEW)
        )
        if len(checked) + _VIEWS_A_CHECK > allowance or verdict.holds:
            return []
    unchecked = [it for it in views if it.classifier_scores is None]
    chosen: list[TrackedSighting] = []
    while unchecked and len(chosen) < _VIEWS_A_CHECK:
        chosen.append(_most_telling(unchecked, checked + chosen, track, keyframes))
        unchecked.remove(chosen[-1])
    return chosen


def are_unanimous(track: Track, opinions: list[LabelScores]) -> bool:
    """Whether each view is sure of the detector's own label, so that one more would only agree."""
    label = best_label(track.detector_votes())
    return not track.has_classifier_scores and all(
        best_label(it) == label and it[label] >= _SURE_OPINION for it in opinions
    )


def _most_telling(
    candidates: list[TrackedSighting],
    checked: list[TrackedSighting],
    track: Track,
    keyframes: Keyframes,
) -> TrackedSighting:
    """A good view, and from a side that has not been checked."""

    def bearings(sightings: list[TrackedSighting]) -> Floats:
        cameras = np.reshape(
            [keyframes.view(it.keyframe_id).pose.position for it in sightings], (-1, 3)
        )
        rays = track.center - cameras
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    nearest_cosines = (bearings(candidates) @ bearings(checked).T).max(axis=1, initial=-1)
    novelty = np.arccos(nearest_cosines.clip(-1, 1)).clip(_SAME_SIDE_RAD, _OTHER_SIDE_RAD)
    return candidates[int(np.argmax(novelty * [it.quality for it in candidates]))]
