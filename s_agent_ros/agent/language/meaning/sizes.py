"""The meanings of the conditions on a size, such as 'at least twice as long as the sofa'."""

from dataclasses import replace
from typing import Any

from s_agent_ros.agent.language.meaning.nouns import NounRules
from s_agent_ros.agent.language.meaning.parts import (
    Conditions,
    find_token,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.queries import (
    NounPhrase,
    SizeComparison,
)
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.spatial.measure import Threshold

_THRESHOLDS: dict[str, Threshold] = {
    ">": "more",
    "above": "more",
    "<": "less",
    "under": "less",
    ">=": "no_less",
    "<=": "no_more",
}
_MIRRORED: dict[Threshold, Threshold] = {
    "more": "less",
    "less": "more",
    "no_more": "no_less",
    "no_less": "no_more",
    "same": "same",
}
_LENGTHS = (
    "length",
    "width",
    "depth",
    "height",
    "thickness",
    "height_above_floor",
    "top_above_floor",
)


class SizeRules(NounRules):
    """The grammar rules that build a SizeComparison."""

    def threshold(self, word: Token | None) -> Threshold:
        """Return the comparison that 'at least', 'over' and the like stand for."""
        require(word is None or word.value in _THRESHOLDS)
        return _THRESHOLDS[word.value] if word else "same"

    def larger_than(
        self, word: Token, than: NounPhrase | float, than_word: Token | None = None
    ) -> SizeComparison:
        size, is_more = self.size_and_direction(word)
        if isinstance(than, float):
            # 'Bigger than 2 m' is about a length.
            size = "length" if size == "volume" else size
            require(size in (*_LENGTHS, "short"))
        return self._compared(size, "more" if is_more else "less", than, than_word, word.text)

    def no_larger_than(
        self, number: Token, word: Token, than: NounPhrase | float
    ) -> SizeComparison:
        require(number.text == "no")
        comparison = self.larger_than(word, than)
        return replace(comparison, compare="no_more" if comparison.compare == "more" else "no_less")

    def larger_by(self, *parts: Any) -> SizeComparison:
        """Read 'at least 20 cm taller than the sofa'."""
        *limit, margin_m, word, than = parts
        comparison, threshold = (
            self.larger_than(word, than),
            self.threshold(next(iter(limit), None)),
        )
        # 'At most 20 cm taller' may or may not take in what is shorter.
        require(
            comparison.size in (*_LENGTHS, "short") and threshold in ("more", "no_less", "same")
        )
        if comparison.compare == "more":
            return replace(comparison, compare=threshold, margin_m=margin_m)
        return replace(comparison, compare=_MIRRORED[threshold], margin_m=-margin_m)

    def sized(self, *parts: Any) -> SizeComparison:
        """Read '2 m long', 'over 2 m long' or 'at most 2 m in length'."""
        limit = parts[0] if isinstance(parts[0], Token) else None
        (metres,) = parts_of_type(float, parts)
        return SizeComparison(self._length(parts[-1]), self.threshold(limit), metres)

    def range_m(self, low: Token, parts: tuple[object, ...]) -> tuple[float, float]:
        """Return the ends of 'between 1 and 2 m'. The first may leave its unit to the second."""
        (high_m,) = parts_of_type(float, parts)
        units = [token for token in self.tokens if token.kind == "UNIT"]
        low_m = self.amount(low, units[0])
        require(len(units) == 1 + bool(find_token("UNIT", parts)) and low_m < high_m)
        return low_m, high_m

    def sized_between(self, low: Token, *parts: Any) -> Conditions:
        (low_m, high_m), size = self.range_m(low, parts), self._length(parts[-1])
        return Conditions(
            (SizeComparison(size, "no_less", low_m), SizeComparison(size, "no_more", high_m))
        )

    def as_large_as(self, *parts: Any) -> SizeComparison:
        """'As tall as' means at least as tall, and 'twice as tall as' means just that."""
        limit, times = find_token("LIMIT", parts), find_token("TIMES", parts)
        word, *than_words = (
            token for token in parts_of_type(Token, parts) if token.kind == "SIZED"
        )
        size, is_more = self.size_and_direction(word)
        threshold = (
            self.threshold(limit) if limit or times or "exactly" in self.flags else "no_less"
        )
        require(is_more or not times)
        (than,) = parts_of_type(NounPhrase, parts)
        comparison = self._compared(
            size, threshold if is_more else _MIRRORED[threshold], than, next(iter(than_words), None)
        )
        return replace(comparison, factor=float(times.value) if times else 1)

    def same_size(self, word: Token, than: NounPhrase) -> SizeComparison:
        return self._compared(self.size_named(word), "same", than)

    def size_named(self, word: Token) -> Any:
        require(word.value not in ("dimensions", "high") and word.text != "size")
        return word.value

    def _length(self, word: Token) -> Any:
        size = word.value.rstrip("+")
        if size == "height" and "from_floor" in self.flags:
            size = "height_above_floor"
        require(size in _LENGTHS)
        return size

    def _compared(
        self,
        size: Any,
        compare: Threshold,
        than: NounPhrase | float,
        than_word: Token | None = None,
        as_worded: str = "",
    ) -> SizeComparison:
        require(than_word is None or size in _LENGTHS)
        than_size: Any = than_word and than_word.value[:-1]
        require(than_size in (None, *_LENGTHS))
        # 'Is there anything taller than the fridge in the kitchen?' needs a place to look.
        is_place_idle = (
            isinstance(than, NounPhrase)
            and bool(than.conditions)
            and self.member_count(than) == 1
            and "exists" in self.flags
        )
        return SizeComparison(
            size, compare, than, than_size, is_place_idle=is_place_idle, as_worded=as_worded
        )
