"""The table in lexicon.txt."""

import re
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
    _expansions.cache_clear()
    return table


@cache
def function_words() -> frozenset[str]:
    return frozenset(word for phrase in phrases() for word in phrase)


@cache
def _expansions(pattern: str) -> tuple[str, ...]:
    if not (choice := _INNERMOST_CHOICE.search(pattern)):
        return (pattern,)
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    expanded = (
        it for option in choice[1].split("|") for it in _expansions(before + option + after)
    )
    return tuple(dict.fromkeys(expanded))
