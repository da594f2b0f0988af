"""Questions of how many and how much."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import FOCUS, each, require, token
from s_agent_ros.agent.language.meaning.phrases import Phrases
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Query
from s_agent_ros.agent.language.tokens import Token


class Amounts(Phrases):
    def count(self, *parts: object) -> Query:
        things = each(NounPhrase, parts) or [self.restricted(replace(FOCUS, words="one"), parts)]
        require(ASKER not in things and not any(thing.pick or thing.number for thing in things))
        # 'Cups on the desk and the shelf' does not count the shelf.
        require(things[-1].conditions or not any(it.conditions for it in things))
        # 'Cups and plates on the table' are all on the table.
        shared = things[-1].conditions if not any(it.conditions for it in things[:-1]) else ()
        return queries.CountQuery(
            tuple(replace(it, conditions=it.conditions or shared) for it in things)
        )

    def narrowed_count(self, thing: NounPhrase, restriction: object) -> Query:
        return self.count(self.restricted(thing, (restriction,)))

    def how_much(self, thing: NounPhrase) -> Query:
        require(thing.is_plural and "unit" not in self.flags)
        return self.count(thing)

    def fronted_count(self, condition: Condition, thing: NounPhrase) -> Query:
        require("supposing" not in self.flags)
        return self.count(self.restricted(thing, (condition,)))

    def how_many_hold(self, limit: Token, number: Token, thing: NounPhrase) -> Query:
        return queries.CountQuery(self.count(thing).things, (limit.value, float(number.value)))

    def more_of(self, *parts: object) -> Query:
        is_more = cast(Token, token("MORE", parts)).value == "+"
        return queries.MoreQuery(
            self.count(*each(NounPhrase, parts)).things, is_more, "or" in parts
        )

    def either(self) -> str:
        return "or"

    def size(self, *parts: object) -> Query:
        (thing,) = each(NounPhrase, parts)
        if word := token("DIM", parts):
            if (
                thing.conditions
                and getattr(thing.conditions[-1], "view", None)
                and word.value == "depth"
            ):
                return self._depth(thing)
            size = (
                self.flags["axis"][0]
                if word.value == "length" and "axis" in self.flags
                else word.value
            )
            return queries.MeasureQuery((thing,), cast(Any, size))
        if word := token("SIZED", parts):
            size = word.value[:-1].replace("volume", "length")
            return queries.MeasureQuery(
                (thing,), cast(Any, "high" if word.text == "high" else size)
            )
        require("unit" in self.flags and self.flags.keys() & {"area", "elevated"})
        return queries.MeasureQuery((thing,), "footprint" if "area" in self.flags else "height")

    def length(self, word: Token) -> str:
        """The 'how big' of 'how big is the sofa's footprint'."""
        require(word.value == "length")
        return "length"

    def mounting(self, word: Token, thing: NounPhrase) -> Query:
        require(word.value == "height")
        return queries.MeasureQuery((thing,), "height_above_floor")

    def _depth(self, thing: NounPhrase) -> Query:
        view = cast(Condition, thing.conditions[-1]).view
        return queries.DepthQuery((thing,), str(view))

    def room_size(self, *parts: object) -> Query:
        word = token("DIM", parts)
        require(
            word.value == "footprint" or word.text in ("how big", "how large", "size")
            if word
            else "area" in self.flags
        )
        return queries.MeasureQuery((), "room_area")

    def difference(self, *parts: object) -> Query:
        (word,) = each(Token, parts)
        size: Any = self.graded(word)[0] if word.kind == "RANK" else word.value
        require(size not in ("dimensions", "high"))
        size = "length" if size == "volume" and word.kind == "RANK" else size
        return queries.MeasureQuery(tuple(each(NounPhrase, parts)), size, is_difference=True)

    def distance(self, *parts: object) -> Query:
        ends = each(NounPhrase, parts)
        # 'And how far from me?'
        ends = [FOCUS] if ends == [ASKER] else ends
        if "how" in parts:
            require("unit" in self.flags and "area" not in self.flags)
            # 'How many inches is the sofa?' does not say of what.
            require(len(ends) > 1 or "away" in self.flags or self.has("_TO", "_FROM", "_BETWEEN"))
        if len(ends) == 1 and ends[0].conditions and getattr(ends[0].conditions[-1], "view", None):
            return self._depth(ends[0])
        is_pair = len(ends) == 1 and (
            ends[0].number == 2
            or (ends[0].is_plural and ("apart" in self.flags or self.has("_BETWEEN")))
        )
        return queries.MeasureQuery((*ends, *([] if is_pair else [ASKER]))[:2], "distance")

    def how(self) -> str:
        return "how"

    def dummy(self, word: Token) -> str:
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
        word, things = token("BEARING", parts), each(NounPhrase, parts)
        require(word or "degrees" in self.flags.get("unit", ()) or self.has("_ANGLE"))
        relation = word.value if word else "azimuth"
        require(relation == "elevation" or things[1:] in ([], [ASKER]))
        return queries.PositionQuery(tuple(things), cast(Any, relation))
