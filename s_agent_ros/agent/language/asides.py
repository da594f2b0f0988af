"""Remarks beside a question, such as 'I need a drink.', that cannot change its answer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from s_agent_ros.agent.language.meaning.parts import involves_asker
from s_agent_ros.agent.language.queries import PositionQuery, Reading
from s_agent_ros.agent.language.tokens import Tokens, tokenize
from s_agent_ros.agent.language.words import Word
from s_agent_ros.tools.wording.names import Names

_SPEAKERS = {"i", "we", "my", "our", "that", "those"}
_RESTRICTING = {
    "only", "without", "ignore", "exclude", "skip", "forget", "instead", "unless", "mean", "meant",
    "moved", "removed", "added", "suppose", "imagine", "assume", "pretend", "if", "answer", "one",
    "ones", "yesterday", "tomorrow", "earlier", "before", "after", "last", "ago", "previously",
    "until", "since",
}  # fmt: skip
_ASKING = {
    "DIM", "UNIT", "LIMIT", "_COUNT", "_DISTANCE", "_WAY", "_WHICH_SIDE", "_HOW", "_EXCEPT",
    "RANK", "NEAREST", "AREA", "SPAN", "SINCE",
}  # fmt: skip
_PLACING = {"_AT", "_SEATED", "SITTING", "_FACING", "_FACING_AWAY", "SIDE", "REL", "PLACE", "AREA"}
_MAX_TRIES = 3


class Aside(NamedTuple):
    text: str
    question: Sequence[Word]
    """What remains, led by the thing that the remark names, if it names one."""
    names_a_thing: bool
    may_place_the_asker: bool

    def is_idle_for(self, reading: Reading) -> bool:
        query = reading.query
        needs_asker = involves_asker(query) or (
            isinstance(query, PositionQuery) and query.relation != "location"
        )
        return reading.has_topic == self.names_a_thing and not (
            self.may_place_the_asker and needs_asker
        )


def asides(words: Sequence[Word], names: Names) -> Iterator[Aside]:
    """The ways to split a remark off the start or the end."""
    pauses = [at for at, word in enumerate(words) if at and word.follows_a_pause]
    splits = [(words[:at], words[at:]) for at in pauses[:_MAX_TRIES]]
    # A closing 'in furlongs' or 'the red one' is part of the question; 'I forget' is not.
    splits += [
        (words[at:], words[:at]) for at in pauses[-_MAX_TRIES:] if words[at].text in _SPEAKERS
    ]
    for remark, question in splits:
        tokens = tokenize(remark, names, join_names=False)
        texts, things = [word.text for word in remark], _things(tokens, names)
        if not _may_matter(texts, tokens, things):
            topic = [Word(text, " ") for it in things for text in ("the", *re.split("[ _]", it))]
            may_place = bool(things) or any(it.kind in _PLACING for it in tokens.symbols)
            yield Aside(" ".join(texts), [*topic, *question], bool(things), may_place)


def _things(tokens: Tokens, names: Names) -> list[str]:
    """In 'we keep losing mugs', the first word of the name is a verb."""
    named = (it.text for it in tokens.symbols if it.kind == "NAME" and it.value)
    return [words if names.is_known(words) else re.sub(r"^\w+ing ", "", words) for words in named]


def _may_matter(texts: list[str], tokens: Tokens, things: list[str]) -> bool:
    kinds = {token.kind for token in tokens.symbols}
    is_chatter = not (
        kinds & {*_PLACING, "WHICH", "_FROM", "_NOT"} or things or texts[0].endswith("ly")
    )
    return bool(
        _RESTRICTING.intersection(texts)
        or _ASKING & kinds
        or (not is_chatter and _SPEAKERS.isdisjoint(texts[:2]))
        or "centers" in tokens.flags
        # 'I don't do metres' asks for no unit.
        or ("unit" in tokens.flags and "_NOT" not in kinds)
        or things[1:]
        # 'The chair by something' is more than the chair.
        or (things and "REL" in kinds and not tokens.symbols[-1].text.endswith(things[0]))
    )
