"""Fitting the judge by maximum likelihood, with a Gaussian prior on each weight."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from s_agent_ros.evaluation.fitting.labelled_place import LabelledPlace
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.evidence import Evidence
from s_agent_ros.memory.labelling.judge import (
    FEATURES,
    MIN_CLASSIFIER_MARGIN,
    Judge,
    log_odds_of,
    mean_log_odds,
)
from s_agent_ros.memory.labelling.overlap import PAIR_FEATURES, pair_features
from s_agent_ros.memory.labelling.verdicts import Verdicts
from s_agent_ros.memory.labelling.weights import (
    CalibrationWeights,
    JudgeWeights,
    LabelWeights,
    PairWeights,
)
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# A few places hold hardly any pictured things, undetected things or parts. So these weights start
# from what common sense expects, and the others from 0.
_LABEL_PRIOR = {
    "only_pictured": -7,
    "impossible_size": -6,
    "too_large": -2,
    "too_small": -1,
    "decisive_margin": 1,
}
_CALIBRATION_PRIOR = (0, 1, 0)
_SAME_LABEL_PRIOR = {"bias": -2, "inside": 3, "encloses": 1, "seen_apart": -3, "nearness": 2}
_OTHER_LABEL_PRIOR = {
    "bias": -5,
    "coincides": 5,
    "seen_apart": -2,
    "classified_as_other": 5,
    "part": 6,
}
# Each prior's standard deviation.
_LABEL_SPREAD = 0.7
_BIAS_SPREAD = 10.0
_PAIR_SPREAD = 1.0
# A track is also shown without its crops, so that the judge works with `check_labels` off.
_WITHOUT_CROPS_WEIGHT = 0.3
_DECIMALS = 2


def fit_judge(places: Sequence[LabelledPlace], vocabulary: Vocabulary) -> JudgeWeights:
    """Fit what a track's own evidence says, and then what its neighbours take away."""
    weights = JudgeWeights(
        label=LabelWeights(**dict.fromkeys(FEATURES, 0)),
        calibration=_calibration(np.array(_CALIBRATION_PRIOR)),
        same_label_pair=PairWeights(**dict.fromkeys(PAIR_FEATURES, 0)),
        other_label_pair=PairWeights(**dict.fromkeys(PAIR_FEATURES, 0)),
        habits=_habits(places, vocabulary),
    )
    label_weights = _fit_label_weights(places, Judge(vocabulary, weights))
    weights = weights.model_copy(update={"label": label_weights})
    # The calibration decides which neighbours count as likelier, so the fit is repeated with it.
    for _ in range(2):
        weights = _fit_among_neighbours(places, Judge(vocabulary, weights))
    return weights


def _habits(places: Sequence[LabelledPlace], vocabulary: Vocabulary) -> dict[str, float]:
    """Measure how far each label tends to be behind the best, whatever a crop shows."""
    totals: Counter[str] = Counter()
    crop_count = 0
    for place in places:
        for track in place.tracks:
            for scores in Evidence.of(track).classifier_scores:
                log_odds = mean_log_odds([scores])
                least = max(log_odds.values()) + MIN_CLASSIFIER_MARGIN
                totals.update({label: value - least for label, value in log_odds.items()})
                crop_count += 1
    if not crop_count:
        return {}
    # The root keeps the few labels that fit every crop, such as 'shelf', from dominating.
    habits = {label: np.sqrt(max(totals[label], 0) / crop_count) for label in vocabulary.phrases()}
    mean = np.mean(list(habits.values()))
    return {label: round(float(habit - mean), _DECIMALS) for label, habit in habits.items()}


def _fit_label_weights(places: Sequence[LabelledPlace], judge: Judge) -> LabelWeights:
    tables, truths, importances = [], [], []
    for place in places:
        right_classes = place.right_classes()
        for track in place.tracks:
            evidence = Evidence.of(track)
            variants = [(evidence, 1.0)]
            if evidence.classifier_scores and evidence.detector_scores:
                variants.append((replace(evidence, classifier_scores=()), _WITHOUT_CROPS_WEIGHT))
            for variant, importance in variants:
                labels, table = judge.features(variant)
                truth = [label in right_classes.get(track, ()) for label in labels]
                if not any(truth):
                    # What is no object may be a wall or a person, or none of the labels.
                    truth = [label in judge.vocabulary.background for label in labels]
                    truth.append(True)
                tables.append(table)
                truths.append(truth)
                importances.append(importance)

    # Each track has a row for each of its labels, a row of zeros for "none", and then padding.
    width = max(map(len, tables)) + 1
    features = np.zeros((len(tables), width, len(FEATURES)))
    padding, is_right = np.full((len(tables), width), -np.inf), np.zeros((len(tables), width))
    for row, (table, truth) in enumerate(zip(tables, truths, strict=True)):
        features[row, : len(table)] = table
        padding[row, : len(table) + 1] = 0
        is_right[row, : len(truth)] = truth

    def loss(weights: Floats) -> tuple[float, Floats]:
        shares = np.exp(log_softmax(features @ weights + padding, axis=1))
        right_shares = (shares * is_right).sum(axis=1, keepdims=True).clip(1e-300)
        errors = (shares - shares * is_right / right_shares) * np.array(importances)[:, None]
        return -np.log(right_shares[:, 0]) @ importances, np.tensordot(errors, features, 2)

    spreads = np.array([_BIAS_SPREAD if name == "bias" else _LABEL_SPREAD for name in FEATURES])
    fitted = _minimise(loss, _vector(_LABEL_PRIOR, FEATURES), spreads)
    return LabelWeights(**dict(zip(FEATURES, fitted.tolist(), strict=True)))


