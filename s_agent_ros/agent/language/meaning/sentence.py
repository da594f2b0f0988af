"""The meaning of a whole question, which combines its query, its viewpoint and its flags."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning import follow_ups
from s_agent_ros.agent.language.meaning.amounts import AmountRules
from s_agent_ros.agent.language.meaning.choices import ChoiceRules
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    Exclusion,
    Reference,
    Topic,
    find_token,
    involves_asker,
    parts_of_type,
    require,
    substituted,
)
from s_agent_ros.agent.language.meaning.places import PlaceRules
from s_agent_ros.agent.language.meaning.times import TimeRules
from s_agent_ros.agent.language.queries import (
    ASKER,
    IGNORED_NOTE_PREFIX,
    NounPhrase,
    PositionQuery,
    Query,
    Reading,
    Viewpoint,
)
from s_agent_ros.tools.wording.names import ANY_CLASS

_SEARCH_QUERIES = (queries.CountQuery, queries.ExistsQuery, queries.IdentifyQuery)


class SentenceRules(AmountRules, PlaceRules, ChoiceRules, TimeRules):
    """All the grammar's rules. This class adds the top rule and questions with no question word."""

    def start(self, *parts: object) -> Reading:
        (asked,) = (part for part in parts if isinstance(part, Query | Reading))
        reading = asked if isinstance(asked, Reading) else Reading(asked)
        query, viewpoints = reading.query, parts_of_type(Viewpoint, parts)
        viewpoint = self.viewpoint(*viewpoints) if viewpoints else reading.viewpoint
        if isinstance(query, queries.MeasureQuery):
            query = self._apply_measure_flags(query)
        else:
            self._check_flags(query)
        if isinstance(query, PositionQuery) and query.relation == "location" and viewpoint.face:
            query = replace(query, relation="direction")
        for topic in parts_of_type(Topic, parts):
            named = substituted(
                query, replace(FOCUS, is_plural=topic.phrase.is_plural), topic.phrase
            )
            named = substituted(named, replace(FOCUS, words="one"), topic.phrase)
            require(named != query and not isinstance(asked, Reading))
            query = named
        for exclusion in parts_of_type(Exclusion, parts):
            require(isinstance(query, _SEARCH_QUERIES))
            phrases = tuple(replace(phrase, excluding=exclusion.things) for phrase in query.things)
            query = replace(query, things=phrases)
        in_sight = bool(viewpoints) and isinstance(query, _SEARCH_QUERIES) and "sight" in self.flags
        if viewpoints and not in_sight:
            self._check_viewpoint(query, viewpoints[-1], is_trailing=parts[-1] is viewpoints[-1])
        notes = reading.notes
        if "route" in self.flags and isinstance(query, queries.MeasureQuery):
            notes += (f"{IGNORED_NOTE_PREFIX} obstacles. It is a straight line.",)
        return Reading(
            query,
            viewpoint,
            directly="directly" in self.flags,
            in_sight=in_sight or reading.in_sight,
            has_topic=bool(parts_of_type(Topic, parts)),
            is_past="past" in self.flags,
            notes=notes,
        )

    def _check_viewpoint(self, query: Query, viewpoint: Viewpoint, *, is_trailing: bool) -> None:
        """Reject a viewpoint that the query would ignore, or that is really part of the query."""
        if isinstance(query, PositionQuery) and query.relation != "location":
            return
        # 'Standing at the table, how many chairs are there?' does not ask for all chairs.
        require(involves_asker(query) or not (is_trailing or isinstance(query, _SEARCH_QUERIES)))
        # 'How many chairs face the table?' and 'How far is it from the sink?' give no viewpoint.
        is_complete = viewpoint.is_seated or (viewpoint.face and viewpoint.stand_at != ASKER)
        is_own_view = viewpoint == Viewpoint() and not isinstance(query, queries.MeasureQuery)
        require(not is_trailing or is_complete or is_own_view or "supposing" in self.flags)

    def _check_flags(self, query: Query) -> None:
        """Reject a query that would ignore one of the question's flags, such as a unit."""
        units = set(self.flags.get("unit", ()))
        if isinstance(query, PositionQuery):
            units -= {"degrees"} if query.relation in ("azimuth", "elevation") else {"m"}
        else:
            self.require_with_reason(
                "centers" not in self.flags, "Centres apply only to a distance."
            )
        self.require_with_reason(not units, "It names a unit, but asks for no measurement.")
        require(
            self.has("RANK", "NUMBER")
            or self.flags.keys().isdisjoint({"top", "from_floor", "axis"})
        )
        # 'Can the sofa go under the window?' does not ask whether it is there.
        if isinstance(query, queries.ExistsQuery | queries.CheckQuery | queries.CountQuery):
            require(self.flags.keys().isdisjoint({"modal", "route"}))

    def _apply_measure_flags(self, query: queries.MeasureQuery) -> Query:
        """Adjust a measurement for flags such as 'in feet', 'centre to centre' and 'top of'."""
        flags, quantity = self.flags, query.quantity
        units = set(flags.get("unit", ()))
        if quantity == "angle":
            units.discard("degrees")
        self.require_with_reason(
            len(units) < 2 and "degrees" not in units, "Ask for one unit of length."
        )
        center_count = sum(map(int, flags.get("centers", ())))
        if center_count:
            has_both_centers = center_count > 1 or ASKER in query.things
            self.require_with_reason(
                has_both_centers and "distance" in quantity,
                "Measure between both centres, or neither.",
            )
            quantity = "center_distance"
        is_vertical = quantity in ("height", "high", "height_above_floor") or (
            quantity == "distance" and "elevated" in flags and query.things[1:] == (ASKER,)
        )
        if is_vertical and ("top" in flags or "elevated" in flags):
            quantity = "top_above_floor" if "top" in flags else "height_above_floor"
            object_count = 2 if query.is_difference else 1
            query = replace(query, things=query.things[:object_count])
        require(is_vertical or "top" not in flags or quantity == "footprint")
        require("axis" not in flags or quantity in ("length", "width", "depth", "height", "high"))
        if "area" in flags:
            require(quantity in ("length", "footprint", "room_area"))
            quantity = "footprint" if quantity == "length" else quantity
        unit: Any = units.pop() if units else query.unit
        return replace(query, quantity=quantity, unit=unit)

    def bare_noun_phrase(self, phrase: NounPhrase) -> Query | Reading:
        """Read a question that is only a noun phrase once its fillers and flags are removed."""
        require(phrase != ASKER)
        asks_existence = {"exists", "sight"} & self.flags.keys() or (
            phrase.article in ("a", "other")
            and (self.flags.keys() & {"polar", "any"} or phrase.conditions)
        )
        if "follow" in self.flags and not {"exists", "polar", "sight"} & self.flags.keys():
            return self.follow_up(phrase)
        if "total" in self.flags and (phrase.is_plural or phrase.words == ANY_CLASS):
            return self.count(phrase)
        if phrase.number is not None and (asks_existence or "polar" in self.flags):
            return queries.CountQuery((replace(phrase, number=None),), ("==", phrase.number))
        if asks_existence:
            return queries.ExistsQuery((phrase,))
        require("polar" not in self.flags)
        if self.previous and follow_ups.is_clarification(phrase, self.previous, self.names):
            return self.follow_up(phrase)
        require(
            phrase.superlative
            or (phrase.conditions and (phrase.is_plural or phrase.words == ANY_CLASS))
        )
        return queries.IdentifyQuery((phrase,))

    def fragment(self, *parts: object) -> Query | Reading:
        """Read an incomplete question, such as 'And the height?' or 'In feet?'."""
        word = find_token("DIM", parts)
        if word:
            subject = ASKER if "asker" in self.flags else FOCUS
            return queries.MeasureQuery((subject,), cast(Any, word.value))
        phrases = parts_of_type(NounPhrase, parts)
        if phrases:
            return self.follow_up(Reference(phrases[0]))
        if "sight" in self.flags or "exists" in self.flags:
            require(find_token("WHICH", parts) and not find_token("IT", parts))
            return queries.IdentifyQuery((ANYTHING,))
        if "unit" in self.flags or "centers" in self.flags:
            return self.follow_up(None)
        require("follow" in self.flags or (find_token("WHICH", parts) and find_token("IT", parts)))
        return (
            queries.IdentifyQuery((FOCUS,)) if find_token("WHICH", parts) else self.follow_up(None)
        )
