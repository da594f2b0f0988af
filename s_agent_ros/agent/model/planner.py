"""The method's own planner: a model reads each result, and chooses the next call."""

import json
import re
import time
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from s_agent_ros.agent.model import prompt
from s_agent_ros.agent.model.endings import ENDINGS, AnswerWith, GiveUp, Judge
from s_agent_ros.agent.model.relevance import Topic
from s_agent_ros.agent.model.schema import MOVES, Choices, reply_schema, schema_of
from s_agent_ros.agent.planning import Fault, Proposal, Question, Request, Steps
from s_agent_ros.chat.chat import cancellable
from s_agent_ros.chat.messages import Chat, Message
from s_agent_ros.errors import InputError
from s_agent_ros.support.user_files import validation_errors
from s_agent_ros.tools import confidence
from s_agent_ros.tools.evidence.detect import Detect
from s_agent_ros.tools.lifting.placement import Metric3d
from s_agent_ros.tools.result import GapError, Result, ids_of, listed
from s_agent_ros.tools.spatial.measure import METRES_PER_UNIT
from s_agent_ros.tools.tool import MAX_PHRASE_CHARACTERS, Tool
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import OBSERVER, Workspace

_MAX_FAILURES_IN_A_ROW = 3
_MAX_NAMES, _MAX_NAMED = 200, 8
_MAX_IMAGES = 3
_ADVICE = "Check the `planner` settings and the server, or ask so that the rules understand."
_NEEDS_IMAGES = ("vlm_ground", "keyframe", "depth", "history")


class _Reply(BaseModel, defer_build=True):
    thought: str = ""
    tool: str
    arguments: dict[str, Any] = {}


def plan_by_model(
    chat: Chat, timeout_s: float, question: Question, workspace: Workspace
) -> Steps[None]:
    session = _Session(question, workspace)
    yield from session.ground_named_things()
    failures: list[GapError] = []
    while len(failures) < _MAX_FAILURES_IN_A_ROW:
        time_left_s = min(timeout_s, workspace.deadline_s - time.monotonic())
        if time_left_s <= 0:
            raise TimeoutError
        move = session.next_move(cancellable(chat, workspace.cancelled), time_left_s)
        try:
            result = yield move
        except GapError as failure:
            failures.append(failure)
            session.tell(failure)
            session.has_stumbled |= not isinstance(move, Request)
        else:
            failures.clear()
            session.record(result)
    advice = _ADVICE if isinstance(move, Fault) else failures[-1].mitigation
    raise GapError(
        f"The model planner failed {len(failures)} times in a row. {failures[-1].gap}", advice
    )


