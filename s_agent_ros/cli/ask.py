"""`s-agent ask`."""

from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.transcript import format_answer
from s_agent_ros.cli.options import AsJson, ConfigPath, MapPath
from s_agent_ros.errors import InputError
from s_agent_ros.memory.scene import Scene
from s_agent_ros.memory.store import read_scene
from s_agent_ros.settings import load_settings
from s_agent_ros.user_files import read_text

EXIT_GAP = 3


class PlannerName(str, Enum):
    AUTO = "auto"
    RULES = "rules"
    MODEL = "model"


def ask_command(
    map_path: MapPath,
    question: Annotated[str | None, typer.Argument(help="The question, in quotes.")] = None,
    as_json: AsJson = False,
    batch: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A question a line in, a JSON answer a line out."),
    ] = None,
    planner: Annotated[
        PlannerName, typer.Option(help="auto is rules; there is no model planner yet.")
    ] = PlannerName.AUTO,
    config: ConfigPath = None,
) -> None:
    """Answer a question about a map. Exits with 3 when the evidence leaves a gap."""
    if (question is None) == (batch is None):
        raise InputError("Give either a question or --batch FILE.")
    if planner is PlannerName.MODEL:
        raise InputError("This release has no model planner. Use --planner rules.")
    vocabulary = load_settings(config).vocabulary()
    scene = read_scene(map_path)
    with closing(Agent(map_path, vocabulary)) as agent:
        if batch:
            _answer_batch(batch, agent, scene)
            return
        answer = agent.ask(question or "", scene)
    typer.echo(answer.to_json() if as_json else format_answer(answer))
    if answer.status == "gap":
        raise typer.Exit(EXIT_GAP)


def _answer_batch(path: Path, agent: Agent, scene: Scene) -> None:
    questions = [line for line in read_text(path).split("\n") if line.strip()]
    if not questions:
        raise InputError(f"{path} holds no questions.")
    for question in questions:
        try:
            answer = agent.ask(question, scene)
        except InputError as error:
            answer = Answer.of_refusal(error)
        typer.echo(answer.to_json())
