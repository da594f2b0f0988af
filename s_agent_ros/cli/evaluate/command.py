"""The options of `s-agent eval`, and the choice of what they ask to score."""

import re
from pathlib import Path
from typing import Annotated

import typer

from s_agent_ros.cli.evaluate.flats import eval_flats
from s_agent_ros.cli.evaluate.inventories import eval_inventories
from s_agent_ros.cli.evaluate.photos import eval_photos
from s_agent_ros.cli.evaluate.questions import eval_questions
from s_agent_ros.cli.evaluate.rooms import eval_rooms
from s_agent_ros.cli.options import AsJson, ConfigPath, PlannerOption, settings_with
from s_agent_ros.errors import InputError
from s_agent_ros.support.user_files import read_text

_CHOICES = "Give either a question file, inventories, --photos, --rooms or --flats"


def eval_command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="JSON Lines with a question and an answer each, or inventories as .json files.",
        ),
    ] = None,
    maps: Annotated[
        list[Path] | None,
        typer.Option(
            "--map",
            "--scenes",
            metavar="PATH",
            help="A map, an object list, or a folder. Give one for each inventory, or one folder. "
            "Default: `scenes` beside the questions.",
        ),
    ] = None,
    planner: PlannerOption = None,
    sample: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Only N evenly spaced questions or photos."),
    ] = None,
    details: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every answer with its score.")
    ] = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
    inventories: Annotated[
        list[Path] | None,
        typer.Option("--inventory", metavar="FILE", help="What can be seen in a mapped place."),
    ] = None,
    skips_questions: Annotated[
        bool, typer.Option("--no-questions", help="Of inventories: ask nothing, and load no model.")
    ] = False,
    crops: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Of inventories: show the misses and false objects."),
    ] = None,
    photos: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Score the models on labelled photos.")
    ] = None,
    names: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Of the photos: the classes of their names, as YAML."),
    ] = None,
    rooms: Annotated[
        str | None, typer.Option(metavar="SEEDS", help="Run the benchmark, as with 101-105.")
    ] = None,
    flats: Annotated[
        str | None, typer.Option(metavar="SEEDS", help="Score rooms and routes in seeded flats.")
    ] = None,
    variants: Annotated[
        str,
        typer.Option(metavar="NAMES", help="Of the rooms: change,drift or one of them, or none."),
    ] = "change,drift",
    recordings: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the rooms or flats, and reuse them.")
    ] = None,
) -> None:
    """Score answers, maps against inventories, the models on photos, or seeded rooms and flats."""
    settings = settings_with(config, planner)
    files, maps = files or [], maps or []
    if sum(map(bool, (files, inventories, photos, rooms, flats))) != 1:
        raise InputError(f"{_CHOICES}.")
    options: dict[str, object] = {
        "--map": maps,
        "--sample": sample,
        "--details": details,
        "--no-questions": skips_questions,
        "--crops": crops,
        "--names": names,
        "--recordings": recordings,
    }
    if rooms:
        _refuse_others(options, "--details", "--recordings")
        eval_rooms(rooms, variants, recordings, details, settings, as_json=as_json)
    elif flats:
        _refuse_others(options, "--recordings")
        eval_flats(flats, recordings, settings, as_json=as_json)
    elif photos:
        _refuse_others(options, "--sample", "--names")
        eval_photos(photos, names, sample, settings, as_json=as_json)
    elif inventories or all(map(_is_inventory, files)):
        _refuse_others(options, "--map", "--details", "--no-questions", "--crops")
        if details and skips_questions:
            raise InputError("--details writes the answers, so it cannot go with --no-questions.")
        eval_inventories(
            inventories or files,
            maps,
            crops,
            details,
            settings,
            asks_questions=not skips_questions,
            as_json=as_json,
        )
    else:
        _refuse_others(options, "--map", "--sample", "--details")
        if len(files) > 1 or len(maps) > 1:
            raise InputError("Give one question file, and at most one --map.")
        source = maps[0] if maps else files[0].parent / "scenes"
        eval_questions(files[0], source, sample, details, settings, as_json=as_json)


def _is_inventory(path: Path) -> bool:
    """A question file may end in .json too, but only its lines have the key `question`."""
    return path.suffix.lower() == ".json" and not re.search(r'"question"\s*:', read_text(path))


def _refuse_others(options: dict[str, object], *allowed: str) -> None:
    for name, value in options.items():
        if value and name not in allowed:
            raise InputError(f"{_CHOICES}, with its own options. {name} is not among them.")
