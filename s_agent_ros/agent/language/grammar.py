"""Running grammar.ebnf: every way in which it covers a list of tokens.

A memoised descent takes a millisecond or two here, where Lark's Earley parser takes a hundred.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

_SHAPES_REMEMBERED = 100
_MAX_WAYS = 400
"""Of matching one phrase. It bounds the work on a question that is nested absurdly deep."""


class _Term(NamedTuple):
    symbol: str | tuple[_Form, ...]
    repeat: str


class _Form(NamedTuple):
    terms: tuple[_Term, ...]
    alias: str


class Phrase:
    """A rule over one stretch of tokens. Each way names a method, and holds the parts for it."""

    def __init__(self) -> None:
        self.ways: list[tuple[str, Parts]] = []


Parts = tuple[Phrase | int, ...]
"""A number is a token's place."""
_Matches = list[tuple[int, Parts]]


class Parse:
    def __init__(self, kinds: Sequence[str]) -> None:
        self._kinds = kinds
        self._known: dict[tuple[str, int], _Matches] = {}
        self.reached = 0
        """The first token that no rule could take."""
        whole = (parts for end, parts in self._rule("start", 0) if end == len(kinds))
        self.whole = next((parts[0] for parts in whole), None)

    def _rule(self, name: str, start: int) -> _Matches:
        if (name, start) not in self._known:
            found = [(form.alias, it) for form in _rules()[name] for it in self._form(form, start)]
            phrases: dict[int, Phrase] = defaultdict(Phrase)
            for alias, (end, parts) in found:
                phrases[end].ways.append((alias or name, parts))
            is_inlined = name.startswith("_")
            self._known[name, start] = (
                [match for _, match in found]
                if is_inlined
                else [(end, (it,)) for end, it in phrases.items()]
            )
        return self._known[name, start]

    def _form(self, form: _Form, start: int) -> _Matches:
        matches: _Matches = [(start, ())]
        for term in form.terms:
            kept = matches if term.repeat in ("?", "*") else []
            while matches := self._extended(matches, term.symbol):
                kept = kept + matches
                if term.repeat not in ("*", "+"):
                    break
            if not (matches := kept[:_MAX_WAYS]):
                break
        return matches

    def _extended(self, matches: _Matches, symbol: str | tuple[_Form, ...]) -> _Matches:
        longer = [
            (end, parts + more) for at, parts in matches for end, more in self._symbol(symbol, at)
        ]
        return longer[:_MAX_WAYS]

    def _symbol(self, symbol: str | tuple[_Form, ...], at: int) -> _Matches:
        if not isinstance(symbol, str):
            return [match for form in symbol for match in self._form(form, at)]
        if symbol.islower():
            return self._rule(symbol, at)
        if at == len(self._kinds) or self._kinds[at] != symbol:
            return []
        self.reached = max(self.reached, at + 1)
        return [(at + 1, () if symbol.startswith("_") else (at,))]


parse_kinds = lru_cache(_SHAPES_REMEMBERED)(Parse)
"""A robot is asked the same shapes of question again and again."""


@cache
def _rules() -> dict[str, tuple[_Form, ...]]:
    text = Path(__file__).with_name("grammar.ebnf").read_text(encoding="utf-8")
    _, *entries = re.split(r"^(\w+):", re.sub("//.*", "", text), flags=re.MULTILINE)
    bodies = (deque(re.findall(r"-> \w+|\w+|\S", f"{body})")) for body in entries[1::2])
    return dict(zip(entries[::2], map(_forms, bodies), strict=True))


def _forms(items: deque[str]) -> tuple[_Form, ...]:
    """Takes the items up to the closing bracket."""
    forms, terms, alias = [], list[_Term](), ""
    while True:
        item = items.popleft()
        if item in ("|", ")"):
            forms.append(_Form(tuple(terms), alias))
            if item == ")":
                return tuple(forms)
            terms, alias = [], ""
        elif item in ("?", "*", "+"):
            terms[-1] = terms[-1]._replace(repeat=item)
        elif item.startswith("->"):
            alias = item.split()[1]
        else:
            terms.append(_Term(_forms(items) if item == "(" else item, ""))
