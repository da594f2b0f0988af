"""What a track is: the detector's votes, checked by a second opinion and by its measured size."""

import numpy as np

from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.tracking.track import Track, Verdict
from s_agent_ros.perception.observation import LabelScores, best_label
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary

_UNVOTED_SHARE = 0.02
"""What a label gets for no vote of the detector, so that a clear second opinion can overrule it."""
_MIN_SHARE_OF_FAVOURITE = 0.4
MIN_AGREEMENT = 0.45
_MISNAMED_SHARE, _PART_SHARE = 0.3, 0.5
_CLEAR_AGREEMENTS, SHARES_OF_SCORE = (0.65, 0.9, 1.0), (0.6, 0.6, 0.3)
"""A small or dark thing scores low on every label, so one that nothing rivals needs less."""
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
        label: score * plausibility(track, vocabulary.object_class(label))
        for label, score in opinion.items()
    }
    if track.depth_source != "sensor":
        # A chair's crop shows the table that it stands at, and rough depth does not belie that.
        belief = {
            label: score
            for label, score in belief.items()
            if label == best_label(votes) or not vocabulary.object_class(label).flat_top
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
    if is_favourite and is_persistent(track, config):
        least_score *= np.interp(agreement, _CLEAR_AGREEMENTS, SHARES_OF_SCORE)
    return Verdict(
        label,
        agreement,
        holds=agreement >= MIN_AGREEMENT
        and belief[label] >= _MIN_SHARE_OF_FAVOURITE * max(opinion.values())
        and np.sqrt(belief[label] * mean_of_best(scores, config)) >= least_score,
        rival=next((other for other in others if joint[other] >= _RIVAL_AGREEMENT * total), None),
    )


def is_persistent(track: Track, config: MemoryConfig) -> bool:
    return len(track.keyframe_ids) > config.min_views


def _support(label: str, votes: LabelScores, vocabulary: Vocabulary) -> float:
    """The detector takes a laptop for its monitor, and a wardrobe for its door."""
    for_parts = (
        votes.get(part, 0) for part in vocabulary.object_class(label).parts if part != label
    )
    return votes.get(label, 0) + _PART_SHARE * max(for_parts, default=0)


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
