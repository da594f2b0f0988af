"""The meanings of questions that ask how many, or how much."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import FOCUS, find_token, parts_of_type, require
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Query
from s_agent_ros.agent.language.tokens import Token


class AmountRules(PhraseRules):
    """The grammar rules for counts, sizes, distances and angles."""

    def count(self, *parts: object) -> Query:
        phrases = parts_of_type(NounPhrase, parts) or [
            self.restricted(replace(FOCUS, words="one"), parts)
        ]
        require(
            ASKER not in phrases
            and not any(phrase.superlative or phrase.number for phrase in phrases)
        )
        *earlier, last = phrases
        if any(phrase.conditions for phrase in earlier):
            # 'Cups on the desk and the shelf' does not count the shelf.
            require(last.conditions)
            return queries.CountQuery(tuple(phrases))
        # 'Cups and plates on the table' are all on the table.
        return queries.CountQuery(
            tuple(replace(phrase, conditions=last.conditions) for phrase in phrases)
        )

    def narrowed_count(self, phrase: NounPhrase, restriction: object) -> Query:
        return self.count(self.restricted(phrase, (restriction,)))

    def how_much(self, phrase: NounPhrase) -> Query:
        require(phrase.is_plural and "unit" not in self.flags)
        return self.count(phrase)

    def fronted_count(self, condition: Condition, phrase: NounPhrase) -> Query:
        require("supposing" not in self.flags)
        return self.count(self.restricted(phrase, (condition,)))

    def count_limit(self, limit: Token, number: Token, phrase: NounPhrase) -> Query:
        return queries.CountQuery(self.count(phrase).things, (limit.value, float(number.value)))

    def count_comparison(self, *parts: object) -> Query:
        is_more = cast(Token, find_token("MORE", parts)).value == "+"
        return queries.CountComparisonQuery(
            self.count(*parts_of_type(NounPhrase, parts)).things, is_more, "or" in parts
        )

    def either(self) -> str:
        return "or"

    def size(self, *parts: object) -> Query:
        (phrase,) = parts_of_type(NounPhrase, parts)
        dimension, adjective = find_token("DIM", parts), find_token("SIZED", parts)
        quantity: Any
        if dimension:
            view = _keyframe_of(phrase)
            if view and dimension.value == "depth":
                return queries.DepthQuery((phrase,), view)
            quantity = dimension.value
            if quantity == "length" and "axis" in self.flags:
                quantity = self.flags["axis"][0]
        elif adjective and adjective.text == "high":
            quantity = "high"
        elif adjective:
            quantity = adjective.value[:-1].replace("volume", "length")
        else:
            require("unit" in self.flags and self.flags.keys() & {"area", "elevated"})
            quantity = "footprint" if "area" in self.flags else "height"
        return queries.MeasureQuery((phrase,), quantity)

    def length(self, word: Token) -> str:
        """Accept the redundant 'how big' in 'How big is the sofa's footprint?'."""
        require(word.value == "length")
        return "length"

    def mounting_height(self, word: Token, phrase: NounPhrase) -> Query:
        require(word.value == "height")
        return queries.MeasureQuery((phrase,), "height_above_floor")

    def room_size(self, *parts: object) -> Query:
        word = find_token("DIM", parts)
        if word:
            require(word.value == "footprint" or word.text in ("how big", "how large", "size"))
        else:
            require("area" in self.flags)
        return queries.MeasureQuery((), "room_area")

    def difference(self, *parts: object) -> Query:
        (word,) = parts_of_type(Token, parts)
        size: Any = self.size_and_direction(word)[0] if word.kind == "RANK" else word.value
        require(size not in ("dimensions", "high"))
        size = "length" if size == "volume" and word.kind == "RANK" else size
        return queries.MeasureQuery(
            tuple(parts_of_type(NounPhrase, parts)), size, is_difference=True
        )

    def distance(self, *parts: object) -> Query:
        ends = parts_of_type(NounPhrase, parts)
        # 'And how far from me?' asks about the object of the previous answer.
        if ends == [ASKER]:
            ends = [FOCUS]
        if "how" in parts:
            require("unit" in self.flags and "area" not in self.flags)
            # 'How many inches is the sofa?' does not say what to measure.
            require(len(ends) > 1 or "away" in self.flags or self.has("_TO", "_FROM", "_BETWEEN"))
        if len(ends) == 1:
            (end,) = ends
            view = _keyframe_of(end)
            if view:
                return queries.DepthQuery((end,), view)
            is_pair = end.number == 2 or (
                end.is_plural and ("apart" in self.flags or self.has("_BETWEEN"))
            )
            if not is_pair:
                ends.append(ASKER)
        return queries.MeasureQuery(tuple(ends), "distance")

    def how(self) -> str:
        return "how"

    def dummy_it(self, word: Token) -> str:
        """Accept an 'it' that refers to nothing, as in 'How far is it from X to Y?'."""
        require(word.text == "it")
        return "it"

    def span(self, *ends: NounPhrase) -> Query:
        require(self.flags.keys() & {"unit", "measure"})
        return queries.MeasureQuery(ends, "distance")

    def angle(self, first: NounPhrase, second: NounPhrase) -> Query:
        return queries.MeasureQuery((first, ASKER, second), "angle")

    def angle_at(self, vertex: NounPhrase, first: NounPhrase, second: NounPhrase) -> Query:
        return queries.MeasureQuery((first, vertex, second), "angle")

    def bearing(self, *parts: object) -> Query:
        word, phrases = find_token("BEARING", parts), parts_of_type(NounPhrase, parts)
        require(word or "degrees" in self.flags.get("unit", ()) or self.has("_ANGLE"))
        relation = word.value if word else "azimuth"
        require(relation == "elevation" or phrases[1:] in ([], [ASKER]))
        return queries.PositionQuery(tuple(phrases), cast(Any, relation))


def _keyframe_of(phrase: NounPhrase) -> str | None:
    """Return the keyframe that ends a phrase such as 'the sofa in kf_3', if there is one."""
    return getattr(phrase.conditions[-1], "view", None) if phrase.conditions else None
