"""The meanings of questions and requests about routes, clearance and fit."""

from dataclasses import replace
from typing import Any, NamedTuple

from s_agent_ros.agent.language.meaning.parts import (
    InvalidReadingError,
    find_token,
    first_of_type,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Query, SizeComparison
from s_agent_ros.agent.language.space_queries import ClearanceQuery, Load, RouteQuery
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.lifting.structure import DOORWAY
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import is_point_name

_MAX_SIZE_M = 20
Place = NounPhrase | str
"""An object, a point or the asker, or else a room's name."""


class Trip(NamedTuple):
    start: Place
    destination: Place


def _is_limit(condition: Condition | SizeComparison) -> bool:
    return isinstance(condition, SizeComparison) or condition.relation == "within"


class WayRules(PhraseRules):
    """The grammar rules that build a RouteQuery or a ClearanceQuery."""

    # The ends of a way, and what goes along it

    def place(self, place: NounPhrase | Token) -> Place:
        if isinstance(place, Token):
            return place.value
        require(place.words != ANY_CLASS or place.conditions or place.superlative)
        # In 'Is the way to the sofa shorter than 3 m?', the limit is not the sofa's.
        require("polar" not in self.flags or not any(map(_is_limit, place.conditions)))
        return place

    def trip_to(self, destination: Place, start: Place = ASKER) -> Trip:
        require(destination != start)
        return Trip(start, destination)

    def trip_from(self, start: Place, destination: Place) -> Trip:
        return self.trip_to(destination, start)

    def sized_load(self, *parts: Any) -> Load:
        """Read 'a 0.5 m wide robot', 'a cart 80 cm tall' or 'a 40 by 30 cm box'."""
        sizes_m = [part for part in parts if isinstance(part, float)]
        require(all(0 < size_m <= _MAX_SIZE_M for size_m in sizes_m))
        # The name only says what has that size.
        noun = first_of_type(NounPhrase, parts)
        require(noun is None or (noun.number is None and not noun.is_plural))
        require(noun is None or not self.names.by_id(noun.words))
        word = find_token("SIZED", parts)
        if len(sizes_m) == 2:
            return Load(width_m=min(sizes_m), length_m=max(sizes_m))
        if word is None or word.value == "width+":
            return Load(width_m=sizes_m[0])
        require(word.value == "height+")
        return Load(height_m=sizes_m[0])

    def named_load(self, phrase: NounPhrase) -> Load:
        require(not phrase.is_plural and phrase.number is None and phrase.words != ANY_CLASS)
        # A stated size is a `sized_load`.
        require(not any(getattr(part, "compare", "") == "same" for part in phrase.conditions))
        return Load() if phrase == ASKER else Load(phrase)

    # Routes

    def go(self, *parts: Any) -> Query:
        """Read 'Go to the sink', 'Can I get to the sink?' or 'Can I go straight to the sink?'."""
        is_question = "polar" in self.flags or "exists" in self.flags
        load = first_of_type(Load, parts)
        require(is_question or not (load or "directly" in self.flags))
        # 'Move the sofa to the kitchen' is no drive from the sofa.
        require(parts[-1].start == ASKER or self.has("_FROM") or self.has("_BETWEEN"))
        report = "straight" if "directly" in self.flags else "whether" if is_question else "goal"
        return self._route(report, parts[-1], load=load or Load())

    def directions(self, *parts: Any) -> Query:
        """Read 'How do I get to the sink?' or 'Is there a way to the sink?'."""
        if "exists" in self.flags and not self.has("WHICH"):
            return self._route("straight" if "directly" in self.flags else "whether", parts[-1])
        require("directly" not in self.flags)
        return self._route("goal", parts[-1])

    def way_length(self, *parts: Any) -> Query:
        word = find_token("DIM", parts)
        (trip,) = parts_of_type(Trip, parts)
        if word and word.value == "width":
            return self._route("narrowest", trip)
        require(word is None or word.text.startswith(("how long", "length")))
        require(not self.has("_HOW") or "unit" in self.flags)
        return self._route("length", trip)

    def room_distance(self, *parts: Any) -> Query:
        """Read 'How far is the kitchen?', which only a route can measure."""
        (trip,) = parts_of_type(Trip, parts)
        require(any(isinstance(end, str) for end in trip))
        return self._route("length", trip)

    def narrowest(self, *parts: Any) -> Query:
        return self._route("narrowest", parts[-1])

    def blockers(self, *parts: Any) -> Query:
        (trip,) = parts_of_type(Trip, parts)
        state = find_token("STATE", parts)
        if state:
            require(state.value in ("free", "open"))
            return self._route("straight" if "directly" in self.flags else "whether", trip)
        require("directly" not in self.flags)
        return self._route("blockers", trip)

    def fetch(self, phrase: NounPhrase) -> Query:
        require(phrase != ASKER and phrase.words != ANY_CLASS and phrase.number in (None, 1))
        return self._route("goal", Trip(ASKER, replace(phrase, number=None)), is_fetch=True)

    def reach(self, phrase: NounPhrase, arm_m: float | None = None) -> Query:
        require(phrase != ASKER and (arm_m is None or 0 < arm_m <= _MAX_SIZE_M))
        return self._route("reach", Trip(ASKER, phrase), arm_m=arm_m)

    def _route(self, report: Any, trip: Trip, **details: Any) -> Query:
        start, destination = trip
        require(destination != ASKER or start != ASKER)
        load = details.get("load", Load())
        require(load.length_m is None and load.thing is None)
        if isinstance(destination, str):
            return RouteQuery((), report, destination, start, **details)
        require(destination.article not in ("all", "most") and not destination.is_counted)
        return RouteQuery((destination,), report, None, start, **details)

    # Clearance and fit

    def clearance(self, *parts: Any) -> Query:
        """Read 'How much room is there between the desk and the sofa?'."""
        ends = tuple(parts_of_type(NounPhrase, parts))
        require(len(ends) == 2 or ends[0].is_plural)
        require("exists" not in self.flags or self._asks_how_much)
        word = find_token("DIM", parts)
        require(word is None or word.value == "width")
        is_gap = any(token.kind == "_GAP" for token in self.tokens)
        return ClearanceQuery(ends, "between", may_mean_distance=is_gap)

    def passage_width(self, *parts: Any) -> Query:
        """Read 'How wide is the aisle at (1, 2)?'."""
        word = find_token("DIM", parts)
        require((word is None or word.value == "width") and is_point_name(parts[-1].words))
        return ClearanceQuery((parts[-1],), "at")

    def fit_between(self, *parts: Any) -> Query:
        ends = tuple(parts_of_type(NounPhrase, parts))
        require(len(ends) == 2 or ends[0].is_plural)
        return ClearanceQuery(ends, "between", self._passing_load(parts))

    def fit_through(self, *parts: Any) -> Query:
        item = self.names.by_id(parts[-1].words)
        noun = item.class_name if item else parts[-1].words
        require(DOORWAY in noun or "door" in noun or parts[-1].refers_to == "focus")
        return ClearanceQuery((parts[-1],), "through", self._passing_load(parts))

    def wide_enough(self, door: NounPhrase, *loads: Load) -> Query:
        return self.fit_through(*loads, door)

    def fit_at(self, *parts: Any) -> Query:
        load = self._passing_load(parts)
        require(is_point_name(parts[-1].words) and load.thing is None)
        return ClearanceQuery((parts[-1],), "at", load)

    def blocked(self, *parts: Any) -> Query:
        """Read 'Is anything blocking the door?'."""
        (phrase,) = parts_of_type(NounPhrase, parts)
        require(phrase != ASKER and not phrase.is_plural and phrase.article != "a")
        return ClearanceQuery((phrase,), "blocked")

    @property
    def _asks_how_much(self) -> bool:
        return self.has("WHICH", "DIM") or self.tokens[0].text.startswith("how much")

    def _passing_load(self, parts: tuple[Any, ...]) -> Load:
        # 'Go between the tables' is a request that no route can follow.
        require(self.flags.keys() & {"polar", "exists"} and not self._asks_how_much)
        load = first_of_type(Load, parts) or Load()
        if load.thing and load.thing.article == "a":
            self.rejection_reason = f"Give the size of the {load.thing.words}, as in '70 cm wide'."
            raise InvalidReadingError
        return load
