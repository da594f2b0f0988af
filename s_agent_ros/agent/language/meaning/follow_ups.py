"""Follow-up questions, which say only what differs from the last: 'And the table?', 'In feet?'."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import (
    FOCUS,
    SEARCH_QUERIES,
    UNSTATED,
    InvalidReadingError,
    Reference,
    require,
    walk,
)
from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    NounPhrase,
    Query,
    Reading,
    SizeComparison,
    Superlative,
)
from s_agent_ros.agent.language.space_queries import RouteQuery
from s_agent_ros.tools.wording.names import ANY_CLASS, Names

EVERYWHERE = "everywhere"
"""The part of 'And in total?', which takes the place out of the previous question."""


def places_of(query: Query) -> tuple[Condition, ...]:
    """Return the places that a question was about, which 'there' then stands for."""
    conditions = [*query.things[0].conditions] if query.things else []
    if isinstance(query, queries.CheckQuery) and isinstance(query.condition, Condition):
        conditions = [query.condition]
    return tuple(
        place
        for place in conditions
        if isinstance(place, Condition) and not (place.reverse or place.negate)
    )


def is_clarification(phrase: NounPhrase, previous: Reading, names: Names) -> bool:
    """Return whether the phrase narrows down a noun of the previous question, as 'chair_2' may."""
    is_narrow = names.by_id(phrase.words) or phrase.refers_to == "focus"
    return bool(is_narrow) and _index_of_same_class(phrase, previous.query, names) is not None


def apply_follow_up(previous: Reading, part: object, names: Names) -> Reading:
    """Return the previous reading, with `part` in place of the corresponding part of its query."""
    query = previous.query
    match part:
        case NounPhrase():
            query = _with_subject(query, part, names)
        case Reference(phrase, is_from):
            query = _with_reference(query, phrase, is_from=is_from)
        case Condition(anchors=(left_out,), negate=True, as_worded="with"):
            # 'Without the bottle?' leaves it out.
            require(isinstance(query, SEARCH_QUERIES) and left_out.article == "the")
            require(left_out.words != query.things[0].words)
            things = (replace(each, excluding=(*each.excluding, left_out)) for each in query.things)
            query = replace(query, things=tuple(things))
        case Condition() | SizeComparison():
            query = _with_condition(query, part)
        case int(rank):
            query = _with_superlative(query, replace(_superlative_of(query), rank=rank))
        case str():
            # After 'And the tables?', a total may be that of the chairs and tables together.
            places = places_of(query)
            require(isinstance(query, SEARCH_QUERIES) and places and not previous.has_new_subject)
            things = (
                replace(
                    each, conditions=tuple(kept for kept in each.conditions if kept not in places)
                )
                for each in query.things
            )
            query = replace(query, things=tuple(things))
        case Superlative():
            query = _with_superlative(query, part)
    return replace(
        previous,
        query=query,
        has_new_subject=isinstance(part, NounPhrase),
        notes=("It is read as a change to the previous question.",),
    )


def _index_of_same_class(phrase: NounPhrase, query: Query, names: Names) -> int | None:
    """Return the index of the query's noun phrase that names the class of this phrase's object."""
    members = [names.members(names.class_of(earlier.words) or "") for earlier in query.things]
    if phrase.refers_to == "focus":
        # 'The bigger one' refers to the class with the most objects.
        counts = [len(objects) for objects in members]
        return counts.index(max(counts)) if counts else None
    item = names.by_id(phrase.words)
    for index, objects in enumerate(members):
        if item and item in objects:
            return index
    return None


def _with_subject(query: Query, phrase: NounPhrase, names: Names) -> Query:
    require(query.things)
    index = _index_of_same_class(phrase, query, names) or 0
    earlier = query.things[index]
    # 'And the others?' and 'All of them?' do not ask the same of something else.
    is_search = isinstance(query, SEARCH_QUERIES)
    require(not (is_search and phrase.refers_to == "focus" and phrase.article in ("other", "all")))
    if phrase.refers_to == "focus" and phrase.words == "one":
        if (
            phrase.superlative
            and not phrase.conditions
            and (earlier.superlative or isinstance(query, queries.RankingQuery))
        ):
            return _with_superlative(query, phrase.superlative)
        compared = getattr(query, "condition", None)
        if phrase.superlative and phrase.superlative.lacks_than and compared:
            return _with_other_size(query, compared, phrase.superlative)
        sizes = [part for part in earlier.conditions if isinstance(part, SizeComparison)]
        if phrase.superlative and sizes:
            # After 'How many are taller than 1 m?', 'and shorter?' keeps the metre.
            require(len(sizes) == 1 and phrase.superlative.by in (sizes[0].size, "short"))
            compare = phrase.superlative.as_threshold
            return _with_condition(query, replace(sizes[0], compare=compare))
        require(not (phrase.superlative and phrase.superlative.lacks_than))
        require(phrase.conditions or phrase.superlative or phrase.article != "the")
        kind = {
            name: getattr(earlier, name) for name in ("words", "refers_to", "earlier_referents")
        }
        phrase = replace(phrase, **kind)
    if isinstance(query, queries.CountQuery | queries.ExistsQuery):
        is_one_object = phrase.article == "the" and not phrase.is_plural
        if is_one_object and names.stands_on_floor(phrase.words) and _has_anchor(earlier):
            # After 'How many cups are on the table?', 'and the desk?' replaces the table.
            return _with_reference(query, phrase)
        require(not phrase.superlative)
        require(not (is_one_object and isinstance(query, queries.CountQuery)))
        return replace(
            query, things=(replace(phrase, conditions=phrase.conditions or earlier.conditions),)
        )
    # After 'What is on the table?', 'and the desk?' replaces the table and not the subject.
    if isinstance(query, queries.IdentifyQuery):
        # After 'Which chair is tallest?' or 'Which cup is on it?', 'and lamps?' is a new subject.
        is_class = phrase.is_plural or phrase.article == "a" or not _has_anchor(earlier)
        if is_class and earlier.words != ANY_CLASS and not phrase.conditions:
            kept = {"conditions": earlier.conditions, "superlative": earlier.superlative}
            return replace(query, things=(replace(phrase, **cast(Any, kept)),))
        return _with_reference(query, phrase)
    if earlier.article in ("all", "most") and phrase.is_plural and phrase.article == "the":
        phrase = replace(phrase, article=earlier.article)
    require(len(query.things) == 1 or getattr(query, "combine", None) not in ("total", "mean"))
    require(not isinstance(query, queries.RankingQuery | queries.CountComparisonQuery))
    return replace(query, things=(*query.things[:index], phrase, *query.things[index + 1 :]))


def _with_other_size(query: Query, compared: object, comparative: Superlative) -> Query:
    """After 'Is it taller than the sofa?', 'and wider?' keeps the sofa."""
    size: Any = comparative.by
    match compared:
        case SizeComparison(than=NounPhrase() as than, than_size=None) if size != "distance":
            return _with_condition(query, SizeComparison(size, comparative.as_threshold, than))
    raise InvalidReadingError


def _has_anchor(phrase: NounPhrase) -> bool:
    return len([part for part in walk(phrase) if isinstance(part, NounPhrase)]) > 1


def _with_reference(query: Query, phrase: NounPhrase, *, is_from: bool = False) -> Query:
    match query:
        case queries.MeasureQuery(things=(first, _)):
            return replace(query, things=(first, phrase))
        case RouteQuery(start=NounPhrase()) if is_from:
            return replace(query, start=phrase)
        case RouteQuery():
            return replace(query, things=(phrase,), to_room=None)
        case queries.RankingQuery(superlative=Superlative(by="distance")):
            return replace(query, superlative=replace(query.superlative, anchor=phrase))
        case queries.IdentifyQuery(
            things=(NounPhrase(superlative=Superlative(by="distance") as superlative) as subject,)
        ):
            return replace(
                query, things=(replace(subject, superlative=replace(superlative, anchor=phrase)),)
            )
        case Query(things=(NounPhrase(conditions=(Condition(anchors=(_,)) as last,)),)) if (
            isinstance(query, SEARCH_QUERIES)
        ):
            return _with_condition(query, replace(last, anchors=(phrase,)))
    raise InvalidReadingError


def _with_condition(query: Query, condition: Condition | SizeComparison) -> Query:
    require(query.things)
    subject = query.things[0]
    last: Condition | SizeComparison | Superlative | None = None
    if isinstance(query, queries.CheckQuery):
        last = query.condition
    elif subject.conditions:
        last = subject.conditions[-1]
    # In 'and under it?', 'it' is what the previous question was relative to.
    if isinstance(condition, Condition) and condition.anchors in ((FOCUS,), (UNSTATED,)):
        anchors = last.anchors if isinstance(last, Condition) else ()
        require(anchors or condition.anchors == (FOCUS,) or condition.relation == "side")
        condition = replace(
            condition, anchors=anchors or (FOCUS if FOCUS in condition.anchors else ASKER,)
        )
    if isinstance(query, queries.CheckQuery):
        require(not query.further and not isinstance(query.condition, Superlative))
        return replace(query, condition=condition)
    require(isinstance(query, queries.CountQuery | queries.ExistsQuery | queries.IdentifyQuery))
    # A size replaces a size and a place a place, and a region only a region if there are both.
    alike = [part for part in subject.conditions if type(part) is type(condition)]
    if len(alike) > 1:
        is_region = bool(getattr(condition, "region_name", None))
        alike = [part for part in alike if bool(getattr(part, "region_name", None)) == is_region]
    conditions = (*(part for part in subject.conditions if part not in alike), condition)
    return replace(
        query, things=tuple(replace(each, conditions=conditions) for each in query.things)
    )


def _superlative_of(query: Query) -> Superlative:
    if isinstance(query, queries.RankingQuery):
        return query.superlative
    if not (query.things and query.things[0].superlative):
        raise InvalidReadingError
    return query.things[0].superlative


def _with_superlative(query: Query, superlative: Superlative) -> Query:
    earlier = _superlative_of(query)
    if superlative.by == "distance" and superlative.anchor is None:
        superlative = replace(superlative, anchor=earlier.anchor)
    if isinstance(query, queries.RankingQuery):
        return replace(query, superlative=superlative)
    return replace(
        query, things=(replace(query.things[0], superlative=superlative), *query.things[1:])
    )
