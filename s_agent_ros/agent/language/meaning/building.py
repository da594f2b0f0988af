"""The meanings of questions about rooms, storeys, tops, seats, colours and what is unseen."""

from dataclasses import replace
from typing import Any

from s_agent_ros.agent.language.meaning.parts import (
    UNSTATED,
    find_token,
    first_of_type,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.meaning.times import Period
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Query
from s_agent_ros.agent.language.space_queries import (
    ClearanceQuery,
    ColorQuery,
    Load,
    NextViewQuery,
    PlacementQuery,
    RoomQuery,
    SeatQuery,
    TrailQuery,
)
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.relations.regions import CURRENT_REGION, is_storey_name
from s_agent_ros.tools.wording.names import ANY_CLASS

_SEATS = NounPhrase("seat", article="a", is_plural=True, as_worded="seats")
_MAX_SPAN_S = 1e10


class BuildingRules(PhraseRules):
    """The grammar rules for the building and for what operators ask of the things in it."""

    # Rooms and storeys

    def room(self, *words: Token) -> str:
        return words[0].value if words else CURRENT_REGION

    def room_size(self, *parts: Any) -> Query:
        word, (room,) = find_token("DIM", parts), parts_of_type(str, parts)
        if word is None:
            require("area" in self.flags)
        aspect: Any = "area"
        if word and word.value != "footprint" and word.text not in ("how big", "how large", "size"):
            aspect = {"width": "width", "length": "length"}.get(word.value)
            aspect = "ceiling" if word.value in ("height", "high") else aspect
        require(aspect and not is_storey_name(room))
        return RoomQuery((), aspect, room)

    def ceiling_height(self, *parts: Any) -> Query:
        word = find_token("DIM", parts)
        require(word is None or word.value in ("height", "high", "height_above_floor"))
        require(word or self.has("_DISTANCE"))
        return RoomQuery((), "ceiling", first_of_type(str, parts) or CURRENT_REGION)

    def present_room(self, *parts: Token) -> Query:
        """Read 'Which room are you in?' or 'What room is this?'."""
        word = parts[0] if parts else None
        is_this = word is not None and word.text == "this"
        require(is_this or ("asker" in self.flags and (word is None or word.value == "inside")))
        return RoomQuery((ASKER,), "which")

    def which_storey(self, *parts: Any) -> Query:
        phrase, word = first_of_type(NounPhrase, parts), find_token("REL", parts)
        require(word is None or word.value in ("on", "inside"))
        is_here = "asker" in self.flags or any(token.text == "this" for token in self.tokens)
        require(phrase or is_here)
        is_pronoun = phrase is not None and phrase.refers_to == "focus" and is_here
        return RoomQuery((ASKER if is_pronoun or not phrase else phrase,), "storey")

    def count_storeys(self) -> Query:
        return RoomQuery((), "storeys")

    def count_rooms(self, room: str | None = None) -> Query:
        is_kind = self.has("REGION")
        require(room is None or is_kind or is_storey_name(room))
        return RoomQuery((), "count", room)

    def list_rooms(self, *parts: Any) -> Query:
        room = first_of_type(str, parts)
        require(room is None or is_storey_name(room))
        return RoomQuery((), "list", room)

    def room_exists(self, room: str) -> Query:
        word = self.tokens[0]
        require("exists" in self.flags and word.article == "a" and not word.text.startswith("in"))
        return RoomQuery((), "exists", room)

    def ranked_room(self, *parts: Any) -> Query:
        word = parts_of_type(Token, parts)[-1]
        require(word.value[:-1] in ("volume", "footprint"))
        return RoomQuery((), "largest" if word.value.endswith("+") else "smallest")

    def room_place(self, room: str) -> Query:
        require(room != CURRENT_REGION and not is_storey_name(room))
        return RoomQuery((), "where", room)

    def neighbours(self, *parts: Any) -> Query:
        return RoomQuery((), "neighbours", first_of_type(str, parts))

    # Tops and seats

    def fit_on(self, *parts: Any) -> Query:
        """Read 'Is there room for a laptop on the desk?' or 'Will the bag fit in the sink?'."""
        (load,), (word,) = parts_of_type(Load, parts), parts_of_type(Token, parts)
        (holder,) = parts_of_type(NounPhrase, parts)
        require(self.flags.keys() & {"polar", "exists"} and load != Load())
        if word.value == "inside":
            require(load.thing and load.thing.article != "a")
            return ClearanceQuery((holder,), "inside", load)
        require(word.value == "on")
        return self._placement("fits", load, holder)

    def where_to_put(self, load: Load, *parts: Any) -> Query:
        word = find_token("REL", parts)
        require(load != Load() and (word is None or word.value == "on"))
        return self._placement("where", load, first_of_type(NounPhrase, parts))

    def free_area(self, *parts: Any) -> Query:
        word = find_token("REL", parts)
        require(word is None or word.value == "on")
        require(self.has("WHICH") or self.tokens[0].text.startswith("how much"))
        return PlacementQuery(tuple(parts_of_type(NounPhrase, parts)), "area")

    def most_space(self, *parts: Any) -> Query:
        (phrase,), word = parts_of_type(NounPhrase, parts), find_token("REL", parts)
        require(word is None or word.value == "on")
        return PlacementQuery((replace(phrase, article="a"),), "most")

    def capacity(self, *parts: Any) -> Query:
        """Read 'How many people can sit here?', or 'on the sofa' or 'at the desk'."""
        place = first_of_type(Condition, parts)
        if place and place.relation == "on" and not (place.negate or place.reverse):
            require(UNSTATED not in place.anchors)
            return SeatQuery(place.anchors, "capacity")
        if place is None and self.names.scene.has_structure and "everywhere" not in self.flags:
            place = Condition("in_region", region_name=CURRENT_REGION)
        return SeatQuery((self.restricted(_SEATS, (place,)),), "capacity")

    def sat_on(self, phrase: NounPhrase) -> Query:
        require("polar" in self.flags or "exists" in self.flags)
        return SeatQuery((phrase,), "sat_on")

    def _placement(self, report: Any, load: Load, holder: NounPhrase | None) -> Query:
        require(load.height_m is None)
        if load.thing:
            require(not (load.thing.conditions and load.thing.article == "a"))
        return PlacementQuery((holder,) if holder else (), report, load)

    # What is unseen, colours and the robot's past

    def next_view(self, *parts: Any) -> Query:
        phrase = first_of_type(NounPhrase, parts)
        require(phrase is None or (phrase.words != ANY_CLASS and phrase.refers_to == "name"))
        require(phrase is None or not (phrase.conditions or phrase.superlative or phrase.excluding))
        return NextViewQuery((phrase,) if phrase else (), first_of_type(str, parts))

    def color(self, *parts: Any) -> Query:
        (phrase,) = parts_of_type(NounPhrase, parts)
        require(phrase != ASKER and phrase.words != ANY_CLASS)
        return ColorQuery((phrase,))

    def earlier_place(self, *words: Token) -> Query:
        """Read 'Where were you 30 seconds ago?'."""
        number, span = find_token("NUMBER", words), words[-1]
        require("asker" in self.flags and (number or span.article == "a"))
        require(
            all(
                flag.text in ("you", "we", "robot", "the robot")
                for flag in self.all_tokens.flag_phrases
                if flag.kind == "asker"
            )
        )
        seconds = float(span.value) * (float(number.value) if number else 1)
        require(0 < seconds < _MAX_SPAN_S)
        return TrailQuery((), "place", seconds)

    def lately_seen(self, *parts: Any) -> Query:
        """Read 'What did you see in the last minute?'."""
        (period,) = parts_of_type(Period, parts)
        require(period.within_s and self.flags.keys() >= {"exists", "past"})
        return TrailQuery((), "seen", period.within_s or 0)
