"""The outcome of one check."""

from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "error"]


class Finding(NamedTuple):
    check: str
    level: Level
    """An error leaves the map empty or wrong."""
    text: str
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.fix}".strip()

    @classmethod
    def of_fault(cls, check: str, message: str, level: Level = "error") -> "Finding":
        """From a message whose last sentence is its remedy."""
        cause, stop, remedy = f"{message.removesuffix('.')}.".rpartition(". ")
        return cls(check, level, f"{cause}.", remedy) if stop else cls(check, level, remedy)
