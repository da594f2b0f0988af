"""What every grammar rule can consult."""

from typing import Any, cast

from s_agent_ros.agent.language.meaning import follow_ups
from s_agent_ros.agent.language.meaning.parts import (
    InvalidReadingError,
    require,
)
from s_agent_ros.agent.language.queries import (
    NounPhrase,
    Reading,
)
from s_agent_ros.agent.language.symbols import Token, Tokens
from s_agent_ros.tools.wording.names import Names
from s_agent_ros.tools.wording.units import METRES_PER_UNIT, Unit


class RuleContext:
    """The question's tokens and flags, the map's names, and the previous question."""

    def __init__(self, tokens: Tokens, names: Names, previous: Reading | None) -> None:
        self.all_tokens = tokens
        self.tokens = tokens.symbols
        self.flags = tokens.flags
        self.names = names
        self.previous = previous
        self.rejection_reason = ""
        """Why a grammatical reading was rejected, if the asker can do something about that."""

    def has(self, *kinds: str) -> bool:
        """Return whether the question has a token of one of these kinds, anywhere."""
        return any(word.kind in kinds for word in self.tokens)

    def require_with_reason(self, condition: bool, rejection_reason: str) -> None:
        """Reject the current reading unless the condition holds, with a reason for the asker."""
        if not condition:
            self.rejection_reason = rejection_reason
            raise InvalidReadingError

    def follow_up(self, part: object) -> Reading:
        """Return the previous question's reading, changed to use `part`."""
        rejection_reason = (
            "It reads as a follow-up, but no question came before it in this conversation."
        )
        self.require_with_reason(self.previous is not None, rejection_reason)
        return follow_ups.apply_follow_up(cast(Reading, self.previous), part, self.names)

    def member_count(self, phrase: NounPhrase) -> int:
        """Return how many listed objects the phrase's noun could mean."""
        if self.names.by_id(phrase.words):
            return 1
        members = self.names.members(self.names.class_of(phrase.words) or "")
        return sum(item.is_present for item in members)

    def size_and_direction(self, word: Token) -> tuple[Any, bool]:
        """Return the size that a word such as 'taller' is about, and whether it means more."""
        size = word.value[:-1]
        require(size not in ("dimensions", "high"))
        if "elevated" in self.flags and size in ("height", "top_above_floor"):
            size = "height_above_floor"
        if size == "volume" and "by_size" in self.flags:
            size = self.flags["by_size"][0]
        return size, word.value.endswith("+")

    def amount(self, number: Token, unit: Token) -> float:
        """Return a length in metres."""
        require(
            unit.value in METRES_PER_UNIT
            and "area" not in self.flags
            and 0 <= float(number.value) < 1e9
        )
        return float(number.value) * METRES_PER_UNIT[cast(Unit, unit.value)]
