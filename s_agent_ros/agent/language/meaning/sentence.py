"""The whole question: its stance, its flags, and what is left when it has no question word."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning import follow_ups
from s_agent_ros.agent.language.meaning.amounts import Amounts
from s_agent_ros.agent.language.meaning.choices import Choices
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    Exclusion,
    Pivot,
    Topic,
    each,
    involves_asker,
    require,
    substituted,
    token,
)
from s_agent_ros.agent.language.meaning.places import Places
from s_agent_ros.agent.language.meaning.times import Times
from s_agent_ros.agent.language.queries import (
    ASKER,
    SET_ASIDE,
    NounPhrase,
    PositionQuery,
    Query,
    Reading,
    Stance,
)
from s_agent_ros.tools.wording.names import ANY_CLASS

_SEARCHES = (queries.CountQuery, queries.ExistsQuery, queries.IdentifyQuery)


class Meaning(Amounts, Places, Choices, Times):
    def start(self, *parts: object) -> Reading:
        (asked,) = (part for part in parts if isinstance(part, Query | Reading))
        reading = asked if isinstance(asked, Reading) else Reading(asked)
        query, stances = reading.query, each(Stance, parts)
        stance = self.stance(*stances) if stances else reading.stance
        if isinstance(query, queries.MeasureQuery):
            query = self._measured_as_flagged(query)
        else:
            self._check_flags(query)
        if isinstance(query, PositionQuery) and query.relation == "location" and stance.face:
            query = replace(query, relation="direction")
        for topic in each(Topic, parts):
            named = substituted(query, replace(FOCUS, is_plural=topic.thing.is_plural), topic.thing)
            named = substituted(named, replace(FOCUS, words="one"), topic.thing)
            require(named != query and not isinstance(asked, Reading))
            query = named
        for exclusion in each(Exclusion, parts):
            require(isinstance(query, _SEARCHES))
            things = tuple(replace(it, excluding=exclusion.things) for it in query.things)
            query = replace(query, things=things)
        in_sight = bool(stances) and isinstance(query, _SEARCHES) and "sight" in self.flags
        if stances and not in_sight:
            self._check_stance(query, stances[-1], is_trailing=parts[-1] is stances[-1])
        notes = reading.notes
        if "route" in self.flags and isinstance(query, queries.MeasureQuery):
            notes += (f"{SET_ASIDE} obstacles. It is a straight line.",)
        directly, has_topic = "directly" in self.flags, bool(each(Topic, parts))
        in_sight, is_past = in_sight or reading.in_sight, "past" in self.flags
        return Reading(query, stance, directly, in_sight, has_topic, is_past, notes)

    def _check_stance(self, query: Query, stance: Stance, *, is_trailing: bool) -> None:
        if isinstance(query, PositionQuery) and query.relation != "location":
            return
        # 'Standing at the table, how many chairs are there?' does not ask for all chairs.
        require(involves_asker(query) or not (is_trailing or isinstance(query, _SEARCHES)))
        # In 'how many chairs face the table' and 'how far is it from the sink', nobody is placed.
        is_whole = stance.is_seated or (stance.face and stance.stand_at != ASKER)
        is_own_view = stance == Stance() and not isinstance(query, queries.MeasureQuery)
        require(not is_trailing or is_whole or is_own_view or "supposing" in self.flags)

    def _check_flags(self, query: Query) -> None:
        """A word that may stand anywhere is not ignored where it has no bearing."""
        units = set(self.flags.get("unit", ()))
        if isinstance(query, PositionQuery):
            units -= {"degrees"} if query.relation in ("azimuth", "elevation") else {"m"}
        else:
            self.insist("centers" not in self.flags, "Centres apply only to a distance.")
        self.insist(not units, "It names a unit, but asks for no measurement.")
        require(
            self.has("RANK", "NUMBER")
            or self.flags.keys().isdisjoint({"top", "from_floor", "axis"})
        )
        # 'Can the sofa go under the window?' does not ask whether it is there.
        if isinstance(query, queries.ExistsQuery | queries.CheckQuery | queries.CountQuery):
            require(self.flags.keys().isdisjoint({"modal", "route"}))

    def _measured_as_flagged(self, query: queries.MeasureQuery) -> Query:
        flags, quantity = self.flags, query.quantity
        units = set(flags.get("unit", ())) - ({"degrees"} if quantity == "angle" else set())
        self.insist(len(units) < 2 and "degrees" not in units, "Ask for one unit of length.")
        if centers := sum(map(int, flags.get("centers", ()))):
            is_whole = centers > 1 or ASKER in query.things
            self.insist(
                is_whole and "distance" in quantity, "Measure between both centres, or neither."
            )
            quantity = "center_distance"
        is_upward = quantity in ("height", "high", "height_above_floor") or (
            quantity == "distance" and "elevated" in flags and query.things[1:] == (ASKER,)
        )
        if is_upward and ("top" in flags or "elevated" in flags):
            quantity = "top_above_floor" if "top" in flags else "height_above_floor"
            query = replace(query, things=query.things[: 1 + query.is_difference])
        require(is_upward or "top" not in flags or quantity == "footprint")
        require("axis" not in flags or quantity in ("length", "width", "depth", "height", "high"))
        if "area" in flags:
            require(quantity in ("length", "footprint", "room_area"))
            quantity = "footprint" if quantity == "length" else quantity
        return replace(query, quantity=quantity, unit=cast(Any, next(iter(units), query.unit)))

    def alone(self, thing: NounPhrase) -> Query | Reading:
        require(thing != ASKER)
        is_asked = {"exists", "sight"} & self.flags.keys() or (
            thing.article in ("a", "other")
            and (self.flags.keys() & {"polar", "any"} or thing.conditions)
        )
        if "follow" in self.flags and not {"exists", "polar", "sight"} & self.flags.keys():
            return self.follow_up(thing)
        if "total" in self.flags and thing.is_plural | (thing.words == ANY_CLASS):
            return self.count(thing)
        if thing.number is not None and (is_asked or "polar" in self.flags):
            return queries.CountQuery((replace(thing, number=None),), ("==", thing.number))
        if is_asked:
            return queries.ExistsQuery((thing,))
        require("polar" not in self.flags)
        if self.previous and follow_ups.clarifies(thing, self.previous, self.names):
            return self.follow_up(thing)
        require(thing.pick or (thing.conditions and (thing.is_plural or thing.words == ANY_CLASS)))
        return queries.IdentifyQuery((thing,))

    def fragment(self, *parts: object) -> Query | Reading:
        if word := token("DIM", parts):
            subject = ASKER if "asker" in self.flags else FOCUS
            return queries.MeasureQuery((subject,), cast(Any, word.value))
        if things := each(NounPhrase, parts):
            return self.follow_up(Pivot(things[0]))
        if "sight" in self.flags or "exists" in self.flags:
            require(token("WHICH", parts) and not token("IT", parts))
            return queries.IdentifyQuery((ANYTHING,))
        if "unit" in self.flags or "centers" in self.flags:
            return self.follow_up(None)
        require("follow" in self.flags or (token("WHICH", parts) and token("IT", parts)))
        return queries.IdentifyQuery((FOCUS,)) if token("WHICH", parts) else self.follow_up(None)
