"""English plurals, and a dictionary that tells a typo from a real word that the map lacks."""

from collections.abc import Iterator
from functools import cache

from spellchecker import SpellChecker

_PLURAL_ENDINGS = [
    ("s", ""),
    # Only these endings take 'es', so 'tubes' is no plural of 'tub', nor 'canes' of 'can'.
    *((f"{ending}es", ending) for ending in ("s", "x", "z", "ch", "sh", "o")),
    ("ies", "y"),
    ("ves", "f"),
    ("ves", "fe"),
    ("ice", "ouse"),
]


@cache
def dictionary() -> SpellChecker:
    """Return the English dictionary. Loading takes 0.2 s, so use it only for unknown words."""
    return SpellChecker(distance=1)


def singular_forms(name: str) -> Iterator[str]:
    """Yield the name itself, and then each word that it could be the plural of."""
    yield name
    for plural, singular in _PLURAL_ENDINGS:
        if name.endswith(plural) and not name.endswith("ss"):
            yield name.removesuffix(plural) + singular


def singular(name: str) -> str:
    """Return the singular of a name outside the vocabulary: 'pool tables' gives 'pool table'."""
    *modifiers, last = name.split()
    if not last.endswith("s"):
        return name
    stems = dictionary().known(list(singular_forms(last))[1:])
    most_frequent = max(sorted(stems), key=dictionary().__getitem__, default=last)
    return " ".join([*modifiers, most_frequent])
