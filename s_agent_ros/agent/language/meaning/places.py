"""The meanings of questions about where objects are, which way they face and how they were seen."""

from dataclasses import replace
from typing import cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import (
    FOCUS,
    Options,
    Reference,
    Sides,
    find_token,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Query


class PlaceRules(PhraseRules):
    """The grammar rules for locations, directions, orientations and views."""

    def where(self, *parts: object) -> Query:
        phrases = parts_of_type(NounPhrase, parts)
        if not phrases:
            is_me = "follow" not in self.flags and "asker" in self.flags
            phrases = [ASKER if is_me else FOCUS]
        return queries.PositionQuery(tuple(phrases), "location")

    def which_area(self, *parts: object) -> Query:
        (phrase,), word = parts_of_type(NounPhrase, parts), find_token("REL", parts)
        phrase = (
            replace(phrase, article="a")
            if self.has("_WITH") and phrase.is_plural and phrase.number is None
            else phrase
        )
        require(phrase != ASKER and (word is None or word.value == "inside"))
        options = tuple(str(area.region_name) for area in parts_of_type(Condition, parts))
        more = find_token("MORE", parts)
        if more:
            require(phrase.number is None and not phrase.superlative)
            return queries.RegionQuery((phrase,), "most" if more.value == "+" else "least", options)
        return queries.RegionQuery((phrase,), "which", options)

    def count_areas(self, phrase: NounPhrase, *parts: object) -> Query:
        require(phrase.article == "a" or phrase.is_plural)
        return replace(cast(queries.RegionQuery, self.which_area(phrase, *parts)), asks="count")

    def every_area(self, phrase: NounPhrase) -> Query:
        require(phrase.article == "a" or phrase.is_plural)
        return queries.RegionQuery((replace(phrase, article="a"),), "all")

    def only_area(self, area: Condition, phrase: NounPhrase) -> Query:
        query = cast(queries.RegionQuery, self.every_area(phrase))
        return replace(query, asks="only", options=(str(area.region_name),))

    def some_area(self, phrase: NounPhrase) -> Query:
        """Read 'Is there a room with a lamp?' or 'Is there a room without one?'."""
        if self.has("_NOT"):
            require(phrase.number is None and not phrase.conditions)
            phrase = replace(phrase, number=0)
        return replace(cast(queries.RegionQuery, self.every_area(phrase)), asks="some")

    def direction(self, *parts: object) -> Query:
        (target,) = parts_of_type(NounPhrase, parts)
        offered = parts_of_type(Sides, parts)
        preposition = find_token("REL", parts)
        require(preposition is None or preposition.value in ("on", "inside"))
        references = {reference.phrase for reference in parts_of_type(Reference, parts)}
        references |= {sides.reference for sides in offered if sides.reference}
        require(len(references) < 2 and target != ASKER)
        choices = offered[-1].choices if offered else {}
        return queries.PositionQuery((target, *references), "direction", choices)

    def which_side(self) -> Sides:
        return Sides({"left": "left", "right": "right"}, None)

    def near_or_far(self, *phrases: NounPhrase) -> Query:
        worded = next(word.text for word in self.tokens if word.kind == "_NEAR_OR_FAR")
        near = next(word for word in ("nearby", "near", "close") if word in worded)
        return queries.PositionQuery(phrases, "proximity", {"near": near, "far": "far"})

    def orientation(self, *parts: object) -> Query:
        require(all(reference.phrase == ASKER for reference in parts_of_type(Reference, parts)))
        choices = {
            key: worded
            for sides in parts_of_type(Sides, parts)
            for key, worded in sides.choices.items()
        }
        return queries.FacingQuery(tuple(parts_of_type(NounPhrase, parts)), choices=choices)

    def either_way(self, *parts: object) -> Query:
        phrases = (ASKER, *parts_of_type(NounPhrase, parts))[-2:]
        worded = " ".join(word.text for word in self.tokens)
        toward = next((word for word in ("towards", "toward") if word in worded), "facing")
        return queries.FacingQuery(phrases, "which", {"toward": toward, "away": "away"})

    def mutual(self, *parts: object) -> Query:
        """Read a relation between two objects, as in 'Are the chairs facing each other?'."""
        phrases, kinds = (
            tuple(parts_of_type(NounPhrase, parts)),
            {word.kind for word in self.tokens},
        )
        require(len(phrases) == 2 or phrases[0].is_plural or phrases[0].number == 2)
        require(all(phrase.article != "a" for phrase in phrases))
        if "_SAME_WAY" in kinds:
            return queries.FacingQuery(phrases, "same_way")
        word = find_token("REL", parts)
        if word and word.value == "same_region" and len(phrases) == 1:
            # Whichever of them is meant, all must be in its region.
            any_one = replace(phrases[0], article="the", number=None, is_plural=False)
            return queries.CheckQuery(
                (replace(phrases[0], article="all"),), self.related(word, any_one)
            )
        if word:
            require(
                len(phrases) == 2
                and word.value
                in ("next_to", "near", "far", "touching", "level_with", "same_region")
            )
            return queries.CheckQuery(phrases[:1], self.related(word, phrases[1]))
        require("apart" in self.flags and "_FACING_AWAY" not in kinds)
        return queries.FacingQuery(phrases, "each_other")

    def best_view(self, *parts: object) -> Query:
        return queries.ViewQuery(tuple(parts_of_type(NounPhrase, parts)), "best_view")

    def order(self, *parts: object) -> Query:
        phrases = tuple(parts_of_type(NounPhrase, parts)) or parts_of_type(Options, parts)[0].things
        is_order = any(word.kind == "_ORDER" and "order" in word.text for word in self.tokens)
        require(is_order or "first" in parts)
        return queries.ViewQuery(phrases, "order" if is_order else "first")

    def first(self) -> str:
        return "first"

    def seen_before(self, *phrases: NounPhrase) -> Query:
        return queries.ViewQuery(phrases, "sooner")

    def seen_after(self, *phrases: NounPhrase) -> Query:
        return queries.ViewQuery(phrases[::-1], "sooner")
