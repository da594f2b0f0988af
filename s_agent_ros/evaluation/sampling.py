"""Choosing a sample of cases that is the same on every run."""

from collections.abc import Sequence
from typing import TypeVar

Case = TypeVar("Case")


def evenly_spaced(cases: Sequence[Case], count: int | None) -> list[Case]:
    """Return `count` of the cases, or all of them if `count` is None or there are no more."""
    if count is None or count >= len(cases):
        return list(cases)
    return [cases[number * len(cases) // count] for number in range(count)]
