"""Remarks beside a question, such as 'I need a drink.', that cannot change its answer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from s_agent_ros.agent.language.meaning.parts import involves_asker, parts_of_type, walk
from s_agent_ros.agent.language.queries import NounPhrase, PositionQuery, Reading
from s_agent_ros.agent.language.symbols import Tokens
from s_agent_ros.agent.language.tokens import tokenize
from s_agent_ros.agent.language.words import Word
from s_agent_ros.tools.wording.names import Names

_REMARK_OPENERS = {"i", "we", "my", "our", "that", "those"}
_RESTRICTING_WORDS = {
    "only", "without", "ignore", "exclude", "skip", "forget", "instead", "unless", "mean", "meant",
    "moved", "removed", "added", "suppose", "imagine", "assume", "pretend", "if", "answer", "one",
    "ones", "yesterday", "tomorrow", "earlier", "before", "after", "last", "ago", "previously",
    "until", "since",
}  # fmt: skip
_QUESTION_KINDS = {
    "DIM", "UNIT", "LIMIT", "_COUNT", "_DISTANCE", "_WAY", "_WHICH_SIDE", "_HOW", "_EXCEPT",
    "RANK", "NEAREST", "AREA", "SPAN", "SINCE", "REGION", "ONLY", "_TURN", "TIMES",
}  # fmt: skip
_LOCATING_KINDS = {
    "_AT",
    "_SEATED",
    "SITTING",
    "_FACING",
    "_FACING_AWAY",
    "SIDE",
    "REL",
    "PLACE",
    "AREA",
}
_WHOLE_MAP_WORDS = {"whole", "entire"}
_MAX_SPLITS_PER_END = 3


class Remark(NamedTuple):
    """A remark that was split off a question, and the rest of the question."""

    text: str
    question: Sequence[Word]
    """The remaining words. If the remark names an object, that name comes first, as a topic."""
    names_an_object: bool
    """Whether the question's 'it' must stand for an object of the remark."""
    may_locate_asker: bool
    names_a_place: bool = False
    """Whether the remark names a region or an object, which the question might be limited to."""
    classes: tuple[str, ...] = ()
    """The classes that the remark tells of, and that the question therefore must not be about."""

    def can_be_ignored_for(self, reading: Reading, names: Names) -> bool:
        """Return whether the remark has no bearing on this reading of the remaining words."""
        query = reading.query
        needs_asker = involves_asker(query) or (
            isinstance(query, PositionQuery) and query.relation != "location"
        )
        if self.may_locate_asker and needs_asker:
            return False
        if self.names_a_place and not self._stands_alone(reading, names):
            return False
        return reading.has_topic == self.names_an_object

    def _stands_alone(self, reading: Reading, names: Names) -> bool:
        """After 'The desk is a mess', 'How many cups are there?' may be about the desk."""
        told_of = {item.object_id for name in self.classes for item in names.members(name)}
        for phrase in parts_of_type(NounPhrase, tuple(walk(reading.query))):
            item = names.by_id(phrase.words)
            meant = [item] if item else names.members(names.class_of(phrase.words) or "")
            if phrase.refers_to != "name" or any(each.object_id in told_of for each in meant):
                return False
        is_everywhere = any(word.text in _WHOLE_MAP_WORDS for word in self.question)
        return is_everywhere or all(
            phrase.conditions
            or not (phrase.is_plural or phrase.superlative or phrase.article != "the")
            for phrase in reading.query.things
        )


def split_remarks(words: Sequence[Word], names: Names) -> Iterator[Remark]:
    """Yield each way to split a remark off the start or the end of the question."""
    pauses = [index for index, word in enumerate(words) if index > 0 and word.follows_a_pause]
    splits = [(words[:index], words[index:]) for index in pauses[:_MAX_SPLITS_PER_END]]
    # A closing 'in furlongs' or 'the red one' is part of the question; 'I forget' is not.
    for index in pauses[-_MAX_SPLITS_PER_END:]:
        if words[index].text in _REMARK_OPENERS:
            splits.append((words[index:], words[:index]))
    for remark, question in splits:
        tokens = tokenize(remark, names, join_names=False)
        texts = [word.text for word in remark]
        nouns = _known_nouns(tokens, names)
        classes = tuple(filter(None, map(names.class_of, _words_for_things(texts, nouns, names))))
        is_whole_sentence = any(
            re.search(r"[.!?;(]", part[0].separator) for part in (remark, question)
        )
        if is_whole_sentence and not _restricts(texts, tokens):
            yield Remark(" ".join(texts), question, False, True, True, classes)
        if _may_change_answer(texts, tokens, nouns) or (classes and not nouns):
            continue
        topic = [Word(text, " ") for noun in nouns for text in ("the", *re.split("[ _]", noun))]
        may_locate = bool(nouns) or any(token.kind in _LOCATING_KINDS for token in tokens.symbols)
        yield Remark(" ".join(texts), [*topic, *question], bool(nouns), may_locate)


def _known_nouns(tokens: Tokens, names: Names) -> list[str]:
    nouns = (token.text for token in tokens.symbols if token.kind == "NAME" and token.value)
    # In 'we keep losing mugs', the first word of the name 'losing mugs' is a verb.
    return [noun if names.is_known(noun) else re.sub(r"^\w+ing ", "", noun) for noun in nouns]


def _words_for_things(texts: list[str], nouns: list[str], names: Names) -> list[str]:
    return [*nouns, *(text for text in texts if names.members(names.class_of(text) or ""))]


def _restricts(texts: list[str], tokens: Tokens) -> bool:
    """Return whether a sentence asks something, or says how the question is to be taken."""
    kinds = {token.kind for token in tokens.symbols}
    opens_as_statement = texts[0] in (*_REMARK_OPENERS, "the")
    return bool(
        not opens_as_statement
        or _RESTRICTING_WORDS.intersection(texts)
        or kinds & (_QUESTION_KINDS - {"AREA", "REGION"} | {"WHICH"})
        or tokens.flags.keys() & {"centers", "unit", "top", "elevated"}
    )


def _may_change_answer(texts: list[str], tokens: Tokens, nouns: list[str]) -> bool:
    kinds = {token.kind for token in tokens.symbols}
    is_small_talk = not (
        kinds & {*_LOCATING_KINDS, "WHICH", "_FROM", "_NOT"} or nouns or texts[0].endswith("ly")
    )
    return bool(
        _RESTRICTING_WORDS.intersection(texts)
        or _QUESTION_KINDS & kinds
        or (not is_small_talk and _REMARK_OPENERS.isdisjoint(texts[:2]))
        or "centers" in tokens.flags
        # 'I don't do metres' asks for no unit.
        or ("unit" in tokens.flags and "_NOT" not in kinds)
        or len(nouns) > 1
        # 'The chair by something' cannot be reduced to the topic 'the chair'.
        or (
            nouns
            and kinds & {"REL", "SITTING", "WHICH"}
            and not tokens.symbols[-1].text.endswith(nouns[0])
        )
    )
