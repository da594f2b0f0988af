"""A parser for grammar.ebnf, which finds every way in which the grammar covers a list of tokens.

This memoised recursive descent takes a millisecond or two. Lark's Earley parser takes a hundred.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

_PARSES_CACHED = 100
# This limit on the matches of one alternative bounds the work on a very deeply nested question.
_MAX_MATCHES = 400


class _Term(NamedTuple):
    """A symbol or a bracketed group, with its repeat mark: '?', '*', '+' or none."""

    symbol: str | tuple[_Alternative, ...]
    repeat: str


class _Alternative(NamedTuple):
    """One alternative of a rule. A non-empty alias names a method other than the rule's own."""

    terms: tuple[_Term, ...]
    alias: str


class ParseNode:
    """One rule matched over one span of tokens."""

    def __init__(self) -> None:
        self.derivations: list[tuple[str, Children]] = []
        """Each way to match the span: the name of a method, and the children to pass to it."""


Children = tuple[ParseNode | int, ...]
"""A child is a node, or the index of a token."""
_Matches = list[tuple[int, Children]]
"""Each match is the index at which it ends, and its children."""


class Parse:
    """All the parse trees of a sequence of token kinds. `root` is None if there are none."""

    def __init__(self, kinds: Sequence[str]) -> None:
        self._kinds = kinds
        self._memo: dict[tuple[str, int], _Matches] = {}
        self.first_unmatched = 0
        """The index of the first token that no rule could match."""
        roots = [children[0] for end, children in self._match_rule("start", 0) if end == len(kinds)]
        self.root = roots[0] if roots else None

    def _match_rule(self, name: str, start: int) -> _Matches:
        if (name, start) not in self._memo:
            matches: _Matches = []
            nodes: dict[int, ParseNode] = defaultdict(ParseNode)
            for alternative in _rules()[name]:
                for end, children in self._match_alternative(alternative, start):
                    matches.append((end, children))
                    nodes[end].derivations.append((alternative.alias or name, children))
            # A rule with a leading underscore gets no node, and passes its children to its parent.
            if not name.startswith("_"):
                matches = [(end, (node,)) for end, node in nodes.items()]
            self._memo[name, start] = matches
        return self._memo[name, start]

    def _match_alternative(self, alternative: _Alternative, start: int) -> _Matches:
        matches: _Matches = [(start, ())]
        for term in alternative.terms:
            kept = matches if term.repeat in ("?", "*") else []
            while matches := self._extend(matches, term.symbol):
                kept = kept + matches
                if term.repeat not in ("*", "+"):
                    break
            matches = kept[:_MAX_MATCHES]
            if not matches:
                break
        return matches

    def _extend(self, matches: _Matches, symbol: str | tuple[_Alternative, ...]) -> _Matches:
        extended = [
            (end, children + more_children)
            for start, children in matches
            for end, more_children in self._match_symbol(symbol, start)
        ]
        return extended[:_MAX_MATCHES]

    def _match_symbol(self, symbol: str | tuple[_Alternative, ...], start: int) -> _Matches:
        if not isinstance(symbol, str):
            return [
                match
                for alternative in symbol
                for match in self._match_alternative(alternative, start)
            ]
        if symbol.islower():
            return self._match_rule(symbol, start)
        if start == len(self._kinds) or self._kinds[start] != symbol:
            return []
        self.first_unmatched = max(self.first_unmatched, start + 1)
        return [(start + 1, () if symbol.startswith("_") else (start,))]


parse_kinds = lru_cache(_PARSES_CACHED)(Parse)
"""Parses are cached, because many questions have the same sequence of token kinds."""


@cache
def _rules() -> dict[str, tuple[_Alternative, ...]]:
    text = Path(__file__).with_name("grammar.ebnf").read_text(encoding="utf-8")
    _, *entries = re.split(r"^(\w+):", re.sub("//.*", "", text), flags=re.MULTILINE)
    bodies = (deque(re.findall(r"-> \w+|\w+|\S", f"{body})")) for body in entries[1::2])
    return dict(zip(entries[::2], map(_read_alternatives, bodies), strict=True))


def _read_alternatives(items: deque[str]) -> tuple[_Alternative, ...]:
    """Consume the items up to the closing bracket, and return the alternatives among them."""
    alternatives, terms, alias = [], list[_Term](), ""
    while True:
        item = items.popleft()
        if item in ("|", ")"):
            alternatives.append(_Alternative(tuple(terms), alias))
            if item == ")":
                return tuple(alternatives)
            terms, alias = [], ""
        elif item in ("?", "*", "+"):
            terms[-1] = terms[-1]._replace(repeat=item)
        elif item.startswith("->"):
            alias = item.split()[1]
        else:
            terms.append(_Term(_read_alternatives(items) if item == "(" else item, ""))
