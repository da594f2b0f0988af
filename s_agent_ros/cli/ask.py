"""`s-agent ask` and `s-agent transcripts`."""

import json
import uuid
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from PIL import Image

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.loop import check_question
from s_agent_ros.agent.offline import open_agent
from s_agent_ros.agent.transcript import format_answer
from s_agent_ros.cli.options import AsJson, ConfigPath, MapPath, PlannerOption, settings_with
from s_agent_ros.errors import InputError
from s_agent_ros.memory.storage.agent_memory import AgentMemory
from s_agent_ros.support.terminal import echo
from s_agent_ros.support.user_files import check_suffix, read_text
from s_agent_ros.views import PICTURE_SUFFIXES

EXIT_GAP = 3


def ask_command(
    map_path: MapPath,
    question: Annotated[str | None, typer.Argument(help="The question, in quotes.")] = None,
    as_json: AsJson = False,
    batch: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A question a line in, a JSON answer a line out."),
    ] = None,
    planner: PlannerOption = None,
    conversation: Annotated[
        str, typer.Option(metavar="ID", help="Questions that share it can refer to each other.")
    ] = "",
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the pictures that the tools return.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the answer on the map from above.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Answer a question about a map. Exits with 3 when the evidence leaves a gap."""
    if (question is None) == (batch is None):
        raise InputError("Give either a question or --batch FILE.")
    if picture and batch:
        raise InputError("--picture draws one answer. `s-agent report` draws them all.")
    if picture:
        check_suffix(picture, PICTURE_SUFFIXES)
    if question is not None:
        check_question(question)
    with open_agent(map_path, settings_with(config, planner)) as agent:
        if batch:
            _answer_batch(batch, agent, conversation or f"batch {uuid.uuid4()}", pictures)
            return
        answer = agent.ask(question or "", conversation_id=conversation)
        _save_tool_pictures(answer, pictures)
    report_answer(question or "", answer, map_path, picture, as_json=as_json)


def report_answer(
    question: str, answer: Answer, map_path: Path, picture: Path | None, *, as_json: bool
) -> None:
    """Print the answer, draw it if that is wanted, and exit with EXIT_GAP if it is a gap."""
    echo(answer.to_json() if as_json else format_answer(answer))
    if picture:
        _save_answer_picture(question, answer, map_path, picture)
    if answer.status == "gap":
        raise typer.Exit(EXIT_GAP)


def transcripts_command(
    map_path: MapPath,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this one.")] = None,
) -> None:
    """Print the Agent Memory as JSON Lines: every question with its answer and steps."""
    with closing(AgentMemory(map_path)) as memory:
        for episode in memory.episodes():
            if conversation in (None, episode.conversation_id):
                record = {
                    "asked_at_ns": episode.asked_at_ns,
                    "conversation_id": episode.conversation_id,
                    "question": episode.question,
                    "answer": json.loads(episode.answer_json),
                }
                echo(json.dumps(record))


def _answer_batch(path: Path, agent: Agent, conversation_id: str, pictures: Path | None) -> None:
    questions = [line for line in read_text(path).split("\n") if line.strip()]
    if not questions:
        raise InputError(f"{path} holds no questions.")
    for question in questions:
        try:
            answer = agent.ask(question, conversation_id=conversation_id)
        except InputError as error:
            answer = Answer.of_refusal(error)
        echo(answer.to_json())
        _save_tool_pictures(answer, pictures)


def _save_answer_picture(question: str, answer: Answer, map_path: Path, path: Path) -> None:
    # matplotlib is slow to import.
    from s_agent_ros.report.answer_picture import draw_answer
    from s_agent_ros.views.pictures import save_picture

    save_picture(map_path, partial(draw_answer, question, answer), path)
    echo(f"Saved {path}.", err=True)


def _save_tool_pictures(answer: Answer, folder: Path | None) -> None:
    if folder is None:
        return
    for picture in answer.pictures:
        path = folder / f"{picture.name}.png"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture.draw()).save(path)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        echo(f"Saved {path}.", err=True)