class _Session:
    def __init__(self, question: Question, workspace: Workspace) -> None:
        self.step = 0
        self._question = question
        self._workspace = workspace
        self._tools = [it for it in MOVES if workspace.has_images or it not in _NEEDS_IMAGES]
        self._messages = [
            Message("system", prompt.instructions(self._tools)),
            Message("user", prompt.task(question, workspace)),
        ]
        self._results: dict[int, Result] = {}
        self._attempts: dict[tuple[object, ...], int] = {}
        self._is_stuck = False
        self._calls: dict[int, Tool] = {}
        self.has_stumbled = False
        self._topic = Topic(question.text, workspace.names)
        self._views = list(self._topic.views)

    def ground_named_things(self) -> Steps[None]:
        """The method's 'check memory'. It needs no model, and small ones fail on long chains."""
        thought = "Check the memory."
        calls: list[Tool] = [Detect(query=words) for words in self._topic.named[:_MAX_NAMED]]
        for call in [*calls, Metric3d()]:
            if isinstance(call, Detect) or self._workspace.found:
                self.step += 1
                arguments = call.model_dump(exclude_defaults=True)
                move = {"thought": thought, "tool": call.name, "arguments": arguments}
                self._messages.append(Message("assistant", json.dumps(move)))
                try:
                    self.record((yield Request(thought, call, _purpose(call))))
                except GapError as failure:
                    self.tell(failure)

    def next_move(self, chat: Chat, timeout_s: float) -> Request | Proposal | Fault:
        self.step += 1
        # With nothing tried, there is nothing to give up on.
        tools = [name for name in self._tools if name != "give_up" or self.step > 1]
        is_all_placed = self._workspace.placed_ids >= self._workspace.found.keys()
        if is_all_placed and not self._views:
            tools.remove("metric_3d")
        # A model that repeats itself would go on doing so.
        if self._is_stuck and not self._answers():
            raise GapError(
                "The model planner repeats itself, with nothing measured that would answer.",
                _ADVICE,
            )
        if self._is_stuck:
            tools = list(ENDINGS)
        try:
            text = chat(self._messages, reply_schema(tools, self._choices()), timeout_s)
        except InputError as error:
            return Fault(str(error))
        self._messages.append(Message("assistant", text))
        reply = _Reply(tool="none")
        try:
            with validation_errors("The reply is not a valid call"):
                # Without a schema, models wrap the object in fences or reason aloud first.
                body = text.rpartition("</think>")[2]
                reply = _Reply.model_validate_json(
                    body[max(0, body.find("{")) : body.rfind("}") + 1]
                )
                if reply.tool not in MOVES:
                    raise InputError(f"There is no tool '{reply.tool}'.")
                return self._move(reply, MOVES[reply.tool].model_validate(reply.arguments))
        except InputError as error:
            return Fault(str(error), reply.thought, reply.tool, reply.arguments)

    def record(self, result: Result) -> None:
        self._results[self.step] = result
        self._views += re.findall(r"\bkf_\d+", json.dumps(result.summary()))
        pictures = result.pictures[:_MAX_IMAGES]
        if pictures:
            self._messages = [message._replace(images=()) for message in self._messages]
        self._messages.append(
            Message(
                "user",
                prompt.report(self.step, result, self._question),
                tuple(it.draw() for it in pictures),
            )
        )

    def tell(self, failure: GapError) -> None:
        if self._messages[-1].role == "assistant":
            text = f"Step {self.step} failed: {failure.gap} {failure.mitigation}"
            self._messages.append(Message("user", text))

    def _move(self, reply: _Reply, call: object) -> Request | Proposal:
        match call:
            case Tool():
                attempt = (call, *self._workspace.progress)
                self._is_stuck = attempt in self._attempts
                if (step := self._attempts.setdefault(attempt, self.step)) in self._results:
                    raise InputError(f"Step {step} has already made this call.")
                self._calls[self.step] = call
                return Request(reply.thought, call, _purpose(call))
            case GiveUp():
                raise GapError(f"The model planner found no answer: {call.gap}", call.mitigation)
            case AnswerWith():
                (result,) = self._cited([call.step])
                if result.value is None:
                    raise InputError(f"Step {call.step} has no value to answer with.")
                if mismatch := self._topic.mismatch(self._calls[call.step], result):
                    raise InputError(f"Step {call.step} does not answer the question. {mismatch}")
                return self._doubted(Proposal.of(result), "A model chose what to measure.")
            case Judge():
                basis = self._cited(call.steps)
                if self._topic.is_about_sides and not any(it.observer for it in basis):
                    raise InputError(
                        "A direction is asked, and no cited step has an observer frame."
                    )
                proposal = Proposal(basis, call.value, call.text, basis[0].objects[:1], "low")
                return self._doubted(proposal, "The verdict is a model's, from the cited steps.")
        raise AssertionError(call)

    def _cited(self, steps: Any) -> tuple[Result, ...]:
        if missing := [step for step in steps if step not in self._results]:
            raise InputError(f"Step {missing[0]} has no result.")
        return tuple(self._results[step] for step in steps)

    def _doubted(self, proposal: Proposal, note: str) -> Proposal:
        coverage = self._topic.coverage(proposal.basis, self._workspace.names)
        left_out = [words for words, is_covered in coverage.items() if not is_covered]
        if left_out and len(left_out) == len(coverage):
            raise InputError(f"The cited steps are not about {listed(left_out)}.")
        if left_out:
            note += f" Its evidence leaves out: {listed(left_out)}."
        is_shaky = left_out or self.has_stumbled
        ceiling = "low" if is_shaky else confidence.lowest(proposal.ceiling, "medium")
        return replace(proposal, ceiling=ceiling, assumptions=(note,))

    def _answers(self) -> list[int]:
        """The steps whose value could be what was asked."""
        return [
            step
            for step, call in self._calls.items()
            if (result := self._results.get(step))
            and result.value is not None
            and not self._topic.mismatch(call, result)
        ]

    def _choices(self) -> Choices:
        workspace = self._workspace
        objects = workspace.scene.confirmed_objects
        placed = [*sorted(workspace.placed_ids), *[OBSERVER] * bool(workspace.standpoint)]
        groups = [
            name for name, ids in workspace.groups.items() if workspace.placed_ids >= set(ids)
        ]
        unfound = [item for item in objects if item.object_id not in workspace.found]
        known = [
            *self._topic.named,
            ANY_CLASS,
            *(it.class_name for it in unfound),
            *ids_of(unfound),
        ]
        choices: dict[str, list[Any]] = {
            # Looking a name up twice cannot tell anything new.
            "known": [
                name
                for name in known
                if name not in workspace.groups and len(name) <= MAX_PHRASE_CHARACTERS
            ],
            "found": list(workspace.found),
            "placed": placed,
            "things": groups + placed,
            "view": self._views,
            "region": list(workspace.scene.regions),
            "remembered": [*self._topic.named, ANY_CLASS],
            "step": self._answers(),
            "unit": [unit for unit in self._topic.units if unit in METRES_PER_UNIT],
            "any_step": list(self._results),
        }
        return {kind: list(dict.fromkeys(names))[:_MAX_NAMES] for kind, names in choices.items()}


def _purpose(call: Tool) -> str:
    return " ".join(schema_of(call.name)["description"].split()).partition(". ")[0]
