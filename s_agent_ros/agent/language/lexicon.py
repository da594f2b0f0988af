"""The table in lexicon.txt."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

Symbols = tuple[tuple[str, str], ...]
"""Each symbol with its value."""

_INNERMOST_CHOICE = re.compile(r"\(([^()]*)\)")


@cache
def phrases() -> dict[tuple[str, ...], Symbols]:
    """A phrase listed twice has its later meaning."""
    table: dict[tuple[str, ...], Symbols] = {}
    symbols: Symbols = ()
    for line in Path(__file__).with_name("lexicon.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            symbols = tuple(part.partition(":")[::2] for part in line.strip("[]").split())
        elif line and not line.startswith("#"):
            for pattern in line.split(", "):
                table |= {tuple(phrase.split()): symbols for phrase in _expansions(pattern)}
    return table


@cache
def function_words() -> frozenset[str]:
    return frozenset(word for phrase in phrases() for word in phrase)


def _expansions(pattern: str) -> Iterator[str]:
    if not (choice := _INNERMOST_CHOICE.search(pattern)):
        yield pattern
        return
    for option in choice[1].split("|"):
        yield from _expansions(pattern[: choice.start()] + option + pattern[choice.end() :])
