"""Questions that only say what differs from the one before: 'and the table?', 'in feet?'."""

from dataclasses import replace

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import FOCUS, UNSTATED, Nonsense, Pivot, require
from s_agent_ros.agent.language.queries import (
    ASKER,
    Bar,
    Condition,
    NounPhrase,
    Pick,
    Query,
    Reading,
)
from s_agent_ros.tools.wording.names import Names


def clarifies(thing: NounPhrase, previous: Reading, names: Names) -> bool:
    """Whether it narrows down something that the previous question named, as 'chair_2' may."""
    is_narrow = names.by_id(thing.words) or thing.refers_to == "focus"
    return bool(is_narrow) and _namesake(thing, previous.query, names) is not None


def amended(previous: Reading, part: object, names: Names) -> Reading:
    query = previous.query
    match part:
        case NounPhrase():
            query = _with_thing(query, part, names)
        case Pivot(thing):
            query = _with_other_end(query, thing)
        case Condition() | Bar():
            query = _with_condition(query, part)
        case Pick():
            query = _with_pick(query, part)
    return replace(
        previous, query=query, notes=("It is read as a change to the previous question.",)
    )


def _namesake(thing: NounPhrase, query: Query, names: Names) -> int | None:
    """The place among the query's things of the one that `thing` is an instance of."""
    if thing.refers_to == "focus":
        counts = [len(names.members(names.class_of(it.words) or "")) for it in query.things]
        return counts.index(max(counts)) if counts else None
    item = names.by_id(thing.words)
    for index, earlier in enumerate(query.things):
        if item and item in names.members(names.class_of(earlier.words) or ""):
            return index
    return None


def _with_thing(query: Query, thing: NounPhrase, names: Names) -> Query:
    require(query.things)
    index = _namesake(thing, query, names) or 0
    earlier = query.things[index]
    if thing.refers_to == "focus" and thing.words == "one":
        if (
            thing.pick
            and not thing.conditions
            and (earlier.pick or isinstance(query, queries.ContestQuery))
        ):
            return _with_pick(query, thing.pick)
        thing = replace(thing, words=earlier.words, refers_to=earlier.refers_to)
    if isinstance(query, queries.CountQuery | queries.ExistsQuery):
        return replace(
            query, things=(replace(thing, conditions=thing.conditions or earlier.conditions),)
        )
    # After 'What is on the table?', 'and the desk?' names another table and not another subject.
    if isinstance(query, queries.IdentifyQuery):
        return _with_other_end(query, thing)
    require(not isinstance(query, queries.ContestQuery | queries.MoreQuery))
    return replace(query, things=(*query.things[:index], thing, *query.things[index + 1 :]))


def _with_other_end(query: Query, thing: NounPhrase) -> Query:
    match query:
        case queries.MeasureQuery(things=(first, _)):
            return replace(query, things=(first, thing))
        case queries.ContestQuery(pick=Pick(by="distance")):
            return replace(query, pick=replace(query.pick, anchor=thing))
        case queries.IdentifyQuery(
            things=(NounPhrase(pick=Pick(by="distance") as pick) as subject,)
        ):
            return replace(query, things=(replace(subject, pick=replace(pick, anchor=thing)),))
        case queries.IdentifyQuery(
            things=(NounPhrase(conditions=(Condition(anchors=(_,)) as last,)),)
        ):
            return _with_condition(query, replace(last, anchors=(thing,)))
    raise Nonsense


def _with_condition(query: Query, condition: Condition | Bar) -> Query:
    require(query.things)
    subject = query.things[0]
    last = (
        query.condition
        if isinstance(query, queries.CheckQuery)
        else next(reversed(subject.conditions), None)
    )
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
    return replace(query, things=(replace(subject, conditions=(condition,), pick=None),))


def _with_pick(query: Query, pick: Pick) -> Query:
    earlier = (
        query.pick
        if isinstance(query, queries.ContestQuery)
        else next((it.pick for it in query.things[:1]), None)
    )
    if earlier is None:
        raise Nonsense
    pick = replace(pick, anchor=pick.anchor or (earlier.anchor if pick.by == "distance" else None))
    if isinstance(query, queries.ContestQuery):
        return replace(query, pick=pick)
    return replace(query, things=(replace(query.things[0], pick=pick), *query.things[1:]))
