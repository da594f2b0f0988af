"""The interface between a planner and the loop: the question, and a planner's moves."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.result import Confidence, Result, Value
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.workspace import Workspace


class Turn(NamedTuple):
    """An earlier question of the same conversation, with its answer."""

    question: str
    answer_text: str
    focus_ids: tuple[str, ...]


@dataclass(frozen=True)
class Question:
    """A question, with the conversation that came before it."""

    text: str
    earlier: tuple[Turn, ...] = ()
    """The earlier turns, oldest first."""


@dataclass(frozen=True)
class Request:
    """A move that asks the loop to run a tool."""

    thought: str
    call: Tool
    expected_evidence: str


@dataclass(frozen=True)
class InvalidMove:
    """A move in which the planner produced no call that could be run. `note` says why."""

    note: str
    thought: str = ""
    tool: str = "none"
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Proposal:
    """A move that proposes an answer, which the guards may still refuse."""

    basis: tuple[Result, ...]
    """The results that the answer cites. The first one decides the answer."""
    value: Value
    text: str
    focus: tuple[SceneObject, ...] = ()
    """The objects that the word 'it' will refer to in a follow-up question."""
    ceiling: Confidence = "high"
    """The highest confidence that the answer may have."""
    assumptions: tuple[str, ...] = ()

    @classmethod
    def of(cls, result: Result, **changes: Any) -> Proposal:
        """Propose the result's own value and conclusion, with any fields in `changes` replaced."""
        focus = result.chosen or result.objects[:1]
        return replace(cls((result,), result.value, result.conclusion, focus), **changes)


Outcome = TypeVar("Outcome")
Moves = Generator[Request | InvalidMove | Proposal, Result, Outcome]
"""A generator of moves. The loop sends back each result, or throws in a GapError on a failure."""

Planner = Callable[[Question, Workspace], Moves[None]]
