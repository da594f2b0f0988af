"""Parsing a question: find every reading that the grammar allows, and keep the simplest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Any

from s_agent_ros.agent.language.grammar import ParseNode, parse_kinds
from s_agent_ros.agent.language.meaning.parts import InvalidReadingError, complexity
from s_agent_ros.agent.language.meaning.sentence import SentenceRules
from s_agent_ros.agent.language.queries import IGNORED_NOTE_PREFIX, NotUnderstoodError, Reading
from s_agent_ros.agent.language.remarks import split_remarks
from s_agent_ros.agent.language.tokens import Token, Tokens, tokenize
from s_agent_ros.agent.language.words import Word, split_words
from s_agent_ros.tools.wording.names import Names

_MAX_TOKENS = 32
_MAX_WORDS = 120
# This limit on the meanings of one phrase bounds the work on a very deeply nested question.
_MAX_MEANINGS = 40
_GENERAL_ADVICE = (
    "Ask one thing at a time about a count, a size, a distance, a direction, a place or a "
    "relation, as in 'How far is the sofa from the sink?', or configure the model planner."
)


def parse(question: str, names: Names, previous: Reading | None = None) -> list[Reading]:
    """Return the simplest readings, which tie. A follow-up is completed from `previous`."""
    words, notes = split_words(question, names)
    if len(words) > _MAX_WORDS:
        raise NotUnderstoodError("The question has too many parts to understand.", _GENERAL_ADVICE)
    try:
        readings = _readings(words, names, previous)
    except NotUnderstoodError:
        readings = _readings_without_remark(words, names, previous)
        if not readings:
            raise
    return [replace(reading, notes=(*notes, *reading.notes)) for reading in readings]


def _readings_without_remark(
    words: Sequence[Word], names: Names, previous: Reading | None
) -> list[Reading]:
    for remark in split_remarks(words, names):
        with suppress(NotUnderstoodError):
            note = f"{IGNORED_NOTE_PREFIX} '{remark.text}'."
            return [
                replace(reading, notes=(note, *reading.notes))
                for reading in _readings(remark.question, names, previous)
                if remark.can_be_ignored_for(reading)
            ]
    return []


def _readings(words: Sequence[Word], names: Names, previous: Reading | None) -> list[Reading]:
    # 'The sofa cushion' is one object, but someone who types 'distance sofa sink' means two.
    is_terse = not any(word.text in ("the", "my", "a") for word in words)
    for join_names in (not is_terse, is_terse):
        tokens = tokenize(words, names, join_names=join_names)
        _refuse_unsupported(tokens.symbols, names)
        parsed = parse_kinds(tuple(token.kind for token in tokens.symbols))
        rules = SentenceRules(tokens, names, previous)
        if parsed.root is None:
            continue
        readings = _Interpreter(rules, tokens.symbols).meanings_of(parsed.root)
        if readings:
            least = min(map(complexity, readings))
            return [reading for reading in readings if complexity(reading) == least]
    raise _not_understood(tokens, parsed.first_unmatched, rules.rejection_reason)


def _refuse_unsupported(symbols: Sequence[Token], names: Names) -> None:
    """Raise if the question is too long, or has a word that the grammar never accepts."""
    if len(symbols) > _MAX_TOKENS:
        raise NotUnderstoodError("The question has too many parts to understand.", _GENERAL_ADVICE)
    places = [token.text for token in symbols if token.kind == "PLACE"]
    regions = [place for place in places if place in names.scene.regions]
    judgements = [token.text for token in symbols if token.kind == "JUDGEMENT"]
    if regions:
        raise NotUnderstoodError(
            f"The region '{regions[0]}' was not understood there.",
            f"Ask what is in the {regions[0]}, how many things are, or what has changed in it.",
        )
    if places:
        raise NotUnderstoodError(
            f"'{places[0]}' was not understood: the map holds no walls or people, and rooms "
            "only as named regions that things are in.",
            "Name an object there, as in 'near the sink', or a region with `s-agent edit`.",
        )
    if judgements:
        raise NotUnderstoodError(
            f"'{judgements[0]}' was not understood: it takes judgement.",
            "Ask for the sizes that would decide it, or configure the model planner.",
        )


def _not_understood(tokens: Tokens, first_unmatched: int, reason: str) -> NotUnderstoodError:
    symbols = tokens.symbols
    unknown = [f"'{token.text}'" for token in symbols if token.kind == "NAME" and not token.value]
    if not reason and unknown:
        reason = f"It has no rule for {' or '.join(unknown)} there."
    elif not reason and 0 < first_unmatched < len(symbols):
        reason = f"The trouble starts at '{symbols[first_unmatched].text}'."
    return NotUnderstoodError(f"The question was not understood. {reason}".strip(), _GENERAL_ADVICE)


class _Interpreter:
    """Computes each parse node's meanings, by calling the methods named after the rules."""

    def __init__(self, rules: SentenceRules, tokens: Sequence[Token]) -> None:
        self._rules = rules
        self._tokens = tokens
        self._meanings: dict[ParseNode, list[Any]] = {}

    def meanings_of(self, node: ParseNode | int) -> list[Any]:
        """Return a node's distinct meanings, less those that a rule's method rejects."""
        if isinstance(node, int):
            return [self._tokens[node]]
        if node not in self._meanings:
            distinct = self._meanings[node] = []
            for method, children in node.derivations:
                for parts in islice(product(*map(self.meanings_of, children)), _MAX_MEANINGS):
                    with suppress(InvalidReadingError):
                        meaning = getattr(self._rules, method)(*parts)
                        if len(distinct) < _MAX_MEANINGS and meaning not in distinct:
                            distinct.append(meaning)
        return self._meanings[node]
