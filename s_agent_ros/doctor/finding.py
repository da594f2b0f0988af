"""The type in which every check reports its outcome."""

from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "error"]


class Finding(NamedTuple):
    """The outcome of one check, with the fix if something is wrong."""

    check: str
    level: Level
    """An error leaves the map empty or wrong."""
    text: str
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.fix}".strip()

    @classmethod
    def from_message(cls, check: str, message: str, level: Level = "error") -> "Finding":
        """Split an error message into cause and fix. Of several sentences, the last is the fix."""
        cause, separator, last_sentence = f"{message.removesuffix('.')}.".rpartition(". ")
        if not separator:
            return cls(check, level, last_sentence)
        return cls(check, level, f"{cause}.", last_sentence)
