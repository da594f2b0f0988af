"""What the earlier turns of a conversation leave for a follow-up and its pronouns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import SEARCH_QUERIES, substituted, walk
from s_agent_ros.agent.language.parser import parse
from s_agent_ros.agent.language.queries import ASKER, NotUnderstoodError, NounPhrase, Reading
from s_agent_ros.agent.planning import Turn
from s_agent_ros.tools.wording.names import ANY_CLASS, Names

Referents = tuple[str, ...]
"""Object ids, or a detected class name that stands for all the objects of that class."""


@dataclass(frozen=True)
class Conversation:
    """The last question, and the objects that 'it', 'they' and 'one' may now stand for."""

    previous: Reading | None = None
    focus_ids: Referents = ()
    """The objects that the last answer was about."""
    group: Referents = ()
    """The objects under discussion: the options of a choice, or those asked about in turn."""
    topic: str | None = None
    """The class that the last question was about."""

    @classmethod
    def of(cls, turns: Sequence[Turn], names: Names) -> "Conversation":
        conversation = cls()
        for turn in turns:
            conversation = conversation._after(turn, names)
        return conversation

    def referents(self, pronoun: NounPhrase) -> Referents:
        """Return what a pronoun stands for, or nothing if that is not clear."""
        if pronoun.earlier_referents is not None:
            return pronoun.earlier_referents
        is_several = pronoun.is_plural or pronoun.words == "one"
        if is_several and len(self.group) > 1:
            return self.group
        if self.topic and len(self.focus_ids) <= (pronoun.words == "one"):
            return (self.topic,)
        return self.focus_ids if is_several or len(self.focus_ids) == 1 else ()

    def _after(self, turn: Turn, names: Names) -> "Conversation":
        try:
            reading = parse(turn.question, names, self.previous)[0]
        except NotUnderstoodError:
            return Conversation(focus_ids=turn.focus_ids)
        # A follow-up takes over this question's pronouns, which must keep what they mean here.
        for part in walk(reading):
            if isinstance(part, NounPhrase):
                reading = substituted(reading, part, self._pinned(part))
        group = self._group_after(reading.query, turn.focus_ids)
        return Conversation(reading, turn.focus_ids, group, _topic(reading.query, names))

    def _pinned(self, phrase: NounPhrase) -> NounPhrase:
        if phrase.refers_to == "focus":
            phrase = replace(phrase, earlier_referents=self.referents(phrase))
        if phrase.article in ("other", "that") and phrase.earlier_focus_ids is None:
            phrase = replace(phrase, earlier_focus_ids=self.focus_ids)
        return phrase

    def _group_after(self, query: queries.Query, focus_ids: Referents) -> Referents:
        if isinstance(query, queries.IdentifyQuery):
            # After 'Which of them is taller?', 'they' are still the same ones.
            subject = query.things[0]
            return (subject.superlative and subject.earlier_referents) or ()
        if isinstance(query, SEARCH_QUERIES):
            return ()
        things = [phrase for phrase in query.things if phrase != ASKER]
        named = tuple(name for each in things for name in each.earlier_referents or (each.words,))
        if len(named) > 1 and not any(each.conditions or each.superlative for each in things):
            return named
        if len(things) > 1 or len(focus_ids) > 1:
            return ()
        is_same_kind = self.previous is not None and type(self.previous.query) is type(query)
        return tuple(dict.fromkeys((*(self.group if is_same_kind else ()), *focus_ids)))


def _topic(query: queries.Query, names: Names) -> str | None:
    for phrase in query.things:
        if phrase.refers_to == "name" and phrase.words != ANY_CLASS:
            item = names.by_id(phrase.words)
            return item.class_name if item else phrase.words
    return None
