"""A figure that keeps its counts, so that it can be pooled with others."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Share:
    """A count out of a total. Adding two shares pools their cases."""

    count: int = 0
    total: int = 0

    @classmethod
    def of(cls, cases: Iterable[bool]) -> Share:
        outcomes = list(cases)
        return cls(sum(outcomes), len(outcomes))

    @property
    def rate(self) -> float | None:
        """None if there are no cases."""
        return self.count / self.total if self.total else None

    def to_dict(self) -> dict[str, float | None]:
        rate = None if self.rate is None else round(self.rate, 4)
        return {"count": self.count, "total": self.total, "rate": rate}

    def __add__(self, other: Share) -> Share:
        return Share(self.count + other.count, self.total + other.total)

    def __str__(self) -> str:
        return f"{self.rate:.0%} ({self.count}/{self.total})" if self.total else "-"
