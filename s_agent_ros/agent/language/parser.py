"""Every way in which the grammar can read a question, and the simplest of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Any

from s_agent_ros.agent.language.asides import asides
from s_agent_ros.agent.language.grammar import Phrase, parse_kinds
from s_agent_ros.agent.language.meaning.parts import Nonsense, complexity
from s_agent_ros.agent.language.meaning.sentence import Meaning
from s_agent_ros.agent.language.queries import SET_ASIDE, NotUnderstoodError, Reading
from s_agent_ros.agent.language.tokens import Token, Tokens, tokenize
from s_agent_ros.agent.language.words import Word, words_of
from s_agent_ros.tools.wording.names import Names

_MAX_TOKENS, _MAX_WORDS = 32, 120
_MAX_MEANINGS = 40
"""Of any one phrase. It bounds the work on a question that is nested absurdly deep."""
_EXAMPLES = (
    "Ask one thing at a time about a count, a size, a distance, a direction, a place or a "
    "relation, as in 'How far is the sofa from the sink?', or configure the model planner."
)


def parse(question: str, names: Names, previous: Reading | None = None) -> list[Reading]:
    """The readings that are equally simple. `previous` completes a follow-up."""
    words, notes = words_of(question, names)
    if len(words) > _MAX_WORDS:
        raise NotUnderstoodError("The question has too many parts to understand.", _EXAMPLES)
    try:
        readings = _readings(words, names, previous)
    except NotUnderstoodError:
        if not (readings := _without_an_aside(words, names, previous)):
            raise
    return [replace(reading, notes=(*notes, *reading.notes)) for reading in readings]


def _without_an_aside(
    words: Sequence[Word], names: Names, previous: Reading | None
) -> list[Reading]:
    for aside in asides(words, names):
        with suppress(NotUnderstoodError):
            note = f"{SET_ASIDE} '{aside.text}'."
            return [
                replace(reading, notes=(note, *reading.notes))
                for reading in _readings(aside.question, names, previous)
                if aside.is_idle_for(reading)
            ]
    return []


def _readings(words: Sequence[Word], names: Names, previous: Reading | None) -> list[Reading]:
    # 'The sofa cushion' is one thing, but someone who types 'distance sofa sink' means two.
    is_terse = not any(word.text in ("the", "my", "a") for word in words)
    for join_names in (not is_terse, is_terse):
        tokens = tokenize(words, names, join_names=join_names)
        if len(tokens.symbols) > _MAX_TOKENS:
            raise NotUnderstoodError("The question has too many parts to understand.", _EXAMPLES)
        if region := next(
            (
                it.text
                for it in tokens.symbols
                if it.kind == "PLACE" and it.text in names.scene.regions
            ),
            None,
        ):
            raise NotUnderstoodError(
                f"The region '{region}' was not understood there.",
                f"Ask what is in the {region}, how many things are, or what has changed in it.",
            )
        if place := next((token for token in tokens.symbols if token.kind == "PLACE"), None):
            raise NotUnderstoodError(
                f"'{place.text}' was not understood: the map holds no walls or people, and rooms "
                "only as named regions that things are in.",
                "Name an object there, as in 'near the sink', or a region with `s-agent edit`.",
            )
        if vague := next((token for token in tokens.symbols if token.kind == "JUDGEMENT"), None):
            raise NotUnderstoodError(
                f"'{vague.text}' was not understood: it takes judgement.",
                "Ask for the sizes that would decide it, or configure the model planner.",
            )
        parsed, meaning = (
            parse_kinds(tuple(token.kind for token in tokens.symbols)),
            Meaning(tokens, names, previous),
        )
        if parsed.whole and (readings := _Interpreter(meaning, tokens.symbols).of(parsed.whole)):
            least = min(map(complexity, readings))
            return [reading for reading in readings if complexity(reading) == least]
    raise _not_understood(tokens, parsed.reached, meaning.complaint)


def _not_understood(tokens: Tokens, stuck_at: int, complaint: str) -> NotUnderstoodError:
    unknown = [f"'{it.text}'" for it in tokens.symbols if it.kind == "NAME" and not it.value]
    if not complaint and unknown:
        complaint = f"It has no rule for {' or '.join(unknown)} there."
    elif not complaint and 0 < stuck_at < len(tokens.symbols):
        complaint = f"The trouble starts at '{tokens.symbols[stuck_at].text}'."
    return NotUnderstoodError(f"The question was not understood. {complaint}".strip(), _EXAMPLES)


class _Interpreter:
    """Gives each phrase its meanings. A rule's method drops one by raising Nonsense."""

    def __init__(self, meaning: Meaning, tokens: Sequence[Token]) -> None:
        self._meaning = meaning
        self._tokens = tokens
        self._known: dict[Phrase, list[Any]] = {}

    def of(self, part: Phrase | int) -> list[Any]:
        if isinstance(part, int):
            return [self._tokens[part]]
        if part not in self._known:
            distinct = self._known[part] = []
            for method, parts in part.ways:
                for meanings in islice(product(*map(self.of, parts)), _MAX_MEANINGS):
                    with suppress(Nonsense):
                        meaning = getattr(self._meaning, method)(*meanings)
                        if len(distinct) < _MAX_MEANINGS and meaning not in distinct:
                            distinct.append(meaning)
        return self._known[part]
