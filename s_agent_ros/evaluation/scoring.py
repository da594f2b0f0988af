"""Scoring answers, as VSI-Bench does, and summing the scores up."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeGuard, get_args

import numpy as np

from s_agent_ros.agent.answer import Answer
from s_agent_ros.evaluation.questions import Case
from s_agent_ros.tools.result import Confidence
from s_agent_ros.tools.wording.english import singular_forms
from s_agent_ros.vocabulary.vocabulary import Vocabulary, plain_name

_TOLERANCES = np.arange(1, 11) / 20
_ROUNDING = 1e-9
_WRONG_BEYOND_SHARE = 0.1
_SAME_PLACE_M = 0.3
_SAME_WORDS = {
    "behind": "back",
    "rear": "back",
    "ahead": "front",
    "in front": "front",
    "towards": "toward",
}

Verdict = Literal["right", "wrong", "gap"]


@dataclass(frozen=True)
class Scored:
    case: Case
    answer: Answer
    score: float
    verdict: Verdict


def score(case: Case, answer: Answer, vocabulary: Vocabulary) -> Scored:
    truth, value = case.answer, answer.value
    if answer.status == "gap":
        return Scored(case, answer, float(truth is None), "right" if truth is None else "gap")
    if _is_number(truth) and _is_number(value):
        error = abs(np.subtract(value, truth))
        accuracy = float(np.mean(error <= _TOLERANCES * abs(truth) + _ROUNDING))
        # A count is exact. A length is wrong beyond a tenth, and beyond the truth's own rounding.
        slack = (
            0
            if isinstance(value, int)
            else max(_WRONG_BEYOND_SHARE * abs(truth), _half_step(truth))
        )
        return Scored(case, answer, accuracy, "right" if error <= slack + _ROUNDING else "wrong")
    is_right = _matches(truth, answer, vocabulary)
    return Scored(case, answer, float(is_right), "right" if is_right else "wrong")


def summary(results: Sequence[Scored]) -> dict[str, object]:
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
    mean_of_kinds = np.mean([np.mean([it.score for it in group]) for group in by_kind.values()])
    total = _rates(results) | {"score": round(float(mean_of_kinds), 4)}
    return {"total": total, "kinds": kinds, "confidences": confidences}


def _rates(results: Sequence[Scored]) -> dict[str, float]:
    rates = {
        f"{verdict}_rate": float(np.mean([it.verdict == verdict for it in results]))
        for verdict in get_args(Verdict)
    }
    rates = {"score": float(np.mean([it.score for it in results]))} | rates
    return {"questions": len(results)} | {key: round(value, 4) for key, value in rates.items()}


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _half_step(truth: float) -> float:
    decimals = len(str(truth).partition(".")[2])
    return 0.5 * 10.0**-decimals if truth else 0.005


def _matches(truth: object, answer: Answer, vocabulary: Vocabulary) -> bool:
    value = answer.value
    if isinstance(truth, bool) or isinstance(value, bool) or truth is None:
        return truth is value
    truths, values = (it if isinstance(it, list) else [it] for it in (truth, value))
    if len(truths) != len(values):
        return False
    if truths and all(map(_is_number, [*truths, *values])):
        return bool(np.linalg.norm(np.array(truths) - np.array(values)) <= _SAME_PLACE_M)
    # The truth may name an object by its id or class, whatever the question calls it.
    if answer.focus_ids and not isinstance(value, int | float):
        focus = [it for it in answer.evidence if it.object_id in answer.focus_ids]
        is_about_objects = "direction" not in (answer.relation or "")
        if is_about_objects and sorted(map(str, truths)) == sorted(it.object_id for it in focus):
            return True
    wanted, given = ([_plain(str(it), vocabulary) for it in names] for names in (truths, values))
    is_ordered = "first_seen" in (answer.relation or "")
    return wanted == given if is_ordered else sorted(wanted) == sorted(given)


def _plain(name: str, vocabulary: Vocabulary) -> str:
    name = re.sub("^the ", "", plain_name(name.replace("-", " ")))
    forms = [vocabulary.canonical(form) for form in singular_forms(name)]
    return next((form for form in forms if form in vocabulary.things), _SAME_WORDS.get(name, name))
