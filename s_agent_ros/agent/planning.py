"""What a planner is given, and what it may do."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools.result import Confidence, Result, Value
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.workspace import Workspace


class Turn(NamedTuple):
    question: str
    answer_text: str
    focus_ids: tuple[str, ...]


@dataclass(frozen=True)
class Question:
    text: str
    earlier: tuple[Turn, ...] = ()
    """The conversation so far, the oldest first."""


@dataclass(frozen=True)
class Request:
    thought: str
    call: Tool
    expected_evidence: str


@dataclass(frozen=True)
class Fault:
    """A turn in which the planner produced no call that could be run."""

    note: str
    thought: str = ""
    tool: str = "none"
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Proposal:
    """An answer, which the guards may still refuse."""

    basis: tuple[Result, ...]
    """The deciding result first."""
    value: Value
    text: str
    focus: tuple[SceneObject, ...] = ()
    """What 'it' will mean in a follow-up."""
    ceiling: Confidence = "high"
    assumptions: tuple[str, ...] = ()

    @classmethod
    def of(cls, result: Result, **changes: Any) -> Proposal:
        focus = result.chosen or result.objects[:1]
        return replace(cls((result,), result.value, result.conclusion, focus), **changes)


Outcome = TypeVar("Outcome")
Steps = Generator[Request | Fault | Proposal, Result, Outcome]
"""Is sent each request's result, and is thrown a GapError where a move fails."""

Planner = Callable[[Question, Workspace], Steps[None]]
