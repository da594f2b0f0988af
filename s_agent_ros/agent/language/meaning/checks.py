"""The meanings of questions that ask whether something holds."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    Conditions,
    conditions_among,
    parts_of_type,
    require,
    substituted,
)
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.queries import (
    ASKER,
    CheckQuery,
    Condition,
    FacingQuery,
    NounPhrase,
    OnlyQuery,
    Query,
    Reading,
    SizeComparison,
    Superlative,
)
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.spatial.vis_orient import Test
from s_agent_ros.tools.wording.names import ANY_CLASS

_FACING_TESTS: dict[str, Test] = {"facing": "toward", "facing_away": "away"}


class CheckRules(PhraseRules):
    """The grammar rules for yes-or-no questions about named objects."""

    def check(self, *parts: Any) -> Query | Reading:
        *subjects, predicate = parts
        if not subjects and ("polar" not in self.flags or "asker" not in self.flags):
            require("follow" in self.flags or self.flags.keys().isdisjoint({"polar", "exists"}))
            require(not isinstance(predicate, Conditions))
            return self.follow_up(predicate)
        subject = subjects[0] if subjects else ASKER
        # 'And the cup on the desk?' is a follow-up, and 'the desk with the lamp' is no question.
        require(self.flags.keys() & {"polar", "having"} or "follow" not in self.flags)
        require("polar" in self.flags or subject.words != "one")
        has_with = any(word.text == "with" for word in self.tokens)
        require("having" in self.flags or not (has_with and getattr(predicate, "reverse", False)))
        if isinstance(predicate, Superlative):
            require("polar" in self.flags and subject != ASKER)
            return CheckQuery((subject,), predicate)
        query = self._checked([subject], conditions_among((predicate,)))
        match query.condition:
            case Condition("facing" | "facing_away" as relation, (anchor,), negate=False):
                if (
                    all(
                        thing.article == "the" and not thing.is_plural
                        for thing in (subject, anchor)
                    )
                    or subject == ASKER
                ):
                    return FacingQuery((subject, anchor), _FACING_TESTS[relation])
        return query

    def joint_check(self, *parts: object) -> Query:
        """Read 'Are the cup and the bowl on the desk?' or 'Is it on the desk and by a lamp?'."""
        subjects, conditions = parts_of_type(NounPhrase, parts), conditions_among(parts)
        require(len(parts) > 2 and self.flags.keys() & {"polar", "having"})
        return self._checked(subjects, conditions)

    def is_superlative(self, subject: NounPhrase, group: NounPhrase, *parts: object) -> Query:
        """Read 'Is the fridge the tallest thing in the kitchen?'."""
        kind = group.words if group.refers_to == "name" else subject.words
        group = self.restricted(replace(group, words=kind, refers_to="name"), parts)
        return CheckQuery((subject, group), cast(Superlative, group.superlative))

    def all_same_size(self, *parts: Any) -> Query:
        """Read 'Are the chairs all the same height?' by comparing each with the largest."""
        first, *others = parts_of_type(NounPhrase, parts)
        size = self.size_named(parts[-1])
        if others:
            return self._checked([first], [SizeComparison(size, "same", others[0])])
        require(first.is_plural and not first.superlative)
        largest = replace(first, article="the", number=None, superlative=Superlative(size, "most"))
        return self._checked(
            [replace(first, article="all")], [SizeComparison(size, "same", largest)]
        )

    def amount_check(self, _: Token, word: Token, metres: float) -> Query:
        """Read 'Is that more than a metre?' of the amount that the previous question asked for."""
        query = self.follow_up(None).query
        require(isinstance(query, queries.MeasureQuery) and not query.combine)
        subject, *others = query.things
        quantity = cast(queries.MeasureQuery, query).quantity
        if quantity == "distance" and others:
            return CheckQuery((subject,), self.distance_limit(word, metres, others[0]))
        return CheckQuery((subject,), self.sized(word, metres, Token("DIM", quantity, "")))

    def sole(self, _: Token, phrase: NounPhrase) -> Query:
        """Read 'Is there just a bottle on the table?'."""
        require(
            phrase.conditions and not phrase.superlative and self.flags.keys() & {"polar", "exists"}
        )
        return OnlyQuery(
            (replace(phrase, conditions=()), replace(ANYTHING, conditions=phrase.conditions))
        )

    def all_are(self, group: NounPhrase, member: NounPhrase) -> Query:
        """Read 'Is everything on the desk a book?'."""
        require(group.words == ANY_CLASS and group.article == "all" and "polar" in self.flags)
        require(
            group.conditions
            and member.refers_to == "name"
            and (member.article == "a" or member.is_plural)
        )
        return OnlyQuery((replace(member, article="all"), replace(group, article="a")))

    def sole_member(self, subject: NounPhrase, word: Token, group: NounPhrase) -> Query:
        """Read 'Is the laptop the only thing on the desk?'."""
        require(word.has_determiner and not group.superlative)
        return OnlyQuery((subject, replace(group, article="a")))

    def holds_only(self, subject: NounPhrase, word: Token, phrase: NounPhrase) -> Query:
        """Read 'Does the table have only cups on it?'."""
        places = phrase.conditions or (Condition("on", (FOCUS,)),)
        placed = substituted(places, FOCUS, subject)
        require(placed != places and not word.has_determiner)
        return self.sole(word, replace(phrase, conditions=placed))

    def only_there(self, subject: NounPhrase, _: Token, place: Condition) -> Query:
        """Read 'Are cups found only in the kitchen?'."""
        require(subject.is_plural and subject.article != "all")
        require(isinstance(place, Condition) and not place.within_m)
        return CheckQuery((replace(subject, article="all"),), self.anchored(place))

    def alone(self, subject: NounPhrase, place: Condition | None = None) -> Query:
        """Read 'Is the microwave alone on the cabinet?'."""
        places = (place,) if place else subject.conditions
        require(len(places) == 1 and isinstance(places[0], Condition))
        return OnlyQuery((subject, self.restricted(ANYTHING, places)))

    def _checked(
        self, subjects: list[NounPhrase], conditions: list[Condition | SizeComparison]
    ) -> CheckQuery:
        # 'Is there a cup on the table?' and the like are left to the rule `bare_noun_phrase`.
        require(all(subject.article != "a" for subject in subjects) and "exists" not in self.flags)
        # In 'Are the cups all on the table?', 'all' has left its noun.
        if self.flags.keys() & {"every", "both"} and subjects[0].is_plural:
            is_floating = any(
                word.article in ("all", "both") and word.kind != "NAME" for word in self.tokens
            )
            subjects[0] = replace(subjects[0], article="all") if is_floating else subjects[0]
        # In 'wider than it is tall', 'it' is the subject.
        first, *further = (
            replace(condition, than=subjects[0])
            if isinstance(condition, SizeComparison)
            and condition.than == FOCUS
            and condition.than_size
            else self.anchored(condition)
            for condition in conditions
        )
        return CheckQuery(tuple(subjects), first, tuple(further))
