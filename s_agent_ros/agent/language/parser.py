"""Parsing a question: find every reading that the grammar allows, and keep the simplest."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Any

from s_agent_ros.agent.language.grammar import ParseNode, parse_kinds
from s_agent_ros.agent.language.meaning.parts import InvalidReadingError, complexity, has_pronoun
from s_agent_ros.agent.language.meaning.sentence import SentenceRules
from s_agent_ros.agent.language.queries import IGNORED_NOTE_PREFIX, NotUnderstoodError, Reading
from s_agent_ros.agent.language.remarks import split_remarks
from s_agent_ros.agent.language.symbols import Token, Tokens
from s_agent_ros.agent.language.tokens import tokenize
from s_agent_ros.agent.language.verbs import find_verb
from s_agent_ros.agent.language.words import Word, split_words
from s_agent_ros.tools.wording.names import Names

_MAX_TOKENS = 32
_MAX_WORDS = 120
# This limit on the meanings of one phrase bounds the work on a very deeply nested question.
_MAX_MEANINGS = 40
_CORRECTION = re.compile(
    r"[,.?] *(?:(?:sorry|no|oops),? +)*(?:i meant?|no,? wait)\b,?", re.IGNORECASE
)
# A correction after no more words than this, as in 'Oh no, I mean', is of the previous question.
_MAX_OPENING_WORDS = 2
# The rules cannot answer a question with one of these symbols. Each has its reason and advice.
_REFUSALS = {
    "PLACE": (
        "the map holds no people, and cannot use that place here",
        "Name an object there, as in 'near the sink', or a region with `s-agent edit`.",
    ),
    "JUDGEMENT": (
        "it takes judgement",
        "Ask for the sizes that would decide it, or configure the model planner.",
    ),
}
_GENERAL_ADVICE = (
    "Ask one thing at a time about a count, a size, a distance, a direction, a place, a room, a "
    "route or a relation, as in 'How far is the sofa from the sink?', or configure the model "
    "planner."
)


def parse(question: str, names: Names, previous: Reading | None = None) -> list[Reading]:
    """Return the simplest readings, which tie. A follow-up is completed from `previous`."""
    # 'How tall is the fridge, sorry, I mean the shelf?' is a question and its follow-up in one.
    corrected, *correction = _CORRECTION.split(question, maxsplit=1)
    if correction and len(corrected.split()) > _MAX_OPENING_WORDS:
        return parse(f"what about {correction[0]}", names, parse(corrected, names, previous)[0])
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
            readings = [
                replace(reading, notes=(note, *reading.notes))
                for reading in _readings(remark.question, names, previous)
                if remark.can_be_ignored_for(reading, names)
            ]
            if readings:
                return readings
    return []


def _readings(words: Sequence[Word], names: Names, previous: Reading | None) -> list[Reading]:
    # 'The sofa cushion' is one object, but someone who types 'distance sofa sink' means two.
    is_terse = not any(word.text in ("the", "my", "a") for word in words)
    for join_names in (not is_terse, is_terse):
        tokens = tokenize(words, names, join_names=join_names)
        _refuse_unsupported(tokens)
        parsed = parse_kinds(tuple(token.kind for token in tokens.symbols))
        rules = SentenceRules(tokens, names, previous)
        if parsed.root is None:
            continue
        readings = _Interpreter(rules, tokens.symbols).meanings_of(parsed.root)
        # A verb is never searched for as a thing.
        verb = find_verb(tokens, names)
        if verb:
            raise NotUnderstoodError(f"The verb '{verb}' was not understood.", _GENERAL_ADVICE)
        if previous is None:
            # With no question before it, 'it' has a meaning only where a rule has given it one.
            readings = [reading for reading in readings if not has_pronoun(reading)] or readings
        if readings:
            least = min(map(complexity, readings))
            return [reading for reading in readings if complexity(reading) == least]
    raise _not_understood(tokens, parsed.first_unmatched, rules.rejection_reason)


def _refuse_unsupported(tokens: Tokens) -> None:
    """Raise if the question is too long, or has a word that the grammar never accepts."""
    if len(tokens.symbols) > _MAX_TOKENS:
        raise NotUnderstoodError("The question has too many parts to understand.", _GENERAL_ADVICE)
    for token in tokens.symbols:
        if token.kind in _REFUSALS:
            reason, advice = _REFUSALS[token.kind]
            raise NotUnderstoodError(f"'{token.text}' was not understood: {reason}.", advice)


def _not_understood(tokens: Tokens, first_unmatched: int, reason: str) -> NotUnderstoodError:
    symbols = tokens.symbols
    unknown = [
        f"'{token.text}'"
        for token in symbols
        if token.kind == "UNSUPPORTED" or (token.kind == "NAME" and not token.value)
    ]
    if not reason and unknown:
        reason = f"It has no rule for {' or '.join(unknown)} there."
    elif not reason and 0 < first_unmatched < len(symbols):
        reason = f"The trouble starts at '{symbols[first_unmatched].text}'."
    elif not reason and symbols:
        words = ", ".join(dict.fromkeys(f"'{token.text}'" for token in symbols))
        reason = f"It has no rule for these words together: {words}."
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
