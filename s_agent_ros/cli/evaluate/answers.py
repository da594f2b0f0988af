"""Writing scored answers to the file of `--details`, and printing their summary."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from s_agent_ros.cli.evaluate.output import print_table
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.scoring import ScoredAnswer, summary
from s_agent_ros.support.terminal import echo


@contextmanager
def create_details(path: Path | None) -> Iterator[TextIO | None]:
    """Create the file before the work starts, so that a bad path costs no time."""
    if path is None:
        yield None
        return
    try:
        file = path.open("x", encoding="utf-8", buffering=1)
    except OSError as error:
        raise InputError(f"Cannot create {path}: {error.strerror}.") from error
    with file:
        yield file


def collect(results: Iterable[ScoredAnswer], details: TextIO | None) -> list[ScoredAnswer]:
    """Return the results as a list, and write each one to `details` as soon as it comes."""
    collected = []
    for result in results:
        collected.append(result)
        if details:
            print(_details_line(result), file=details)
    return collected


def print_summary(results: Sequence[ScoredAnswer]) -> None:
    report: dict[str, Any] = summary(results)
    kinds = []
    for kind, rates in [*report["kinds"].items(), ("total", report["total"])]:
        shares = (f"{rates[f'{verdict}_rate']:.1%}" for verdict in ("right", "wrong", "gap"))
        kinds.append((kind, rates["questions"], f"{rates['score']:.3f}", *shares))
    print_table(("kind", "questions", "score", "right", "wrong", "gaps"), kinds)
    echo()
    confidences = [
        (level, rates["answers"], rates["wrong"], f"{rates['wrong_rate']:.1%}")
        for level, rates in report["confidences"].items()
    ]
    print_table(("confidence", "answers", "wrong", "wrong rate"), confidences)


def _details_line(result: ScoredAnswer) -> str:
    case = result.case.model_dump(mode="json", exclude_defaults=True)
    given = json.loads(result.answer.to_json())
    return json.dumps(case | {"score": result.score, "verdict": result.verdict, "given": given})
