"""Reading the table of phrases in lexicon.txt."""

import re
from functools import cache
from pathlib import Path

Symbols = tuple[tuple[str, str], ...]
"""The symbols that a phrase stands for, each as a kind and a value."""

_INNERMOST_CHOICE = re.compile(r"\(([^()]*)\)")


@cache
def phrase_table() -> dict[tuple[str, ...], Symbols]:
    """Map each phrase's words to its symbols. If a phrase is listed twice, the later entry wins."""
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
    """Return every word that occurs in a phrase of the lexicon."""
    return frozenset(word for phrase in phrase_table() for word in phrase)


@cache
def _expansions(pattern: str) -> tuple[str, ...]:
    """Return every phrase that a pattern with choices, such as 'how (wide|broad)', stands for."""
    choice = _INNERMOST_CHOICE.search(pattern)
    if not choice:
        return (pattern,)
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    expanded = (
        phrase for option in choice[1].split("|") for phrase in _expansions(before + option + after)
    )
    return tuple(dict.fromkeys(expanded))
