"""Remarks beside a question, such as 'I need a drink.', that cannot change its answer."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from s_agent_ros.agent.language.meaning.parts import involves_asker
from s_agent_ros.agent.language.queries import PositionQuery, Reading
from s_agent_ros.agent.language.tokens import tokenize
from s_agent_ros.agent.language.words import Word
from s_agent_ros.tools.names import Names

_SPEAKERS = {"i", "we", "my", "our", "that", "those"}
_RESTRICTING = {
    "only", "without", "ignore", "exclude", "skip", "forget", "instead", "unless", "mean", "meant",
    "moved", "removed", "added", "suppose", "imagine", "assume", "pretend", "if", "answer", "one",
    "ones", "yesterday", "tomorrow", "earlier", "before", "after", "last", "ago", "previously",
    "until", "since",
}  # fmt: skip
_ASKING = {
    "DIM", "UNIT", "LIMIT", "_COUNT", "_DISTANCE", "_WAY", "_WHICH_SIDE", "_HOW", "_EXCEPT",
    "RANK", "NEAREST",
}  # fmt: skip
_PLACING = {"_AT", "_SEATED", "SITTING", "_FACING", "_FACING_AWAY", "SIDE", "REL", "PLACE"}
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
        tokens = tokenize(remark, names, join_names=True)
        kinds, texts = {token.kind for token in tokens.symbols}, [word.text for word in remark]
        things = [
            it.text
            for it in tokenize(remark, names, join_names=False).symbols
            if it.kind == "NAME" and it.value
        ]
        things = [
            words if names.is_known(words) else re.sub(r"^\w+ing ", "", words) for words in things
        ]
        if (
            _RESTRICTING & set(texts)
            or _ASKING & kinds
            or len(things) > 1
            or "centers" in tokens.flags
        ):
            continue
        is_chatter = not (
            kinds & (_PLACING | {"WHICH", "_FROM", "_NOT"}) or things or texts[0].endswith("ly")
        )
        if not is_chatter and _SPEAKERS.isdisjoint(texts[:2]):
            continue
        if ("unit" in tokens.flags and "_NOT" not in kinds) or (
            things and "REL" in kinds and not tokens.symbols[-1].text.endswith(things[0])
        ):
            continue
        topic = [
            Word(text, " ")
            for thing in things
            for text in ("the", *thing.replace("_", " ").split())
        ]
        yield Aside(
            " ".join(texts),
            [*topic, *question],
            bool(things),
            bool(_PLACING & kinds) or bool(things),
        )
