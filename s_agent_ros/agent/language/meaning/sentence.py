"""The meaning of a whole question, which combines its query, its viewpoint and its flags."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning import follow_ups
from s_agent_ros.agent.language.meaning.accounting import unaccounted_word
from s_agent_ros.agent.language.meaning.amounts import AmountRules
from s_agent_ros.agent.language.meaning.building import BuildingRules
from s_agent_ros.agent.language.meaning.checks import CheckRules
from s_agent_ros.agent.language.meaning.choices import ChoiceRules
from s_agent_ros.agent.language.meaning.omissions import OmissionRules
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    SEARCH_QUERIES,
    Exclusion,
    InvalidReadingError,
    Reference,
    Setting,
    Topic,
    find_token,
    has_anchor_for_all,
    involves_asker,
    parts_of_type,
    require,
    substituted,
    walk,
)
from s_agent_ros.agent.language.meaning.places import PlaceRules
from s_agent_ros.agent.language.meaning.times import TimeRules
from s_agent_ros.agent.language.meaning.ways import WayRules
from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    NounPhrase,
    PositionQuery,
    Query,
    Reading,
    SizeComparison,
    Superlative,
    Viewpoint,
)
from s_agent_ros.agent.language.space_queries import (
    ColorQuery,
    NextViewQuery,
    RoomQuery,
    SpaceQuery,
    TrailQuery,
)
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.wording.names import ANY_CLASS


class SentenceRules(
    AmountRules,
    PlaceRules,
    ChoiceRules,
    CheckRules,
    TimeRules,
    WayRules,
    BuildingRules,
    OmissionRules,
):
    """All the grammar's rules. This class adds the top rule and questions with no question word."""

    def start(self, *parts: object) -> Reading:
        (asked,) = (part for part in parts if isinstance(part, Query | Reading))
        reading = asked if isinstance(asked, Reading) else Reading(asked)
        query, viewpoints = reading.query, parts_of_type(Viewpoint, parts)
        if isinstance(query, queries.MeasureQuery):
            query = self._apply_measure_flags(query)
        if isinstance(query, SpaceQuery):
            query = self._apply_space_flags(query)
        for topic in parts_of_type(Topic, parts):
            named = substituted(
                query, replace(FOCUS, is_plural=topic.phrase.is_plural), topic.phrase
            )
            named = substituted(named, replace(FOCUS, words="one"), topic.phrase)
            require(named != query and not isinstance(asked, Reading))
            query = named
        query = self._narrowed(query, parts, parts.index(asked))
        if not isinstance(asked, Reading):
            query = self.completed(query)
        self._check_numbers(query)

        viewpoint = self._viewpoint_for(query, viewpoints, reading.viewpoint)
        if (
            isinstance(query, PositionQuery)
            and query.relation == "location"
            and viewpoints
            and viewpoint.face
        ):
            query = replace(query, relation="direction")
        in_sight = bool(viewpoints) and isinstance(query, SEARCH_QUERIES) and "sight" in self.flags
        if viewpoints and not in_sight:
            self._check_viewpoint(query, viewpoints[-1], is_trailing=parts[-1] is viewpoints[-1])
        in_sight |= "now" in self.flags.get("sight", ()) and isinstance(query, SEARCH_QUERIES)
        reading = replace(
            reading,
            query=query,
            viewpoint=viewpoint,
            directly="directly" in self.flags or reading.directly,
            close_by="close" in self.flags.get("directly", ()) or reading.close_by,
            is_exact="exactly" in self.flags or reading.is_exact,
            in_sight=in_sight or reading.in_sight,
            has_topic=bool(parts_of_type(Topic, parts)),
            is_past="past" in self.flags,
        )
        lost = unaccounted_word(
            reading, self.all_tokens, self.names, has_viewpoint=bool(viewpoints)
        )
        self.require_with_reason(lost is None, f"It has no rule for '{lost}' there.")
        return reading

    def _viewpoint_for(
        self, query: Query, stated: list[Viewpoint], of_follow_up: Viewpoint
    ) -> Viewpoint:
        """The asker stays where an earlier question put them, until they name another place."""
        needs_asker = involves_asker(query) or (
            isinstance(query, PositionQuery) and query.relation != "location"
        )
        earlier = self.previous.viewpoint if self.previous and needs_asker else of_follow_up
        if not stated:
            return earlier
        viewpoint = self.viewpoint(*stated)
        if viewpoint.stand_at != ASKER:
            return viewpoint
        if viewpoint.face:
            return replace(viewpoint, stand_at=earlier.stand_at)
        return self.viewpoint(earlier, viewpoint) if viewpoint.turn_deg else viewpoint

    def _narrowed(self, query: Query, parts: tuple[object, ...], asked_at: int) -> Query:
        """Add to the query's subjects the places and exclusions that stand apart from them."""
        places: list[object] = [setting.condition for setting in parts_of_type(Setting, parts)]
        # With no question before it, 'How many chairs there?' only lacks its verb.
        worded = {flag.text for flag in self.all_tokens.flag_phrases if flag.kind == "there"}
        if worded and (self.previous or worded != {"there"}):
            earlier = follow_ups.places_of(self.previous.query) if self.previous else ()
            is_clear = bool(earlier) and isinstance(query, SEARCH_QUERIES)
            self.require_with_reason(is_clear, "It is not clear where 'there' is.")
            places += earlier
        exclusions = [(at, part) for at, part in enumerate(parts) if isinstance(part, Exclusion)]
        if not (places or exclusions):
            return query
        if isinstance(query, queries.JointQuery):
            return replace(
                query, parts=tuple(self._narrowed(part, parts, asked_at) for part in query.parts)
            )
        is_for_all = isinstance(query, queries.CheckQuery) and (
            query.things[-1].is_plural
            or query.things[-1].article == "all"
            or query.things[-1].superlative
        )
        is_for_group = is_for_all or isinstance(query, queries.OnlyQuery)
        # 'Leaving out the bed, how long is the longest thing?' narrows the search for that thing.
        is_ranked = len(query.things) == 1 and query.things[0].superlative
        is_search = isinstance(query, (*SEARCH_QUERIES, queries.CountComparisonQuery))
        require(is_for_group or is_ranked or is_search)
        things = list(query.things)
        for index in [-1] if is_for_group else range(len(things)):
            # 'Does the hall have more chairs than the kitchen?' gives each its own region.
            if not (
                index > 0
                and any(getattr(part, "region_name", "") for part in things[index].conditions)
            ):
                things[index] = self.restricted(things[index], tuple(places))
            for at, exclusion in exclusions:
                things[index] = self.excluding(things[index], exclusion, is_fronted=at < asked_at)
        return replace(query, things=tuple(things))

    def _check_numbers(self, query: Query) -> None:
        """Reject a number or a 'most of' in a place where no tool would test it."""
        tested = [
            part.anchors[0]
            for part in walk(query)
            if isinstance(part, Condition)
            and len(part.anchors) == 1
            and part.relation != "same_region"
        ]
        tested += query.things if isinstance(query, queries.RegionQuery) else ()
        for phrase in parts_of_type(NounPhrase, tuple(walk(query))):
            is_subject = isinstance(query, queries.CheckQuery) and phrase in query.things
            self.require_with_reason(
                phrase in tested or not phrase.is_counted,
                f"It has no rule for '{phrase.number} {phrase.words}' there.",
            )
            self.require_with_reason(
                is_subject or phrase.article != "most", "It has no rule for 'most of' there."
            )

    def _check_viewpoint(self, query: Query, viewpoint: Viewpoint, *, is_trailing: bool) -> None:
        """Reject a viewpoint that the query would ignore, or that is really part of the query."""
        if isinstance(query, PositionQuery) and query.relation != "location":
            return
        # 'Standing at the table, how many chairs are there?' does not ask for all chairs.
        require(involves_asker(query) or not (is_trailing or isinstance(query, SEARCH_QUERIES)))
        # 'How many chairs face the table?' and 'How far is it from the sink?' give no viewpoint.
        is_complete = viewpoint.is_seated or (viewpoint.face and viewpoint.stand_at != ASKER)
        is_own_view = viewpoint == Viewpoint() and not isinstance(query, queries.MeasureQuery)
        require(not is_trailing or is_complete or is_own_view or "supposing" in self.flags)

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
            is_tallness = any(word.text == "how tall" for word in self.tokens)
            quantity = "top_above_floor" if "top" in flags or is_tallness else "height_above_floor"
            query = replace(query, things=query.things if query.combine else query.things[:1])
        require(is_vertical or "top" not in flags or quantity in ("footprint", "perimeter"))
        require("axis" not in flags or quantity in ("length", "width", "depth", "height", "high"))
        if "area" in flags:
            require(quantity in ("length", "footprint"))
            quantity = "footprint" if quantity == "length" else quantity
        if "volume" in flags:
            require(quantity in ("length", "volume"))
            quantity = "volume"
        require(quantity == "volume" or (units or {query.unit}) != {"dm"})
        unit: Any = units.pop() if units else query.unit
        # 'And how tall?' is asked in the unit of the question before.
        earlier = self.previous.query if self.previous else None
        is_continued = "follow" in flags or len(self.tokens) == 1
        if "unit" not in flags and is_continued and isinstance(earlier, queries.MeasureQuery):
            unit = earlier.unit if earlier.unit != "dm" or quantity == "volume" else unit
        return replace(query, quantity=quantity, unit=unit)

    def _apply_space_flags(self, query: SpaceQuery) -> Query:
        """Take the unit, and reject 'Did you go to the sink?': the map tells of the present."""
        require(
            "past" not in self.flags
            or isinstance(query, TrailQuery | NextViewQuery | ColorQuery | RoomQuery)
        )
        require("past" not in self.flags or ASKER not in query.things)
        units: set[Any] = set(self.flags.get("unit", ()))
        require(len(units) < 2 and units.isdisjoint({"degrees", "dm"}))
        is_area = getattr(query, "aspect", getattr(query, "report", "")) == "area"
        require(is_area or "area" not in self.flags)
        return replace(query, unit=units.pop()) if units else query

    def bare_noun_phrase(self, phrase: NounPhrase) -> Query | Reading:
        """Read a question that is only a noun phrase once its fillers and flags are removed."""
        require(phrase != ASKER)
        flags = self.flags.keys()
        is_asked = bool(flags & {"exists", "polar", "sight"})
        is_only_a_name = len(self.tokens) == 1 and not is_asked and self.previous
        if (
            phrase.article == "other"
            and phrase.words == ANY_CLASS
            and not phrase.conditions
            and self.previous
        ):
            places = follow_ups.places_of(self.previous.query)
            require(places)
            return queries.ExistsQuery((replace(phrase, conditions=places),))
        if "follow" in flags and not is_asked:
            return self.follow_up(phrase)
        if "total" in flags and not is_asked and (phrase.is_plural or phrase.words == ANY_CLASS):
            return self.count(phrase)
        is_indefinite = phrase.article in ("a", "other")
        if flags & {"exists", "sight"} or (
            is_indefinite and (flags & {"polar", "any"} or phrase.conditions)
        ):
            return self._existence(phrase)
        require("polar" not in flags)
        if self.previous and (
            follow_ups.is_clarification(phrase, self.previous, self.names)
            or (is_only_a_name and self.names.is_known(phrase.words))
        ):
            return self.follow_up(phrase)
        require(
            phrase.superlative
            or (
                (phrase.conditions or phrase.excluding)
                and (phrase.is_plural or phrase.words == ANY_CLASS)
            )
        )
        return queries.IdentifyQuery((phrase,))

    def joint_existence(self, first: NounPhrase, *parts: Any) -> Query:
        """Read 'Is there a cup or a bowl on the desk?', and the same with 'and'."""
        last = parts[-1]
        phrases = replace(first, conditions=last.conditions), last
        require(
            self.flags.keys() & {"exists", "polar"} and not (last.superlative or last.excluding)
        )
        require(
            all(
                phrase.article == "a" or ("exists" in self.flags and phrase.is_plural)
                for phrase in phrases
            )
        )
        if "or" not in parts:
            return queries.JointQuery((), tuple(map(self._existence, phrases)))
        require(not has_anchor_for_all(last))
        return queries.ExistsQuery(phrases)

    def _existence(self, phrase: NounPhrase) -> Query:
        require(phrase.article not in ("all", "most"))
        if has_anchor_for_all(phrase):
            # 'Is there a lamp on every desk?' does not ask for one lamp that is on them all.
            *others, last = phrase.conditions or (None,)
            if (
                not (isinstance(last, Condition) and len(last.anchors) == 1)
                or last.negate
                or last.reverse
            ):
                raise InvalidReadingError
            require(
                last.anchors[0].article == "all" and last.relation not in ("side", "same_region")
            )
            each = replace(phrase, article="a", conditions=cast(Any, tuple(others)))
            return queries.CheckQuery(last.anchors, replace(last, anchors=(each,), reverse=True))
        if phrase.is_counted:
            counted = self.count(replace(phrase, number=None, number_limit="=="))
            # Whoever has seen three cups has seen two.
            is_seen = "sight" in self.flags or self.flags.keys() >= {"exists", "past"}
            is_least = is_seen and phrase.number and not self.flags.keys() & {"exactly", "total"}
            limit = ">=" if is_least and phrase.number_limit == "==" else phrase.number_limit
            return queries.CountQuery(counted.things, (limit, cast(int, phrase.number)))
        return queries.ExistsQuery((phrase,))

    def next_in_rank(self, word: Token, _: object = None) -> Reading:
        """Read 'And the second?'."""
        require(word.text != "next" and word.has_determiner)
        return self.follow_up(int(word.value))

    def which_is_not(self, *_: Token) -> Query:
        """Read 'Which one is not?' or 'How many are not?'."""
        query = self.follow_up(None).query
        require(len(query.things) == 1 and not query.things[0].superlative)
        subject = replace(query.things[0], article="the", number=None, is_plural=True)
        if isinstance(query, queries.CheckQuery):
            require(not query.further)
            denied: object = query.condition
        else:
            require(isinstance(query, SEARCH_QUERIES) and len(subject.conditions) == 1)
            denied, subject = subject.conditions[0], replace(subject, conditions=())
        subject = self.restricted(subject, (self.negated(denied),))
        return self.count(subject) if self.has("_COUNT") else queries.IdentifyQuery((subject,))

    def by_how_much(self) -> Query:
        """Read 'By how much?', after a comparison of two sizes."""
        require(self.tokens[-1].text != "how")
        match self.follow_up(None).query:
            case queries.RankingQuery((_, _) as things, Superlative(size)) if size not in (
                "distance",
                "count",
            ):
                return queries.MeasureQuery(things, cast(Any, size), combine="difference")
            case queries.CheckQuery(
                (thing,), SizeComparison(size, _, NounPhrase() as than, None, 1, 0), ()
            ):
                return queries.MeasureQuery((thing, than), size, combine="difference")
        raise InvalidReadingError

    def leaving_out(self, exclusion: Exclusion) -> Reading:
        """Read 'And without the bottle?'."""
        reading = self.follow_up(None)
        return replace(reading, query=self._narrowed(reading.query, (exclusion,), 1))

    def fragment(self, *parts: object) -> Query | Reading:
        """Read an incomplete question, such as 'And the height?' or 'In feet?'."""
        word = find_token("DIM", parts)
        if word:
            subject = ASKER if "asker" in self.flags else FOCUS
            return queries.MeasureQuery((subject,), cast(Any, word.value))
        phrases = parts_of_type(NounPhrase, parts)
        if phrases:
            return self.follow_up(Reference(phrases[0], self.tokens[0].kind == "_FROM"))
        if self.flags.keys() & {"total", "everywhere"} and not parts and "unit" not in self.flags:
            return self.follow_up(follow_ups.EVERYWHERE)
        is_here = any(flag.text.startswith("in th") for flag in self.all_tokens.flag_phrases)
        if self.flags.keys() & {"sight", "exists"} or (is_here and "polar" in self.flags):
            require(find_token("WHICH", parts) and not find_token("IT", parts))
            return queries.IdentifyQuery((ANYTHING,))
        if "unit" in self.flags or "centers" in self.flags:
            return self.follow_up(None)
        is_restated = self.flags.keys() & {"follow", "supposing"}
        require(is_restated or (find_token("WHICH", parts) and find_token("IT", parts)))
        return (
            queries.IdentifyQuery((FOCUS,)) if find_token("WHICH", parts) else self.follow_up(None)
        )
