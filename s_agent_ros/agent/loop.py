"""The loop: a planner asks for evidence, tools supply it, and the last result is the answer."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from s_agent_ros.agent.answer import Answer, Evidence, Step, ToolCall
from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import vector3
from s_agent_ros.memory.scene import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.evidence import VIEWS_CITED
from s_agent_ros.tools.tool import GapError, Result, Tool, Workspace

MAX_QUESTION_CHARACTERS = 2000


@dataclass(frozen=True)
class Request:
    thought: str
    call: Tool
    expected_evidence: str


Plan = Generator[Request, Result, Result]
"""Yields requests, is sent each result or thrown its GapError, and returns the deciding result."""

Planner = Callable[[str], Plan]


def check_question(question: str) -> None:
    if not question.strip():
        raise InputError("The question is empty.")
    if re.search("[\\ud800-\\udfff]", question):
        raise InputError("The question is not valid UTF-8.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"The question is over the limit of {MAX_QUESTION_CHARACTERS} characters.")


def answer_question(question: str, planner: Planner, workspace: Workspace) -> Answer:
    check_question(question)
    plan = planner(question)
    steps: list[Step] = []
    results: list[Result] = []
    try:
        request = next(plan)
        while True:
            try:
                result = request.call.run(workspace)
            except GapError as failure:
                steps.append(_step(len(steps) + 1, request, failure_note=failure.gap))
                request = plan.throw(failure)
            else:
                outcome = {"result": _summary(result), "conclusion": result.conclusion}
                steps.append(_step(len(steps) + 1, request, **outcome))
                results.append(result)
                request = plan.send(result)
    except StopIteration as finished:
        return _answered(finished.value, results, steps)
    except GapError as failure:
        return Answer.of_gap(failure.gap, failure.mitigation, tuple(steps))


def _step(number: int, request: Request, **outcome: Any) -> Step:
    return Step(
        step=number,
        thought=request.thought,
        tool_call=ToolCall(name=request.call.name, arguments=request.call.model_dump(mode="json")),
        expected_evidence=request.expected_evidence,
        **outcome,
    )


def _summary(result: Result) -> dict[str, Any]:
    measured = {"value": result.value, "unit": result.unit, "uncertainty": result.uncertainty}
    return {key: value for key, value in measured.items() if value is not None} | result.details


def _answered(final: Result, results: list[Result], steps: list[Step]) -> Answer:
    """An answer inherits the doubts and assumptions of every step before it."""
    observers = [result.observer for result in results if result.observer]
    return Answer(
        status="answered",
        text=final.conclusion,
        value=final.value,
        unit=final.unit,
        uncertainty=final.uncertainty,
        confidence=confidence.lowest(*(result.confidence for result in results)),
        evidence=tuple(map(_evidence, final.objects)),
        relation=_relation(final, steps[-1].tool_call),
        observer=observers[-1] if observers else None,
        assumptions=tuple(dict.fromkeys(note for result in results for note in result.assumptions)),
        steps=tuple(steps),
    )


def _relation(final: Result, call: ToolCall) -> str:
    kind = call.arguments.get("quantity") or call.arguments.get("relation")
    error = f"± {final.uncertainty:g}{'' if final.unit else '°'}" if final.uncertainty else None
    parts = (call.name, kind, "=", final.value, error, final.unit)
    return " ".join(str(part) for part in parts if part is not None)


def _evidence(item: SceneObject) -> Evidence:
    source: str = item.source
    if item.source == "camera":
        best_views = ", ".join(clue.view for clue in item.visual_clues[:VIEWS_CITED])
        source = f"{best_views} (best of {len(item.visual_clues)} views)"
    return Evidence(
        object_id=item.object_id,
        class_name=item.class_name,
        center_3d=vector3(np.round(item.box.center, 3)),
        source=source,
    )
