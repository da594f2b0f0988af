"""Resolving a noun to objects with 3D boxes, from the map or else by searching the keyframes.

These are levels 1 and 2 of the tools: evidence in images, and lifting into 3D.
"""

from s_agent_ros.agent.language.queries import (
    NotUnderstoodError,
    NounPhrase,
)
from s_agent_ros.agent.planning import Moves, Request
from s_agent_ros.agent.rules.conversation import Conversation, Referents
from s_agent_ros.tools import confidence
from s_agent_ros.tools.evidence.detect import Detect, UnknownWordError
from s_agent_ros.tools.evidence.grounding import VlmGround
from s_agent_ros.tools.lifting.placement import Metric3d
from s_agent_ros.tools.lifting.structure import DOORWAY, Structure, doorways, part_named
from s_agent_ros.tools.result import MAX_LISTED, Confidence, GapError, Result, listed
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import Workspace, is_point_name

_MAX_DETECTED_SINGLY = 8


class NounResolver:
    """Resolves nouns to objects, and records its assumptions and how they limit confidence."""

    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        self.workspace = workspace
        self.conversation = conversation
        self.assumptions: list[str] = []
        self.ceiling: Confidence = "high"
        self._results: dict[tuple[object, ...], Result] = {}

    def resolve(self, phrase: NounPhrase, *, for_counting: bool) -> Moves[Referents]:
        """Detect and lift every object that the phrase's noun may mean, ignoring its conditions."""
        if phrase.refers_to == "focus":
            names = yield from self._resolve_pronoun(phrase)
        elif is_point_name(phrase.words):
            return (phrase.words,)
        else:
            found = yield from self.detect(phrase.words, for_counting=for_counting)
            names = (found.details["class"],)
        object_ids = sum((self.workspace.groups[name] for name in names), ())
        if not self.workspace.are_placed(object_ids):
            yield Request(
                "Boxes in images say nothing about 3D, so lift them into the fixed frame.",
                Metric3d(object_ids=object_ids if len(object_ids) <= MAX_LISTED else ()),
                "The centre and extent of each object.",
            )
        return names

    def call_tool(self, thought: str, call: Tool, expected: str) -> Moves[Result]:
        """Request a tool call, or reuse the result of the same call from the same observer."""
        key = call, self.workspace.standpoint and self.workspace.standpoint.observer
        if isinstance(call, Detect | VlmGround | Structure):
            key = call, None
        if key not in self._results:
            self._results[key] = yield Request(thought, call, expected)
        return self._results[key]

    def assume(self, note: str, ceiling: Confidence = "high") -> None:
        """Record an assumption, which limits the answer's confidence to `ceiling`."""
        self.assumptions.append(note)
        self.ceiling = confidence.lowest(self.ceiling, ceiling)

    def _resolve_pronoun(self, phrase: NounPhrase) -> Moves[Referents]:
        """Resolve 'it', 'them' or 'one' from the previous answer."""
        names = self.conversation.referents(phrase)
        if not names:
            raise NotUnderstoodError(
                f"It is not clear what '{phrase.as_worded}' refers to.",
                "Name the thing, or ask within one conversation (--conversation).",
            )
        self.assume(f"'{phrase.as_worded}' refers to {listed(names)}.")
        subjects = []
        if len(names) <= _MAX_DETECTED_SINGLY:
            for name in names:
                found = yield from self.detect(name)
                subjects.append(found.details["class"])
        else:
            yield from self.detect(ANY_CLASS)
            subjects = [name for name in names if name in self.workspace.found]
            self.workspace.groups |= {name: (name,) for name in subjects}
        return tuple(subjects)

    def detect(self, words: str, *, for_counting: bool = False) -> Moves[Result]:
        """Look the words up in the map, and search the stored keyframes if that may find more."""
        part = part_named(words, self.workspace) or self._doorways_for_doors(words)
        if part:
            thought = "Walls and doorways are found in the depth, and not by a detector."
            return (yield from self.call_tool(thought, Structure(part=part), "Where they are."))
        search = VlmGround(phrase=words)
        searched = self._results.get((search, None))
        if searched:
            return searched
        try:
            found = yield from self.call_tool(
                f"I need to know whether '{words}' was seen, and in which views.",
                Detect(query=words),
                "The matching objects, with the keyframes and boxes that show them.",
            )
        except UnknownWordError:
            if self.workspace.has_images and not any(map(str.isdigit, words.split("_")[1:])):
                return (yield from self._search(search, "The memory lacks that word"))
            kind_and_class = self.workspace.names.kind_of(words)
            if for_counting or not kind_and_class:
                raise
            kind, class_name = kind_and_class
            self.assume(
                f"The {class_name} is taken to be the {kind}, which nothing confirms.", "low"
            )
            return (yield from self.detect(class_name))
        if not found.details["worth_searching"] or (found.chosen and not for_counting):
            return found
        try:
            return (yield from self._search(search, "Some views have not been examined for it"))
        except GapError as failure:
            self.assume(failure.gap, "medium")
            self._results[search, None] = found
            return found

    def _doorways_for_doors(self, words: str) -> str | None:
        """In a map that has doorways and no door, 'the door' means a doorway."""
        names = self.workspace.names
        if names.class_of(words) != "door" or not self.workspace.scene.has_structure:
            return None
        if any(item.is_present for item in names.members("door")) or not doorways(self.workspace):
            return None
        self.assume("No door is mapped, so the open doorways are meant.", "medium")
        return DOORWAY

    def _search(self, call: VlmGround, reason: str) -> Moves[Result]:
        expected = "Objects that several views show to be that, lifted and kept in the map."
        return (
            yield from self.call_tool(f"{reason}, so search the stored keyframes.", call, expected)
        )
