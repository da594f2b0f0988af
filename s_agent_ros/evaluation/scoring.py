"""Scores answers as VSI-Bench does, and summarises the scores."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeGuard, get_args

import numpy as np

from s_agent_ros.agent.answer import Answer
from s_agent_ros.evaluation.questions import QuestionCase
from s_agent_ros.tools.result import Confidence
from s_agent_ros.tools.wording.english import singular_forms
from s_agent_ros.vocabulary.vocabulary import Vocabulary, plain_name

_RELATIVE_TOLERANCES = np.arange(1, 11) / 20
_ROUNDING = 1e-9
_MAX_RIGHT_ERROR_SHARE = 0.1
_SAME_PLACE_M = 0.3
_DIRECTION_SYNONYMS = {
    "behind": "back",
    "rear": "back",
    "ahead": "front",
    "in front": "front",
    "towards": "toward",
}

Verdict = Literal["right", "wrong", "gap"]


@dataclass(frozen=True)
class ScoredAnswer:
    """An answer with its score from 0 to 1 and its verdict."""

    case: QuestionCase
    answer: Answer
    score: float
    verdict: Verdict


def score(case: QuestionCase, answer: Answer, vocabulary: Vocabulary) -> ScoredAnswer:
    truth, value = case.answer, answer.value
    if answer.status == "gap":
        return ScoredAnswer(case, answer, float(truth is None), "right" if truth is None else "gap")
    if _is_number(truth) and _is_number(value):
        error = abs(np.subtract(value, truth))
        accuracy = float(np.mean(error <= _RELATIVE_TOLERANCES * abs(truth) + _ROUNDING))
        # A count must be exact. A length may be off by a tenth, or by the truth's own rounding.
        max_error = 0.0
        if not isinstance(value, int):
            max_error = max(_MAX_RIGHT_ERROR_SHARE * abs(truth), _rounding_error(truth))
        return ScoredAnswer(
            case, answer, accuracy, "right" if error <= max_error + _ROUNDING else "wrong"
        )
    is_right = _matches(truth, answer, vocabulary)
    return ScoredAnswer(case, answer, float(is_right), "right" if is_right else "wrong")


def summary(results: Sequence[ScoredAnswer]) -> dict[str, object]:
    """Return the rates in total, for each kind of question, and for each confidence level."""
    by_kind = defaultdict(list)
    for result in results:
        by_kind[result.case.kind].append(result)
    kinds = {kind: _rates(group) for kind, group in by_kind.items()}
    answered = [result for result in results if result.answer.status == "answered"]
    confidences = {}
    for level in get_args(Confidence)[::-1]:
        group = [result for result in answered if result.answer.confidence == level]
        wrong = sum(result.verdict == "wrong" for result in group)
        confidences[level] = {
            "answers": len(group),
            "wrong": wrong,
            "wrong_rate": round(wrong / max(1, len(group)), 4),
        }
    mean_of_kinds = np.mean([_mean_score(group) for group in by_kind.values()])
    total = _rates(results) | {"score": round(float(mean_of_kinds), 4)}
    return {"total": total, "kinds": kinds, "confidences": confidences}


def _mean_score(results: Sequence[ScoredAnswer]) -> float:
    return float(np.mean([result.score for result in results]))


def _rates(results: Sequence[ScoredAnswer]) -> dict[str, float]:
    rates = {"score": _mean_score(results)}
    for verdict in get_args(Verdict):
        rates[f"{verdict}_rate"] = float(np.mean([result.verdict == verdict for result in results]))
    return {"questions": len(results)} | {key: round(value, 4) for key, value in rates.items()}


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _rounding_error(truth: float) -> float:
    """Return half a unit of the last digit that was written."""
    decimals = len(str(truth).partition(".")[2])
    return 0.5 * 10.0**-decimals if truth else 0.005


def _matches(truth: object, answer: Answer, vocabulary: Vocabulary) -> bool:
    value = answer.value
    if isinstance(truth, bool) or isinstance(value, bool) or truth is None:
        return truth is value
    truths = truth if isinstance(truth, list) else [truth]
    values = value if isinstance(value, list) else [value]
    if len(truths) != len(values):
        return False
    if truths and all(map(_is_number, [*truths, *values])):
        return bool(np.linalg.norm(np.array(truths) - np.array(values)) <= _SAME_PLACE_M)
    # The truth may name an object by its id or class, whatever the question calls it.
    if answer.focus_ids and not isinstance(value, int | float):
        evidence_ids = [evidence.object_id for evidence in answer.evidence]
        focus_ids = [object_id for object_id in evidence_ids if object_id in answer.focus_ids]
        is_about_objects = "direction" not in (answer.relation or "")
        if is_about_objects and sorted(map(str, truths)) == sorted(focus_ids):
            return True
    expected = [_normalised(str(name), vocabulary) for name in truths]
    given = [_normalised(str(name), vocabulary) for name in values]
    is_ordered = "first_seen" in (answer.relation or "")
    return expected == given if is_ordered else sorted(expected) == sorted(given)


def _normalised(name: str, vocabulary: Vocabulary) -> str:
    """Return a form of the name that ignores case, "the", plurals and synonyms."""
    name = re.sub("^the ", "", plain_name(name.replace("-", " ")))
    for form in singular_forms(name):
        class_name = vocabulary.canonical(form)
        if class_name in vocabulary.things:
            return class_name
    return _DIRECTION_SYNONYMS.get(name, name)
