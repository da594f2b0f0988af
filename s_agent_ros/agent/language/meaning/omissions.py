"""Questions that leave out their noun, or what they compare with: 'Which is taller?'.

Read alone, each would be about the whole map. After another question it is about that one's things.
"""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.context import RuleContext
from s_agent_ros.agent.language.meaning.follow_ups import places_of
from s_agent_ros.agent.language.meaning.parts import (
    FOCUS,
    SEARCH_QUERIES,
    parts_of_type,
    require,
    substituted,
    walk,
)
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Query, SizeComparison
from s_agent_ros.tools.wording.names import ANY_CLASS

# A thing has only one of each of these places, so a second one replaces the first.
_EXCLUSIVE_RELATIONS = ({"in_region"}, {"on", "on_floor", "inside"})


class OmissionRules(RuleContext):
    """Completes a query from the question before it, or rejects it."""

    def completed(self, query: Query) -> Query:
        if self.previous and isinstance(query, SEARCH_QUERIES) and len(query.things) == 1:
            subject = self._with_omitted_noun(query, self.previous.query)
            query = replace(query, things=(subject,))
        if self.previous:
            query = self._with_earlier_anchor(query, self.previous.query)
            self._check_length_is_no_distance(query, self.previous.query)
        return self._with_omitted_than(query)

    def _with_omitted_noun(self, query: Query, earlier: Query) -> NounPhrase:
        (subject,), first = query.things, self.tokens[0]
        if subject.words == ANY_CLASS and not self.has("ANYTHING", "ONE"):
            has_rank = subject.superlative and subject.superlative.by != "distance"
            # "What is taller?" may ask which of the last two is, or what else is.
            require(first.text == "which" or not getattr(subject.superlative, "lacks_than", False))
            if first.text == "which" or (has_rank and not subject.conditions):
                subject = replace(subject, words="one", refers_to="focus", as_worded=first.text)
        if subject.refers_to == "focus" and subject.words == "one":
            return self._of_earlier_kind(subject, query, earlier)
        # After 'What is on the desk?', 'How many are cups?' and 'Any books?' are about the desk.
        is_predicate = first.kind == "_COUNT" and self.tokens[-1].follows_a_verb
        is_clipped = "any" in self.flags and self.flags.keys().isdisjoint({"exists", "polar"})
        if (is_predicate or is_clipped) and not subject.conditions and subject.article != "other":
            require(is_clipped or places_of(earlier))
            return replace(subject, conditions=places_of(earlier))
        return subject

    def _of_earlier_kind(self, subject: NounPhrase, query: Query, earlier: Query) -> NounPhrase:
        """Decide whether a missing noun is the last answer's objects, or all of their kind."""
        if not isinstance(earlier, SEARCH_QUERIES) or len(earlier.things) > 1:
            return subject
        (kind,) = earlier.things
        replaced = [old for old in kind.conditions if _is_replaced(old, subject)]
        if self.flags.keys() & {"total", "everywhere"} and not subject.conditions:
            # After 'And the tables?', a total may be that of the chairs and tables together.
            require(not (self.previous and self.previous.has_new_subject))
            replaced = list(places_of(earlier))
        if not (replaced or (kind.superlative and subject.superlative)):
            return subject
        superlative = subject.superlative
        if superlative and kind.superlative and superlative.by == kind.superlative.by:
            superlative = replace(superlative, anchor=superlative.anchor or kind.superlative.anchor)
        kept = (old for old in kind.conditions if old not in replaced)
        return replace(
            kind,
            conditions=(*kept, *subject.conditions),
            superlative=superlative,
            article="a" if isinstance(query, queries.ExistsQuery) else kind.article,
        )

    def _with_earlier_anchor(self, query: Query, earlier: Query) -> Query:
        """After 'Is there a cup on the desk?', 'on it' is on the desk, and not on the cup."""
        # After 'What is on the desk?', the same words would only repeat the question.
        is_repeat = isinstance(earlier, queries.IdentifyQuery) and "other" not in self.flags
        if is_repeat or self.has("_WITH"):
            return query
        for place in places_of(earlier):
            for part in parts_of_type(Condition, tuple(walk(query))):
                if part.anchors == (FOCUS,) and part.relation == place.relation:
                    # After 'Is the tray on the desk?', it may be either.
                    self.require_with_reason(
                        not isinstance(earlier, queries.CheckQuery),
                        "It is not clear what 'it' refers to.",
                    )
                    return cast(Query, substituted(query, FOCUS, place.anchors[0]))
        return query

    def _check_length_is_no_distance(self, query: Query, earlier: Query) -> None:
        """After a distance between two objects, 'How long is that?' may ask for the distance."""
        if "distance" in getattr(earlier, "quantity", "") and query.things[:1] == (FOCUS,):
            size = getattr(query, "quantity", getattr(getattr(query, "condition", ""), "size", ""))
            is_object = ASKER in earlier.things and all(word.text != "that" for word in self.tokens)
            self.require_with_reason(
                size not in ("length", "short") or is_object,
                "It is not clear whether the object or the distance is meant.",
            )

    def _with_omitted_than(self, query: Query) -> Query:
        """'Is the lamp taller?' compares it with the last object, and not with other lamps."""
        subject = query.things[0] if query.things else ASKER
        is_check = isinstance(query, queries.CheckQuery)
        rank = getattr(query, "condition", None) if is_check else subject.superlative
        if not (isinstance(rank, queries.Superlative) and rank.lacks_than):
            return query
        # 'Which of the cups is taller?' chooses among them.
        is_choice = self.has("_OF", "IT") or not (subject.is_plural or subject.words == ANY_CLASS)
        if not (is_check or isinstance(query, queries.ExistsQuery)) and (
            is_choice or not isinstance(query, queries.IdentifyQuery)
        ):
            return query
        self.require_with_reason(
            self.previous is not None and rank.by != "distance" and FOCUS not in query.things,
            "It does not say what to compare with.",
        )
        comparison = SizeComparison(cast(Any, rank.by), rank.as_threshold, FOCUS)
        if isinstance(query, queries.CheckQuery):
            require(len(query.things) == 1 or not query.things[1].conditions)
            require(subject.article != "a")
            return queries.CheckQuery((subject,), comparison)
        conditions = (*subject.conditions, comparison)
        subject = replace(subject, superlative=None, conditions=conditions, article="a")
        return replace(query, things=(subject,))


def _is_replaced(old: Condition | SizeComparison, subject: NounPhrase) -> bool:
    return isinstance(old, Condition) and any(
        {old.relation, new.relation} <= relations and not (old.reverse or new.reverse or new.negate)
        for new in parts_of_type(Condition, subject.conditions)
        for relations in _EXCLUSIVE_RELATIONS
    )
