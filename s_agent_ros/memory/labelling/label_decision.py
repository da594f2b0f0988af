"""Deciding a track's label from the detector's votes, the classifier's scores and its size."""

import numpy as np

from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.tracking.track import LabelDecision, Track
from s_agent_ros.perception.observation import LabelScores, best_label
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary

# Every label gets this vote, so that a clear classifier score can overrule the detector.
_BASE_VOTE = 0.02
# The detector often mistakes a laptop for a monitor, so a vote for a part supports the whole.
_PART_VOTE_WEIGHT = 0.5
# The detector often finds an object but mislabels it, so any label gets this share of its score.
_MISLABELLED_SCORE_SHARE = 0.3

MIN_AGREEMENT = 0.45
_MIN_RIVAL_AGREEMENT = 0.25
_MIN_SHARE_OF_TOP_CLASSIFIER_SCORE = 0.4

# A small or dark object scores low on every label. So at these agreements, `min_score` is lowered
# by these factors.
_CLEAR_AGREEMENTS = (0.65, 0.9, 1.0)
MIN_SCORE_FACTORS = (0.6, 0.6, 0.3)

# A label keeps 1/e of its score where the log of the ratio to its class's usual size is this large.
_LOG_SIZE_TOLERANCE = 0.35
# A table or seat that is thinner than this is really a piece of wall.
_MIN_FURNITURE_DEPTH_M = 0.04


def decide_label(track: Track, vocabulary: Vocabulary, config: MemoryConfig) -> LabelDecision:
    """Return the track's likeliest label. A user's edit or a word search overrides the models."""
    if track.edits.class_name:
        return LabelDecision(track.edits.class_name, 1, is_accepted=True)
    query_label = track.query_labels.label
    if query_label:
        return LabelDecision(query_label, track.query_labels.names[query_label], is_accepted=True)

    # Weight the classifier's scores by how well the track's size fits each class.
    votes = track.detector_votes()
    classifier_scores = _mean_classifier_scores(track)
    sized_scores = {
        label: score * size_plausibility(track, vocabulary.object_class(label))
        for label, score in classifier_scores.items()
    }
    if track.depth_source != "sensor":
        # A chair's crop shows the table beside it, and estimated depth cannot rule a table out.
        sized_scores = {
            label: score
            for label, score in sized_scores.items()
            if label == best_label(votes) or not vocabulary.object_class(label).flat_top
        }

    # Combine them with the detector's votes, and take the best label.
    joint_scores = {
        label: score * (_detector_support(label, votes, vocabulary) + _BASE_VOTE)
        for label, score in sized_scores.items()
    }
    total = sum(joint_scores.values())
    if not total:
        return LabelDecision(best_label(votes), max(votes.values()))
    label, *others = sorted(joint_scores, key=lambda label: -joint_scores[label])
    agreement = joint_scores[label] / total
    rivals = [other for other in others if joint_scores[other] >= _MIN_RIVAL_AGREEMENT * total]

    # Accept the label if it wins clearly and both models score it highly enough.
    detector_scores = [
        max(sighting.scores.get(label, 0), _MISLABELLED_SCORE_SHARE * sighting.score)
        for sighting in track.sightings
    ]
    min_score = config.min_score
    is_clear = label == best_label(classifier_scores) and agreement >= _CLEAR_AGREEMENTS[0]
    if is_clear and has_spare_views(track, config):
        min_score *= np.interp(agreement, _CLEAR_AGREEMENTS, MIN_SCORE_FACTORS)
    top_classifier_score = max(classifier_scores.values())
    is_accepted = (
        agreement >= MIN_AGREEMENT
        and sized_scores[label] >= _MIN_SHARE_OF_TOP_CLASSIFIER_SCORE * top_classifier_score
        and np.sqrt(sized_scores[label] * mean_of_best(detector_scores, config)) >= min_score
    )
    return LabelDecision(label, agreement, is_accepted, rival=rivals[0] if rivals else None)


def has_spare_views(track: Track, config: MemoryConfig) -> bool:
    """Return whether more keyframes show the track than are needed to confirm it."""
    return len(track.keyframe_ids) > config.min_views


def mean_of_best(scores: list[float], config: MemoryConfig) -> float:
    """Return the mean of the best `min_views` scores, padded with zeros if there are fewer."""
    return sum(sorted(scores)[-config.min_views :]) / config.min_views


def size_plausibility(track: Track, object_class: ObjectClass) -> float:
    """Return 1 if the track has a usual size for the class, falling toward 0 otherwise.

    Size tells a monitor from a television, which a crop cannot.
    """
    extent = track.surface.box.extent
    is_furniture = object_class.flat_top or object_class.front == "seat"
    if is_furniture and extent[1] < _MIN_FURNITURE_DEPTH_M:
        return 0
    if object_class.size_m is None:
        return 1
    longest_m = max(float(extent.max()), 1e-3)
    max_height_m = object_class.max_height_m
    too_large = np.log(longest_m / object_class.size_m[1])
    too_small = 0 if track.is_always_cut_off else np.log(object_class.size_m[0] / longest_m)
    too_tall = np.log(max(extent[2], 1e-3) / max_height_m) if max_height_m else 0
    return float(np.exp(-((max(too_large, too_small, too_tall, 0) / _LOG_SIZE_TOLERANCE) ** 2)))


def _detector_support(label: str, votes: LabelScores, vocabulary: Vocabulary) -> float:
    """Return the detector's vote for the label, plus some of its vote for a part of that class."""
    parts = vocabulary.object_class(label).parts
    part_votes = [votes.get(part, 0) for part in parts if part != label]
    return votes.get(label, 0) + _PART_VOTE_WEIGHT * max(part_votes, default=0)


def _mean_classifier_scores(track: Track) -> LabelScores:
    """Return the mean scores of the checked sightings, weighted by their quality."""
    checked = [sighting for sighting in track.sightings if sighting.classifier_scores is not None]
    total_quality = sum(sighting.quality for sighting in checked)
    mean: LabelScores = {}
    for sighting in checked:
        for label, score in (sighting.classifier_scores or {}).items():
            mean[label] = mean.get(label, 0) + score * sighting.quality / total_quality
    return mean
