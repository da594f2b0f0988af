"""`s-agent fit judge`."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from ruamel.yaml import YAML

from s_agent_ros.cli.evaluate.output import print_table, with_progress
from s_agent_ros.cli.options import ConfigPath, settings_with
from s_agent_ros.errors import InputError
from s_agent_ros.memory.labelling.weights import JudgeWeights
from s_agent_ros.support.terminal import echo
from s_agent_ros.support.user_files import check_suffix, write_file

_HEADING = "# Written by `s-agent fit judge`. docs/judge.md explains the keys.\n"


def fit_judge_command(
    inventories: Annotated[list[Path], typer.Argument(help="An inventory for each place.")],
    maps: Annotated[
        list[Path],
        typer.Option("--map", metavar="PATH", help="A map for each place, or a folder of maps."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The weights, for `memory.judge_file`.")
    ],
    same_place: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Places that are left out together, as in desk,office."),
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Also write the weights without each place.")
    ] = False,
    config: ConfigPath = None,
) -> None:
    """Fit the judge's weights, and score each place with the weights fitted without it."""
    # These import SciPy's optimisers, which no other command should wait for.
    from s_agent_ros.evaluation.fitting.judge_fit import fit_judge
    from s_agent_ros.evaluation.fitting.labelled_place import LabelledPlace
    from s_agent_ros.evaluation.inventory.matching import MatchScore
    from s_agent_ros.evaluation.inventory.places import read_places

    check_suffix(out, (".yaml", ".yml"))
    settings = settings_with(config)
    vocabulary = settings.vocabulary()
    given = read_places(inventories, maps)
    groups = _groups([place.name for place in given], same_place or [])
    places = [LabelledPlace(place, settings) for place in given]
    _save(fit_judge(places, vocabulary), out)
    if len(groups) < 2:
        echo("With only one place, none can be left out to test the weights.")
        return

    scores = {}
    for group in with_progress(groups, "Leaving each place out", len(groups)):
        weights = fit_judge([place for place in places if place.name not in group], vocabulary)
        for place in places:
            if place.name in group:
                scores[place.name] = place.score(weights)
                if held_out:
                    _save(weights, out.with_stem(f"{out.stem}_without_{place.name}"))
    rows = [*scores.items(), ("all", sum(scores.values(), MatchScore()))]
    print_table(
        ("left out", "precision", "recall, large", "recall, small"),
        [(name, score.precision, score.recall_large, score.recall_small) for name, score in rows],
    )


def _groups(names: Sequence[str], same_place: Sequence[str]) -> list[list[str]]:
    """Return the places that are left out together, with each other place on its own."""
    groups = [[name.strip() for name in text.split(",")] for text in same_place]
    grouped = [name for group in groups for name in group]
    for name in grouped:
        if name not in names or grouped.count(name) > 1:
            raise InputError(f"--same-place takes each of {', '.join(names)} once, not '{name}'.")
    return groups + [[name] for name in names if name not in grouped]


def _save(weights: JudgeWeights, path: Path) -> None:
    text = io.StringIO()
    YAML().dump(weights.model_dump(), text)
    write_file(path, (_HEADING + text.getvalue()).encode())
