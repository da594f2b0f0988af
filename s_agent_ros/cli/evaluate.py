"""`s-agent eval`."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table

from s_agent_ros.cli.benchmark import read_seeds, read_variants, report_rooms, run_benchmark
from s_agent_ros.cli.options import AsJson, ConfigPath, PlannerOption, settings_with
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.questions import read_cases
from s_agent_ros.evaluation.run import evaluate
from s_agent_ros.evaluation.scoring import ScoredAnswer, summary
from s_agent_ros.settings import Settings


def eval_command(
    questions: Annotated[
        Path | None, typer.Argument(help="JSON Lines with a question and an answer each.")
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--map",
            "--scenes",
            metavar="PATH",
            help="A map, an object list, or a folder. Default: `scenes` beside the questions.",
        ),
    ] = None,
    planner: PlannerOption = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only N evenly spaced questions.")
    ] = None,
    details: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every answer with its score.")
    ] = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
    rooms: Annotated[
        str | None, typer.Option(metavar="SEEDS", help="Run the benchmark, as with 101-105.")
    ] = None,
    variants: Annotated[
        str,
        typer.Option(metavar="NAMES", help="Of the rooms: change,drift or one of them, or none."),
    ] = "change,drift",
    recordings: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the rendered rooms, and reuse them.")
    ] = None,
) -> None:
    """Score a question file, or map seeded rooms and score the maps against their exact truth."""
    settings = settings_with(config, planner)
    if questions and not (rooms or recordings):
        results = _score_question_file(questions, source, sample, settings)
    elif not rooms or questions or source or sample:
        raise InputError("Give either a question file, or --rooms with its own options.")
    else:
        seeds, chosen_variants = read_seeds(rooms), read_variants(variants)
    with ExitStack() as resources:
        details_file = resources.enter_context(_create_file(details)) if details else None
        if rooms:
            scores = run_benchmark(seeds, chosen_variants, recordings, settings)
            report_rooms(scores, as_json=as_json)
            results = (result for room in scores.values() for result in room.answers)
        scored = []
        for result in results:
            scored.append(result)
            if details_file:
                print(_details_line(result), file=details_file)
    if not as_json:
        _print_summary(summary(scored))
    elif not rooms:
        typer.echo(json.dumps(summary(scored)))


def _create_file(path: Path) -> TextIO:
    try:
        return path.open("x", encoding="utf-8", buffering=1)
    except OSError as error:
        raise InputError(f"Cannot create {path}: {error.strerror}.") from error


def _score_question_file(
    questions: Path, source: Path | None, sample: int | None, settings: Settings
) -> Iterable[ScoredAnswer]:
    """Check the input at once, and return an iterable that asks each question when it is read."""
    cases = read_cases(questions)
    if sample and sample < len(cases):
        cases = [cases[number * len(cases) // sample] for number in range(sample)]
    source = source or questions.parent / "scenes"
    if not source.exists():
        raise InputError(
            f"There is nothing at {source}. Give a map, an object list or a folder with --map."
        )
    stderr = Console(stderr=True)
    return track(
        evaluate(cases, source, settings),
        "Asking",
        len(cases),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    )


def _details_line(result: ScoredAnswer) -> str:
    case = result.case.model_dump(mode="json", exclude_defaults=True)
    given = json.loads(result.answer.to_json())
    return json.dumps(case | {"score": result.score, "verdict": result.verdict, "given": given})


def _print_summary(report: dict[str, Any]) -> None:
    kinds = Table("kind", "questions", "score", "right", "wrong", "gaps", box=None)
    for kind, rates in [*report["kinds"].items(), ("total", report["total"])]:
        shares = (f"{rates[f'{verdict}_rate']:.1%}" for verdict in ("right", "wrong", "gap"))
        kinds.add_row(kind, str(rates["questions"]), f"{rates['score']:.3f}", *shares)
    confidences = Table("confidence", "answers", "wrong", "wrong rate", box=None)
    for level, rates in report["confidences"].items():
        confidences.add_row(
            level, str(rates["answers"]), str(rates["wrong"]), f"{rates['wrong_rate']:.1%}"
        )
    Console(markup=False, emoji=False, highlight=False).print(kinds, "", confidences, sep="\n")
