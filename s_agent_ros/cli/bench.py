"""`s-agent bench`."""

import json
import os
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from s_agent_ros.cli.options import (
    AsJson,
    ConfigPath,
    IntrinsicsOption,
    ProfileOption,
    settings_with,
)
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.speed import answering
from s_agent_ros.evaluation.speed.building import time_buildings
from s_agent_ros.evaluation.speed.floors import time_floors
from s_agent_ros.evaluation.speed.mapping import time_mapping
from s_agent_ros.perception.models.loading import load_models
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.settings import Settings
from s_agent_ros.support.resources import DEMO_BAG
from s_agent_ros.support.terminal import echo

_BUILDING_OBJECT_COUNTS = (1000, 10_000)


def bench_command(
    source: Annotated[
        Path | None, typer.Argument(help="A recording. Default: the demo room.")
    ] = None,
    word: Annotated[
        str, typer.Option(metavar="TEXT", help="A thing outside the vocabulary, to look for.")
    ] = "foosball table",
    scale: Annotated[
        bool, typer.Option("--scale", help="Also time maps of 1,000 and 10,000 objects.")
    ] = False,
    floors: Annotated[
        bool, typer.Option("--floors", help="Time routes on 200 and 2,000 m² instead.")
    ] = False,
    profile: ProfileOption = None,
    config: ConfigPath = None,
    intrinsics: IntrinsicsOption = None,
    as_json: AsJson = False,
) -> None:
    """Measure speed and memory, against references that are timed in the same run."""
    settings = settings_with(config, profile=profile)
    if floors:
        if source or scale:
            raise InputError("--floors makes its own maps, and takes no recording or --scale.")
        _bench_floors(settings, as_json=as_json)
        return
    recording = partial(open_recording, source or DEMO_BAG, settings.input, intrinsics)
    # Opening the recording now reports a bad source before the models are loaded.
    recording()
    models = load_models(settings.models, settings.vocabulary())
    figures: dict[str, Any] = {"cores": os.cpu_count(), "models": settings.models.model_dump()}
    with TemporaryDirectory() as folder:
        path = Path(folder, "room.db")
        echo("Replaying twice, and timing the references.", err=True)
        mapping = time_mapping(recording, path, settings, models)
        figures["mapping"] = asdict(mapping) | mapping.ratios
        figures["mapping"]["keyframes_per_s"] = mapping.keyframes / mapping.replay_s
        echo("Asking.", err=True)
        figures["known_objects"] = asdict(answering.time_known_objects(path, settings, models))
        figures["cold_start_s"] = answering.time_cold_start_s(path)
        if scale:
            echo("Building the large maps.", err=True)
            buildings = time_buildings(path, _BUILDING_OBJECT_COUNTS, settings, models)
            figures["buildings"] = [asdict(building) for building in buildings]
        figures["new_word_s"] = answering.time_new_word_s(word, path, settings, models)
    if as_json:
        echo(json.dumps(figures))
    else:
        Console(markup=False, highlight=False).print(*_tables(figures), sep="\n")


def _bench_floors(settings: Settings, *, as_json: bool) -> None:
    with TemporaryDirectory() as folder:
        floors = [asdict(times) for times in time_floors(Path(folder), settings)]
    if as_json:
        echo(json.dumps({"floors": floors}))
        return
    table = Table("", "Small", "Large", "Ratio", box=None)
    for name in floors[0]:
        small, large = (floor[name] for floor in floors)
        table.add_row(name, f"{small:.4g}", f"{large:.4g}", f"{large / small:.2f}")
    Console(markup=False, highlight=False).print(table)


def _tables(figures: dict[str, Any]) -> list[Table]:
    tables = [_stage_table(figures["mapping"]), _summary_table(figures)]
    if figures.get("buildings"):
        tables.append(_building_table(figures["buildings"]))
    return tables


def _stage_table(mapping: dict[str, Any]) -> Table:
    table = Table("Stage", "Calls", "ms a call", "CPU ms a keyframe", box=None)
    for name, spent in mapping["stages"].items():
        times_s = spent["elapsed_s"] / spent["calls"], spent["cpu_s"] / mapping["keyframes"]
        table.add_row(name, str(spent["calls"]), *(f"{1000 * time_s:.0f}" for time_s in times_s))
    return table


def _summary_table(figures: dict[str, Any]) -> Table:
    templates = {
        "Replay": "{replay_s:.1f} s for {keyframes} keyframes of {frames} frames",
        "Keyframes a second": "{keyframes_per_s:.2f}",
        "Replay in stock towers": "{replay_in_stock_towers:.0f} of {stock_tower:.3f} s",
        "Keyframe, label checks aside": "{keyframe_s:.3f} s",
        "  floor": "ours is {keyframe_over_floor:.2f} times its {floor:.3f} s",
        "  stock recipe": "{stock_recipe_over_keyframe:.1f} times ours, at {stock_recipe:.2f} s",
        "Peak memory": "{peak_memory_mb} MB",
        "Known objects": "{median_ms:.1f} ms, and {p95_ms:.1f} ms at the 95th percentile",
        "Cold start": "{cold_start_s:.2f} s",
        "New word": "{new_word_s[0]:.2f} s, and then {new_word_s[1]:.3f} s",
    }
    mapping, known = figures["mapping"], figures["known_objects"]
    table = Table("", "", box=None)
    for label, template in templates.items():
        table.add_row(
            label, template.format(**figures, **mapping, **mapping["references_s"], **known)
        )
    return table


def _building_table(buildings: list[dict[str, Any]]) -> Table:
    headings = "Objects", "Keyframes", "Open (s)", "Memory (MB)", "Fuse (ms)", "Answer, 95th (ms)"
    table = Table(*headings, box=None)
    for building in buildings:
        table.add_row(
            str(building["objects"]),
            str(building["keyframes"]),
            f"{building['open_s']:.1f}",
            f"{building['memory_mb']:.1f}",
            f"{building['fuse_ms']:.1f}",
            f"{building['answers']['p95_ms']:.1f}",
        )
    return table
