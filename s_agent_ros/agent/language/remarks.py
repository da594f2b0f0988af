"""Remarks beside a question, such as 'I need a drink.', that cannot change its answer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from s_agent_ros.agent.language.meaning.parts import involves_asker, walk
from s_agent_ros.agent.language.queries import PositionQuery, Reading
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
    may_locate_asker: bool
    names_a_region: bool

    def can_be_ignored_for(self, reading: Reading) -> bool:
        """Return whether the remark has no bearing on this reading of the remaining words."""
        query = reading.query
        needs_asker = involves_asker(query) or (
            isinstance(query, PositionQuery) and query.relation != "location"
        )
        if self.may_locate_asker and needs_asker:
            return False
        # After 'I am in the kitchen', a question may be about the kitchen unless it says otherwise.
        has_own_scope = any(getattr(part, "region_name", "") for part in walk(query)) or any(
            word.text in _WHOLE_MAP_WORDS for word in self.question
        )
        if self.names_a_region and not has_own_scope:
            return False
        return reading.has_topic == self.names_an_object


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
        names_region = [token.kind for token in tokens.symbols] == ["_AT", "REGION"]
        if not names_region and _may_change_answer(texts, tokens, nouns):
            continue
        topic = [Word(text, " ") for noun in nouns for text in ("the", *re.split("[ _]", noun))]
        may_locate = bool(nouns) or any(token.kind in _LOCATING_KINDS for token in tokens.symbols)
        yield Remark(" ".join(texts), [*topic, *question], bool(nouns), may_locate, names_region)


def _known_nouns(tokens: Tokens, names: Names) -> list[str]:
    nouns = (token.text for token in tokens.symbols if token.kind == "NAME" and token.value)
    # In 'we keep losing mugs', the first word of the name 'losing mugs' is a verb.
    return [noun if names.is_known(noun) else re.sub(r"^\w+ing ", "", noun) for noun in nouns]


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
