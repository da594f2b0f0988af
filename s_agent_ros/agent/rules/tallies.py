"""Settling how many, whether any, and which."""

import operator
from dataclasses import replace
from typing import Any

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, Pick
from s_agent_ros.agent.planning import Proposal, Steps
from s_agent_ros.agent.rules.finder import Referents
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.tools.result import GapError, Result, ids_of
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.spatial.history import History, known_objects
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.wording.names import ANY_CLASS

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


def settle_count(query: queries.CountQuery, grounder: Grounder) -> Steps[Proposal]:
    if one := next((it for it in query.things if grounder.workspace.names.by_id(it.words)), None):
        raise GapError(f"'{one.words}' is one object, not a class.", "Count its class.")
    result = yield from tally(query.things, grounder)
    if query.test is None:
        return Proposal.of(result, focus=result.chosen)
    return yes_or_no(_OPERATORS[query.test[0]](len(result.chosen), query.test[1]), result)


def settle_more(query: queries.MoreQuery, grounder: Grounder) -> Steps[Proposal]:
    first = yield from tally(query.things[:1], grounder)
    second = yield from tally(query.things[1:], grounder)
    lead = (len(first.chosen) - len(second.chosen)) * (1 if query.more else -1)
    names = [thing.as_worded for thing in query.things]
    text = f"{names[0]}, {first.conclusion} {names[1]}, {second.conclusion}"
    if query.asks_which:
        return Proposal((first, second), names[lead < 0] if lead else names, text)
    return Proposal((first, second), lead > 0, f"{'Yes' if lead > 0 else 'No'}: {text}")


def settle_exists(query: queries.ExistsQuery, grounder: Grounder) -> Steps[Proposal]:
    (thing,) = query.things
    if grounder.reading.in_sight and thing.article != "a" and not thing.is_plural:
        return Proposal.of((yield from grounder.in_sight(((yield from grounder.one(thing)),))))
    result = yield from tally(query.things, grounder)
    is_gone = not (result.chosen or thing.conditions) and known_objects(
        thing.words, grounder.workspace
    )
    if is_gone and grounder.reading.is_past:
        call = History(things=(thing.words,), report="where")
        return yes_or_no(
            True, (yield from grounder.ask("It has gone since.", call, "Its last sighting."))
        )
    if not result.chosen:
        return Proposal.of(
            result, value=False, text=f"No{result.conclusion.removeprefix('0')}", focus=()
        )
    if len(result.chosen) > 1 or thing.conditions:
        return yes_or_no(True, result)
    place = yield from locate(result.chosen[0].object_id, grounder)
    return Proposal((result, place), True, f"Yes: {place.conclusion}", result.chosen)


def settle_identify(query: queries.IdentifyQuery, grounder: Grounder) -> Steps[Proposal]:
    (thing,) = query.things
    looks_ahead = thing.words == ANY_CLASS and thing.conditions == (
        Condition("side", (ASKER,), sector="front"),
    )
    if looks_ahead and grounder.reading.directly:
        thing = replace(thing, conditions=(Condition("faced_by", (ASKER,)),))
    if thing.pick is None and any(
        getattr(it, "relation", "") == "faced_by" for it in thing.conditions
    ):
        (anchor,) = next(
            it.anchors
            for it in thing.conditions
            if isinstance(it, Condition) and it.relation == "faced_by"
        )
        if not (ahead := (yield from tally((thing,), grounder))).chosen:
            return Proposal.of(ahead, value=[], focus=())
        grounder.assume("Only the nearest thing in that line is named.", "medium")
        thing = replace(thing, pick=Pick("distance", "least", anchor))
    if thing.pick:
        names = yield from grounder.some(replace(thing, pick=None))
        result = yield from grounder.rank(names, thing.pick)
    else:
        # 'Nothing' is no answer to a question about things that are not there at all.
        yield from grounder.some(replace(thing, conditions=()))
        result = yield from tally((thing,), grounder)
    is_named = thing.refers_to == "name" and grounder.workspace.names.class_of(thing.words) not in (
        ANY_CLASS,
        *grounder.workspace.vocabulary.groups,
    )
    classes = [
        thing.words if is_named and not thing.is_plural else item.class_name
        for item in result.chosen
    ]
    if is_named and not thing.is_plural and classes[1:]:
        grounder.assume(f"The question expects one {thing.words}, but several fit.", "low")
    return Proposal.of(
        result, value=classes[0] if len(classes) == 1 else classes, focus=result.chosen
    )


def tally(things: tuple[NounPhrase, ...], grounder: Grounder) -> Steps[Result]:
    """The last condition, if they share it, goes into the count itself."""
    lasts = {thing.conditions[-1:] for thing in things}
    last = next(iter(lasts.pop()), None) if len(lasts) == 1 else None
    is_plain = grounder.reading.in_sight or any(thing.pick for thing in things)
    shared = last if isinstance(last, Condition) and not is_plain else None
    names: Referents = ()
    for thing in things:
        everyone = yield from grounder.candidates(thing, for_counting=not thing.pick)
        rest = replace(thing, conditions=thing.conditions[:-1]) if shared else thing
        names += (
            (yield from grounder.every(rest, is_exact=True))
            if rest.conditions or rest.pick
            else everyone
        )
    if grounder.reading.in_sight and grounder.workspace.placed(names):
        names = ids_of((yield from grounder.in_sight(names)).chosen)
    arguments = (yield from grounder.filter(shared, names, is_exact=True)) if shared else {}
    thought = "Views of one place are one object, so count objects and not detections."
    return (
        yield from grounder.ask(thought, Count(things=names, **arguments), "The distinct objects.")
    )


def locate(object_id: str, grounder: Grounder) -> Steps[Result]:
    call = RelPos(relation="location", targets=(object_id,))
    thought = f"{object_id} is placed; landmarks will make the place easy to find."
    return (yield from grounder.ask(thought, call, "Its centre and the objects nearest to it."))


def yes_or_no(holds: bool, result: Result, **changes: Any) -> Proposal:
    text = f"{'Yes' if holds else 'No'}. {result.conclusion}"
    return Proposal.of(result, **{"value": holds, "text": text} | changes)
