"""Levels 1 and 2 for a noun: from the memory if that suffices, and else from the keyframes."""

from s_agent_ros.agent.language.queries import (
    NotUnderstoodError,
    NounPhrase,
)
from s_agent_ros.agent.planning import Request, Steps
from s_agent_ros.tools import confidence
from s_agent_ros.tools.evidence.detect import Detect, UnknownWordError
from s_agent_ros.tools.evidence.grounding import VlmGround
from s_agent_ros.tools.lifting.placement import Metric3d
from s_agent_ros.tools.result import MAX_LISTED, Confidence, GapError, Result, listed
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import Workspace

_MAX_DETECTED_SINGLY = 8

Referents = tuple[str, ...]
"""Object ids, or the one detected name that stands for them."""


class Finder:
    def __init__(self, workspace: Workspace, focus_ids: Referents, topic: str | None) -> None:
        """`topic` is the class that 'one' stands for in a follow-up."""
        self.workspace = workspace
        self.focus_ids = focus_ids
        self.assumptions: list[str] = []
        self.ceiling: Confidence = "high"
        self.topic = topic
        self._results: dict[tuple[object, ...], Result] = {}

    def placed(self, thing: NounPhrase, *, for_counting: bool) -> Steps[Referents]:
        """All that its noun may mean, whatever else the question says of it."""
        if thing.refers_to == "focus":
            names = yield from self._focus(thing)
        else:
            found = yield from self.detection(thing.words, for_counting=for_counting)
            names = (found.details["class"],)
        object_ids = sum((self.workspace.groups[name] for name in names), ())
        if not self.workspace.are_placed(object_ids):
            yield Request(
                "Boxes in images say nothing about 3D, so lift them into the fixed frame.",
                Metric3d(object_ids=object_ids if len(object_ids) <= MAX_LISTED else ()),
                "The centre and extent of each object.",
            )
        return names

    def ask(self, thought: str, call: Tool, expected: str) -> Steps[Result]:
        """Make a call, unless an earlier pass has."""
        key = call, self.workspace.standpoint and self.workspace.standpoint.observer
        if isinstance(call, Detect | VlmGround):
            key = call, None
        if key not in self._results:
            self._results[key] = yield Request(thought, call, expected)
        return self._results[key]

    def assume(self, note: str, ceiling: Confidence = "high") -> None:
        self.assumptions.append(note)
        self.ceiling = confidence.lowest(self.ceiling, ceiling)

    def _focus(self, thing: NounPhrase) -> Steps[Referents]:
        names = self.focus_ids
        if self.topic and (not names or (len(names) == 1 and thing.words == "one")):
            names = (self.topic,)
        is_one_of_many = thing.words == "it" and not thing.is_plural and len(names) > 1
        if not names or is_one_of_many:
            raise NotUnderstoodError(
                f"It is not clear what '{thing.as_worded}' refers to.",
                "Name the thing, or ask within one conversation (--conversation).",
            )
        self.assume(f"'{thing.as_worded}' refers to {listed(names)}.")
        subjects = []
        for name in names if len(names) <= _MAX_DETECTED_SINGLY else [ANY_CLASS]:
            subjects.append((yield from self.detection(name)).details["class"])
        if len(names) > _MAX_DETECTED_SINGLY:
            subjects = [name for name in names if name in self.workspace.found]
            self.workspace.groups |= {name: (name,) for name in subjects}
        return tuple(subjects)

    def detection(self, words: str, *, for_counting: bool = False) -> Steps[Result]:
        search = VlmGround(phrase=words)
        if searched := self._results.get((search, None)):
            return searched
        try:
            found = yield from self.ask(
                f"I need to know whether '{words}' was seen, and in which views.",
                Detect(query=words),
                "The matching objects, with the keyframes and boxes that show them.",
            )
        except UnknownWordError:
            if self.workspace.has_images and not any(map(str.isdigit, words.split("_")[1:])):
                return (yield from self._search(search, "The memory lacks that word"))
            if for_counting or not (kind := self.workspace.names.kind_of(words)):
                raise
            self.assume(
                f"The {kind[1]} is taken to be the {kind[0]}, which nothing confirms.", "low"
            )
            return (yield from self.detection(kind[1]))
        if not found.details["worth_searching"] or (found.chosen and not for_counting):
            return found
        try:
            return (yield from self._search(search, "Some views have not been examined for it"))
        except GapError as failure:
            self.assume(failure.gap, "medium")
            self._results[search, None] = found
            return found

    def _search(self, call: VlmGround, reason: str) -> Steps[Result]:
        expected = "Objects that several views show to be that, lifted and kept in the map."
        return (yield from self.ask(f"{reason}, so search the stored keyframes.", call, expected))
