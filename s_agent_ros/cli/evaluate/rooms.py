"""`s-agent eval --rooms`."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast, get_args

from s_agent_ros.cli.evaluate.answers import collect, create_details, print_summary
from s_agent_ros.cli.evaluate.output import print_table
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.benchmark.run import Benchmark, RoomScores, Variant
from s_agent_ros.evaluation.furniture_catalogue import read_catalogue
from s_agent_ros.perception.models.loading import load_models
from s_agent_ros.settings import Settings
from s_agent_ros.support.terminal import echo

_MAX_ROOMS = 1000


def eval_rooms(
    rooms: str,
    variants: str,
    recordings: Path | None,
    details: Path | None,
    settings: Settings,
    *,
    as_json: bool,
) -> None:
    seeds, chosen_variants = read_seeds(rooms), read_variants(variants)
    with create_details(details) as details_file:
        scores = run_benchmark(seeds, chosen_variants, recordings, settings)
        report_rooms(scores, as_json=as_json)
        answers = (answer for room in scores.values() for answer in room.answers)
        results = collect(answers, details_file)
    if not as_json:
        print_summary(results)


def run_benchmark(
    seeds: list[int], variants: list[Variant], folder: Path | None, settings: Settings
) -> dict[str, RoomScores]:
    """Run the benchmark on each seed's room, and return the scores by seed."""
    catalogue = read_catalogue()
    models = load_models(settings.models, settings.vocabulary())
    with TemporaryDirectory() as scratch:
        benchmark = Benchmark(
            folder or Path(scratch),
            catalogue,
            settings,
            models,
            lambda message: echo(message, err=True),
        )
        return {str(seed): benchmark.run(seed, variants) for seed in seeds}


def report_rooms(scores: dict[str, RoomScores], *, as_json: bool) -> None:
    """Print each room's figures and their total."""
    total = sum(scores.values(), RoomScores()).figures()
    rooms = {seed: room.figures() for seed, room in scores.items()}
    if as_json:
        echo(json.dumps({"rooms": rooms, "total": total}))
        return
    columns = [*rooms.values(), total]
    rows = [
        (f"{section}: {name}", *(_cell(column, section, name) for column in columns))
        for section, figures in total.items()
        if section != "questions"
        for name in figures
    ]
    print_table(("", *rooms, "total"), rows)
    echo()


def _cell(figures: dict[str, Any], section: str, name: str) -> str:
    return f"{figures[section][name]:g}" if name in figures[section] else ""


def read_seeds(text: str, option: str = "--rooms") -> list[int]:
    """Parse a list of seeds and ranges, such as '1,4,101-105'."""
    seeds: list[int] = []
    for part in text.split(","):
        ends = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?", part)
        span = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else range(0)
        if not span:
            raise InputError(f"{option} takes seeds, such as 101-105 or 1,4,7, and not '{part}'.")
        if len(seeds) + len(span) > _MAX_ROOMS:
            raise InputError(f"{option} takes up to {_MAX_ROOMS} seeds.")
        seeds += span
    return list(dict.fromkeys(seeds))


def read_variants(text: str) -> list[Variant]:
    names = [name.strip() for name in text.split(",") if name.strip() != "none"]
    unknown = set(names) - set(get_args(Variant))
    if unknown:
        raise InputError(f"--variants takes change, drift or none, and not '{unknown.pop()}'.")
    return cast(list[Variant], names)
