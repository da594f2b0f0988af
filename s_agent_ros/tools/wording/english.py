"""Which strings are English words. A typo and a thing that the map lacks differ in just that."""

from collections.abc import Iterator
from functools import cache

from spellchecker import SpellChecker

_PLURAL_ENDINGS = [
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ves", "f"),
    ("ves", "fe"),
    ("ice", "ouse"),
]


@cache
def dictionary() -> SpellChecker:
    """Takes a fifth of a second to load, so ask it only about words that are otherwise unknown."""
    return SpellChecker(distance=1)


def singular_forms(name: str) -> Iterator[str]:
    """The name itself, then what it would be the plural of."""
    yield name
    for plural, singular in _PLURAL_ENDINGS:
        if name.endswith(plural) and not name.endswith("ss"):
            yield name.removesuffix(plural) + singular


def singular(name: str) -> str:
    """Of a name that no vocabulary lists: 'foosball tables' is 'foosball table'."""
    *modifiers, last = name.split()
    if not last.endswith("s"):
        return name
    stems = dictionary().known(list(singular_forms(last))[1:])
    return " ".join([*modifiers, max(sorted(stems), key=dictionary().__getitem__, default=last)])
