"""The symbols and flags that the words of a question stand for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

NOUN_KINDS = {"NAME", "ANYTHING", "ONE"}
HAVING_WORDS = {"has", "have", "having", "got"}
MODIFIER_KINDS = {"RANK", "SIZED", "NEAREST", "NUMBER", "ORDINAL", "STATE"}
QUESTION_KINDS = {
    "DIM", "_DISTANCE", "_WHERE", "_COUNT", "_ANGLE", "BEARING", "_WAY", "_DIFFERENCE",
    "_ORIENTATION", "_HOW", "WHICH", "_WHICH_SIDE",
}  # fmt: skip


@dataclass(frozen=True)
class Token:
    """A phrase of the question, with the symbol (`kind`) and value that the lexicon gives it."""

    kind: str
    value: str
    text: str
    """The phrase as it is worded in the question."""
    is_attached: bool = False
    """Whether the token directly follows the previous token, with no filler or comma between."""
    article: str = "the"
    separator: str = " "
    lead_in: tuple[str, ...] = ()
    """The fillers, articles and flags between the previous symbol and this one."""
    follows_a_verb: bool = False
    follows_a_pause: bool = False
    """Whether punctuation, such as a comma, separates the token from the previous token."""

    @property
    def has_determiner(self) -> bool:
        return not {"the", "my", "your", "our", "his", "her"}.isdisjoint(self.lead_in[-1:])


class Flag(NamedTuple):
    """A phrase that stays out of the grammar, and the kinds of the symbols on either side of it."""

    kind: str
    text: str
    previous_kind: str = ""
    """Empty if no symbol precedes the flag in its clause."""
    next_kind: str = ""
    """Empty if no symbol follows the flag in its clause."""


EDGE = Token("", "", "")  # This pads the start and the end of the question.


@dataclass
class Tokens:
    """The symbols for the grammar, in order, and the values of the flags, which have no order."""

    symbols: list[Token] = field(default_factory=list)
    flags: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    flag_phrases: list[Flag] = field(default_factory=list)
    """Each flag as it was worded, so that a Gap can name it."""

    def add_flag(self, flag: Flag, value: str) -> None:
        self.flags[flag.kind].append(value)
        self.flag_phrases.append(flag)
