"""Follow-up questions, which say only what differs from the last: 'And the table?', 'In feet?'."""

from dataclasses import replace

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import (
    FOCUS,
    UNSTATED,
    InvalidReadingError,
    Reference,
    require,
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
from s_agent_ros.tools.wording.names import Names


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
        case Reference(phrase):
            query = _with_reference(query, phrase)
        case Condition() | SizeComparison():
            query = _with_condition(query, part)
        case Superlative():
            query = _with_superlative(query, part)
    return replace(
        previous, query=query, notes=("It is read as a change to the previous question.",)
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
    if phrase.refers_to == "focus" and phrase.words == "one":
        if (
            phrase.superlative
            and not phrase.conditions
            and (earlier.superlative or isinstance(query, queries.RankingQuery))
        ):
            return _with_superlative(query, phrase.superlative)
        phrase = replace(phrase, words=earlier.words, refers_to=earlier.refers_to)
    if isinstance(query, queries.CountQuery | queries.ExistsQuery):
        return replace(
            query, things=(replace(phrase, conditions=phrase.conditions or earlier.conditions),)
        )
    # After 'What is on the table?', 'and the desk?' replaces the table and not the subject.
    if isinstance(query, queries.IdentifyQuery):
        return _with_reference(query, phrase)
    require(not isinstance(query, queries.RankingQuery | queries.CountComparisonQuery))
    return replace(query, things=(*query.things[:index], phrase, *query.things[index + 1 :]))


def _with_reference(query: Query, phrase: NounPhrase) -> Query:
    match query:
        case queries.MeasureQuery(things=(first, _)):
            return replace(query, things=(first, phrase))
        case queries.RankingQuery(superlative=Superlative(by="distance")):
            return replace(query, superlative=replace(query.superlative, anchor=phrase))
        case queries.IdentifyQuery(
            things=(NounPhrase(superlative=Superlative(by="distance") as superlative) as subject,)
        ):
            return replace(
                query, things=(replace(subject, superlative=replace(superlative, anchor=phrase)),)
            )
        case queries.IdentifyQuery(
            things=(NounPhrase(conditions=(Condition(anchors=(_,)) as last,)),)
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
        return replace(query, condition=condition)
    require(isinstance(query, queries.CountQuery | queries.ExistsQuery | queries.IdentifyQuery))
    return replace(query, things=(replace(subject, conditions=(condition,), superlative=None),))


def _with_superlative(query: Query, superlative: Superlative) -> Query:
    earlier = None
    if isinstance(query, queries.RankingQuery):
        earlier = query.superlative
    elif query.things:
        earlier = query.things[0].superlative
    if earlier is None:
        raise InvalidReadingError
    if superlative.by == "distance" and superlative.anchor is None:
        superlative = replace(superlative, anchor=earlier.anchor)
    if isinstance(query, queries.RankingQuery):
        return replace(query, superlative=superlative)
    return replace(
        query, things=(replace(query.things[0], superlative=superlative), *query.things[1:])
    )
