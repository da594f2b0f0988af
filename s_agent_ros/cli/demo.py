"""`s-agent demo`."""

from pathlib import Path
from typing import Annotated

import typer

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.agent.transcript import format_answer, format_outcome
from s_agent_ros.cli.objects import save_pictures
from s_agent_ros.cli.options import ConfigPath
from s_agent_ros.cli.replay import replay_command
from s_agent_ros.cli.report import report_command
from s_agent_ros.errors import InputError
from s_agent_ros.settings import load_settings
from s_agent_ros.support.resources import DEMO_BAG, DEMO_QUESTIONS
from s_agent_ros.support.terminal import echo


def demo_command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Each run gets a numbered folder in here.")
    ] = Path("s_agent_demo"),
    config: ConfigPath = None,
) -> None:
    """Map the bundled rendered room with the real models, ask about it and draw it."""
    settings = load_settings(config)
    folder = _new_folder(out)
    map_path, picture, overlay = folder / "room.db", folder / "map.png", folder / "keyframes.png"
    echo("Mapping a rendered room. The first run downloads 1.4 GB of models.", err=True)
    replay_command(DEMO_BAG, map_path, config)

    with open_agent(map_path, settings) as agent:
        for number, question in enumerate(DEMO_QUESTIONS):
            # One full transcript shows the method; more would bury the answers.
            formatter = format_answer if number == 0 else format_outcome
            echo(f"\n> {question}\n\n{formatter(agent.ask(question))}")
    save_pictures(map_path, picture, overlay)
    echo(f"\nThe map is {map_path}, and is drawn in {picture} and {overlay}.")
    report_command(map_path)


def _new_folder(parent: Path) -> Path:
    number = 1
    while (parent / f"run_{number}").exists():
        number += 1
    folder = parent / f"run_{number}"
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}.") from error
    return folder