def _fit_among_neighbours(places: Sequence[LabelledPlace], judge: Judge) -> JudgeWeights:
    """Fit the calibration and the pair weights to whether each track's best label is matched."""
    vocabulary, weights = judge.vocabulary, judge.weights
    own_rows: list[list[float]] = []
    is_right, pairs, pair_rows = [], [], []
    for place in places:
        verdicts = Verdicts(place.map, judge, MemoryConfig())
        for track in place.map.tracks.values():
            verdicts.forget(track)
        judgements = {
            track: verdicts.own_judgement(track)
            for track in place.tracks
            if verdicts.is_comparable(track)
            and verdicts.own_judgement(track).label not in vocabulary.background
        }
        indices = {track: len(own_rows) + number for number, track in enumerate(judgements)}
        right_tracks = place.right_tracks(
            list(judgements),
            [judgement.label for judgement in judgements.values()],
            [judgement.probability for judgement in judgements.values()],
        )
        for track, judgement in judgements.items():
            _, shares = judge.shares(Evidence.of(track))
            own_rows.append([1, log_odds_of(shares.max()), log_odds_of(shares.sum())])
            is_right.append(track in right_tracks)
            for rival in filter(judgements.__contains__, verdicts.rivals(track)):
                rival_label = judgements[rival].label
                row = pair_features(track, judgement.label, rival, rival_label, vocabulary)
                is_same = judgement.label == rival_label
                pairs.append((indices[track], indices[rival]))
                pair_rows.append([*(row * is_same), *(row * (not is_same))])

    own_features, truth = np.reshape(own_rows, (-1, 3)), np.array(is_right)
    features = np.reshape(pair_rows, (-1, 2 * len(PAIR_FEATURES)))
    tracks, rivals = np.reshape(pairs, (-1, 2)).astype(int).T

    def loss(vector: Floats) -> tuple[float, Floats]:
        own, copies = expit(own_features @ vector[:3]), expit(features @ vector[3:])
        doubts = own[rivals] * copies
        final = own * np.exp(np.bincount(tracks, np.log1p(-doubts), len(own)))
        final = final.clip(1e-9, 1 - 1e-9)
        # These are the loss's slopes by the log of `final`, and by the log of each doubt.
        by_final = np.where(truth, -1, final / (1 - final))
        by_doubt = -by_final[tracks] * doubts / (1 - doubts)
        by_own = (by_final + np.bincount(rivals, by_doubt, len(own))) * (1 - own)
        slopes = np.concatenate([by_own @ own_features, by_doubt * (1 - copies) @ features])
        return -float(np.log(np.where(truth, final, 1 - final)).sum()), slopes

    priors = [_vector(prior, PAIR_FEATURES) for prior in (_SAME_LABEL_PRIOR, _OTHER_LABEL_PRIOR)]
    fitted = _minimise(loss, np.concatenate([_CALIBRATION_PRIOR, *priors]), _PAIR_SPREAD)
    same, other = (
        PairWeights(**dict(zip(PAIR_FEATURES, half.tolist(), strict=True)))
        for half in np.split(fitted[3:], 2)
    )
    return weights.model_copy(
        update={
            "calibration": _calibration(fitted[:3]),
            "same_label_pair": same,
            "other_label_pair": other,
        }
    )


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]], prior: Floats, spread: Floats | float
) -> Floats:
    def with_prior(vector: Floats) -> tuple[float, Floats]:
        value, slopes = loss(vector)
        offsets = (vector - prior) / spread
        return value + float(offsets @ offsets) / 2, slopes + offsets / spread

    return np.round(minimize(with_prior, prior, jac=True, method="L-BFGS-B").x, _DECIMALS)


def _vector(values: dict[str, float] | dict[str, int], names: Sequence[str]) -> Floats:
    return np.array([values.get(name, 0) for name in names], float)


def _calibration(vector: Floats) -> CalibrationWeights:
    bias, label, any_label = vector.tolist()
    return CalibrationWeights(bias=bias, label=label, any_label=any_label)
