"""What a track is: the detector's votes, checked by a second opinion and by its measured size."""

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track, TrackedSighting, Verdict
from s_agent_ros.perception.observation import LabelScores, best_label
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary

_VIEWS_A_CHECK = 3
_MAX_CHECKED_VIEWS = 9
_VIEWS_PER_CHECKED_VIEW = 2
_SURE_OPINION = 0.2
_MUCH_BETTER = 1.6
_SAME_SIDE_RAD, _OTHER_SIDE_RAD = 0.5, 1.2
_UNVOTED_SHARE = 0.02
"""What a label gets for no vote of the detector, so that a clear second opinion can overrule it."""
_MIN_SHARE_OF_FAVOURITE = 0.4
_MIN_AGREEMENT = 0.45
_MISNAMED_SHARE, _PART_SHARE = 0.3, 0.5
_CLEAR_AGREEMENTS, _SHARES_OF_SCORE = (0.65, 0.9, 1.0), (0.6, 0.6, 0.3)
"""A small or dark thing scores low on every label, so one that nothing rivals needs less."""
_SMALL_M = 0.5
_RIVAL_AGREEMENT = 0.25
_SIZE_TOLERANCE = 0.35
"""The natural log of the factor beyond its usual size at which a label keeps 1/e of its score."""
_MIN_FURNITURE_DEPTH_M = 0.04
"""A table or seat flatter than this is a piece of wall."""


def judge(track: Track, vocabulary: Vocabulary, config: MemoryConfig) -> Verdict:
    if given := track.edits.class_name:
        return Verdict(given, 1, holds=True)
    if taught := track.query_labels.label:
        return Verdict(taught, track.query_labels.names[taught], holds=True)
    votes = track.detector_votes()
    opinion = _mean_opinion(track)
    belief = {
        label: score * plausibility(track, vocabulary.thing(label))
        for label, score in opinion.items()
    }
    if track.depth_source != "sensor":
        # A chair's crop shows the table that it stands at, and rough depth does not belie that.
        belief = {
            label: score
            for label, score in belief.items()
            if label == best_label(votes) or not vocabulary.thing(label).flat_top
        }
    joint = {
        label: score * (_support(label, votes, vocabulary) + _UNVOTED_SHARE)
        for label, score in belief.items()
    }
    if not (total := sum(joint.values())):
        return Verdict(best_label(votes), max(votes.values()))
    label, *others = sorted(joint, key=lambda label: -joint[label])
    agreement = joint[label] / total
    # The detector often finds a thing well and names it badly.
    scores = [max(it.scores.get(label, 0), _MISNAMED_SHARE * it.score) for it in track.sightings]
    least_score = config.min_score
    is_favourite = label == best_label(opinion) and agreement >= _CLEAR_AGREEMENTS[0]
    if is_favourite and _is_persistent(track, config):
        least_score *= np.interp(agreement, _CLEAR_AGREEMENTS, _SHARES_OF_SCORE)
    return Verdict(
        label,
        agreement,
        holds=agreement >= _MIN_AGREEMENT
        and belief[label] >= _MIN_SHARE_OF_FAVOURITE * max(opinion.values())
        and np.sqrt(belief[label] * mean_of_best(scores, config)) >= least_score,
        rival=next((other for other in others if joint[other] >= _RIVAL_AGREEMENT * total), None),
    )


def _is_persistent(track: Track, config: MemoryConfig) -> bool:
    return len(track.keyframe_ids) > config.min_views


def _support(label: str, votes: LabelScores, vocabulary: Vocabulary) -> float:
    """The detector takes a laptop for its monitor, and a wardrobe for its door."""
    for_parts = (votes.get(part, 0) for part in vocabulary.thing(label).parts if part != label)
    return votes.get(label, 0) + _PART_SHARE * max(for_parts, default=0)


def views_to_check(
    track: Track, keyframes: Keyframes, vocabulary: Vocabulary, config: MemoryConfig
) -> list[TrackedSighting]:
    """The sightings to get a second opinion on next. Most tracks need one check, or none."""
    views = track.best_sightings()
    if len(views) < config.min_views:
        return []
    is_small = track.surface.size_m < _SMALL_M and _is_persistent(track, config)
    least_score = config.min_score * (_SHARES_OF_SCORE[0] if is_small else 1)
    if mean_of_best([it.score for it in views], config) < least_score:
        return []
    checked = [it for it in track.sightings if it.classifier_scores is not None]
    if checked and views[0].quality < _MUCH_BETTER * max(it.quality for it in checked):
        # A thing that says little from one side, such as a cabinet's flank, gets another chance.
        verdict = track.verdict or judge(track, vocabulary, config)
        is_close = verdict.agreement >= _MIN_AGREEMENT and track.surface.size_m < 1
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


def mean_of_best(scores: list[float], config: MemoryConfig) -> float:
    return sum(sorted(scores)[-config.min_views :]) / config.min_views


def _mean_opinion(track: Track) -> LabelScores:
    checked = [it for it in track.sightings if it.classifier_scores is not None]
    total_quality = sum(it.quality for it in checked)
    mean: LabelScores = {}
    for sighting in checked:
        for label, score in (sighting.classifier_scores or {}).items():
            mean[label] = mean.get(label, 0) + score * sighting.quality / total_quality
    return mean


def plausibility(track: Track, thing: ObjectClass) -> float:
    """1 within the usual size of `thing`. A picture cannot tell a monitor from a television."""
    extent = track.surface.box.extent
    if (thing.flat_top or thing.front == "seat") and extent[1] < _MIN_FURNITURE_DEPTH_M:
        return 0
    if thing.size_m is None:
        return 1
    longest_m = max(float(extent.max()), 1e-3)
    too_large = np.log(longest_m / thing.size_m[1])
    too_small = 0 if track.is_always_cut_off else np.log(thing.size_m[0] / longest_m)
    too_tall = np.log(max(extent[2], 1e-3) / thing.max_height_m) if thing.max_height_m else 0
    return float(np.exp(-((max(too_large, too_small, too_tall, 0) / _SIZE_TOLERANCE) ** 2)))
