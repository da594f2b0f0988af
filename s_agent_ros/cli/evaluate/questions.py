"""`s-agent eval QUESTIONS.jsonl`."""

import json
from pathlib import Path

from s_agent_ros.cli.evaluate.answers import collect, create_details, print_summary
from s_agent_ros.cli.evaluate.output import with_progress
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.questions import read_cases
from s_agent_ros.evaluation.run import evaluate
from s_agent_ros.evaluation.sampling import evenly_spaced
from s_agent_ros.evaluation.scoring import summary
from s_agent_ros.settings import Settings
from s_agent_ros.support.terminal import echo


def eval_questions(
    questions: Path,
    source: Path,
    sample: int | None,
    details: Path | None,
    settings: Settings,
    *,
    as_json: bool,
) -> None:
    cases = evenly_spaced(read_cases(questions), sample)
    if not source.exists():
        raise InputError(
            f"There is nothing at {source}. Give a map, an object list or a folder with --map."
        )
    with create_details(details) as details_file:
        asked = with_progress(evaluate(cases, source, settings), "Asking", len(cases))
        results = collect(asked, details_file)
    if as_json:
        echo(json.dumps(summary(results)))
    else:
        print_summary(results)
