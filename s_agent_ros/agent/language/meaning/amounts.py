"""The meanings of questions that ask how many, or how much."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import (
    FOCUS,
    Exclusion,
    conditions_among,
    find_token,
    has_anchor_for_all,
    parts_of_type,
    require,
    substituted,
)
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Query
from s_agent_ros.agent.language.symbols import Token


class AmountRules(PhraseRules):
    """The grammar rules for counts, sizes, distances and angles."""

    def count(self, *parts: object) -> Query:
        phrases = parts_of_type(NounPhrase, parts) or [
            self.restricted(replace(FOCUS, words="one"), parts)
        ]
        require(
            ASKER not in phrases
            and not any(phrase.superlative or phrase.is_counted for phrase in phrases)
        )
        # In 'My sister has six lamps, how many have we?', the first clause is no noun phrase.
        require(self.tokens[-1].kind != "_COUNT" or all(word.text != "has" for word in self.tokens))
        *earlier, last = phrases
        # 'Things other than cups and plates' leaves out both.
        require(not any(phrase.excluding for phrase in earlier) or last.excluding)
        if any(phrase.conditions for phrase in earlier):
            # 'Cups on the desk and the shelf' does not count the shelf.
            require(last.conditions)
        else:
            # 'Cups and plates on the table' are all on the table.
            phrases = [replace(phrase, conditions=last.conditions) for phrase in phrases]
        # 'How many are on each table?' asks for several numbers.
        require(not has_anchor_for_all(tuple(phrases)))
        return queries.CountQuery(tuple(phrases), counts_classes="kinds" in self.flags)

    def narrowed_count(self, phrase: NounPhrase, *restrictions: object) -> Query:
        return self.count(self.restricted(phrase, restrictions))

    def count_except(self, phrase: NounPhrase, exclusion: Exclusion) -> Query:
        return self.count(self.excluding(phrase, exclusion))

    def count_in_areas(self, phrase: NounPhrase, *areas: Condition) -> Query:
        return self.count(*(self.restricted(phrase, (area,)) for area in areas))

    def how_much(self, phrase: NounPhrase) -> Query:
        require(phrase.is_plural and "unit" not in self.flags)
        return self.count(phrase)

    def fronted_count(self, condition: Condition, phrase: NounPhrase) -> Query:
        require("supposing" not in self.flags)
        return self.count(self.restricted(phrase, (condition,)))

    def count_comparison(self, *parts: object) -> Query:
        """Read 'more cups than bowls', 'as many on the desk as on the shelf' and the like."""
        more, limit = find_token("MORE", parts), find_token("LIMIT", parts)
        phrases, places = parts_of_type(NounPhrase, parts), conditions_among(parts)
        if places:
            (first,) = phrases
            require(len(first.conditions) + (self.tokens[0].kind == "AREA") == 1)
            second = self.restricted(replace(first, conditions=()), tuple(places))
            things = self.count(first).things + self.count(second).things
        else:
            things = self.count(*phrases).things
        if more:
            asks: Any = (
                "by_how_many" if self.has("_COUNT") else "which" if "or" in parts else "whether"
            )
            return queries.CountComparisonQuery(things, ">" if more.value == "+" else "<", asks)
        is_at_least = (
            any(word.text == "as many" for word in self.tokens) and "exactly" not in self.flags
        )
        operator = limit.value if limit else ">=" if is_at_least else "=="
        return queries.CountComparisonQuery(things, operator, "whether")

    def size(self, *parts: object) -> Query:
        phrase, *others = phrases = parts_of_type(NounPhrase, parts)
        is_group = bool(others) or phrase.is_plural or phrase.article == "all"
        combine: Any = None
        if is_group and self.flags.keys() & {"total", "together", "mean"}:
            combine = "mean" if "mean" in self.flags else "total"
        dimension, adjective = find_token("DIM", parts), find_token("SIZED", parts)
        # Space adds up, so that of 'the chairs' is that of them all, unlike their height.
        is_space = dimension is not None and dimension.value in ("footprint", "volume")
        is_each = any(
            flag.text.startswith(("each", "every")) for flag in self.all_tokens.flag_phrases
        )
        if is_space and is_group and not (combine or others or is_each):
            combine = "total"
        require(combine or not others)
        # In 'the tv and the cabinet under it', 'it' is the tv.
        phrases[1:] = (
            replace(other, conditions=substituted(other.conditions, FOCUS, phrase))
            for other in others
        )
        quantity: Any
        if dimension:
            # 'How long was the laptop on the desk?' asks for a span of time.
            is_time = dimension.text == "how long" and "past" in self.flags and phrase.conditions
            self.require_with_reason(
                not is_time, "The map cannot tell for 'how long' it was there."
            )
            view = _keyframe_of(phrase)
            if view and dimension.value == "depth":
                return queries.DepthQuery((phrase,), view)
            quantity = dimension.value
            if quantity == "length" and "axis" in self.flags:
                quantity = self.flags["axis"][0]
        elif adjective and adjective.text in ("high", "low"):
            quantity = "high"
        elif adjective:
            quantity = adjective.value[:-1].replace("volume", "length")
        else:
            require("unit" in self.flags and self.flags.keys() & {"area", "volume", "elevated"})
            quantity = "height" if "elevated" in self.flags else "length"
        require(not combine or quantity not in ("dimensions", "high"))
        is_area = dimension is not None and dimension.text in ("area", "areas", "how much area")
        may_mean_face = (is_area or "area" in self.flags) and "top" not in self.flags
        return queries.MeasureQuery(
            tuple(phrases), quantity, combine=combine, may_mean_face=may_mean_face
        )

    def length(self, word: Token) -> str:
        """Accept the redundant 'how big' in 'How big is the sofa's footprint?'."""
        require(word.value == "length")
        return "length"

    def mounting_height(self, word: Token, phrase: NounPhrase) -> Query:
        require(word.value == "height")
        return queries.MeasureQuery((phrase,), "height_above_floor")

    def difference(self, *parts: object) -> Query:
        (word,) = parts_of_type(Token, parts)
        size: Any = self.size_and_direction(word)[0] if word.kind == "RANK" else word.value
        require(size not in ("dimensions", "high"))
        size = "length" if size == "volume" and word.kind == "RANK" else size
        presumes: Any = {"+": "more", "-": "less"}.get(word.value[-1])
        phrases = tuple(parts_of_type(NounPhrase, parts))
        require(len(phrases) == 2 or phrases[0].is_plural)
        return queries.MeasureQuery(phrases, size, combine="difference", presumes=presumes)

    def ratio(self, *parts: object) -> Query:
        """Read 'How many times as tall is the fridge as the sofa?'."""
        (word,) = parts_of_type(Token, parts)
        size, is_more = self.size_and_direction(word)
        require(is_more and "unit" not in self.flags)
        return queries.MeasureQuery(tuple(parts_of_type(NounPhrase, parts)), size, combine="ratio")

    def inverse_ratio(self, *parts: object) -> Query:
        return self.ratio(*parts[::-1])

    def distance_difference(
        self, word: Token, subject: NounPhrase, anchor: NounPhrase, *parts: Any
    ) -> Query:
        """Read 'How much closer is the sofa to the door than the bed is?'."""
        # 'Than to the bed' compares the places, and not the subjects.
        things = (anchor, parts[-1], subject) if "to" in parts else (subject, parts[-1], anchor)
        presumes: Any = "less" if word.value == "closest" else "more"
        return queries.MeasureQuery(things, "distance", combine="difference", presumes=presumes)

    def anchor_first(
        self, word: Token, anchor: NounPhrase, subject: NounPhrase, other: NounPhrase
    ) -> Query:
        return self.distance_difference(word, subject, anchor, other)

    def vertical_gap(self, word: Token, anchor: NounPhrase, subject: NounPhrase) -> Query:
        """Read 'How far above the desk is the picture?', which takes for granted that it is."""
        require(word.value in ("above", "under"))
        placed = self.restricted(subject, (self.related(word, anchor),))
        return queries.MeasureQuery((placed, anchor), "distance")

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
            is_pair = (end.number == 2 and self.flags.keys().isdisjoint({"both", "away"})) or (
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
