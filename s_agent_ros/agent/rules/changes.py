"""Settling when things were seen, and what has changed."""

import math
from dataclasses import replace

from s_agent_ros.agent.language.queries import (
    Condition,
    HistoryQuery,
    NotUnderstoodError,
    NounPhrase,
    Reading,
)
from s_agent_ros.agent.planning import Proposal, Steps
from s_agent_ros.agent.rules.finder import Referents
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.tools.relations.regions import HERE
from s_agent_ros.tools.result import ids_of, listed
from s_agent_ros.tools.spatial.history import History, known_objects
from s_agent_ros.tools.wording.names import ANY_CLASS


def settle_history(query: HistoryQuery, grounder: Grounder) -> Steps[Proposal]:
    (thing,) = query.things
    region_name = _region_of(thing)
    if region_name:
        thing = replace(thing, conditions=())
    if region_name == HERE:
        yield from grounder.position()
    names = yield from _subjects(thing, grounder)
    call = History(
        things=names,
        change=query.change,
        report=query.report,
        within_s=query.within_s,
        since=query.since,
        region_name=region_name,
    )
    thought = "Each object keeps its own history, whether it is still there or not."
    result = yield from grounder.ask(thought, call, "What was seen of it, and when.")
    fitting = [item for name in names for item in known_objects(name, grounder.workspace)]
    is_singular = thing.article == "the" and not thing.is_plural and thing.words != ANY_CLASS
    if query.change and is_singular and 0 < len(result.chosen) < len(fitting):
        grounder.assume(f"'{thing.as_worded}' fits {listed(ids_of(fitting))}.", "low")
    if query.is_negated:
        text = f"{'No' if result.value else 'Yes'}.{result.conclusion.partition('.')[2]}"
        return Proposal.of(result, value=not result.value, text=text)
    return Proposal.of(result)


def doubt_the_tense(reading: Reading, grounder: Grounder) -> None:
    """Every other query is about the present, which is the past too only if nothing has changed."""
    if not reading.is_past or isinstance(reading.query, HistoryQuery):
        return
    workspace = grounder.workspace
    named = (it for name in sorted(workspace.groups) for it in known_objects(name, workspace))
    stale = [
        item
        for item in named
        if item.history or (item.last_seen_ns or math.inf) < workspace.scene.visit_start_ns
    ]
    if stale:
        note = (
            f"This is as the map stands. Changed, or not seen lately: {listed(ids_of(stale), 3)}."
        )
        grounder.assume(note, "low")


def _region_of(thing: NounPhrase) -> str | None:
    match thing.conditions:
        case (Condition(region_name=str(name), negate=False),):
            return name
    return None


def _subjects(thing: NounPhrase, grounder: Grounder) -> Steps[Referents]:
    """A description fits only what is present, so it cannot pick out what has gone."""
    is_plain = not (thing.conditions or thing.pick or thing.excluding or thing.article == "other")
    if is_plain and thing.refers_to == "focus" and grounder.focus_ids:
        return grounder.focus_ids
    if is_plain and thing.refers_to == "focus" and grounder.topic:
        thing = replace(thing, words=grounder.topic, refers_to="name")
    if is_plain and known_objects(thing.words, grounder.workspace):
        return (thing.words,)
    if not is_plain and (thing.is_plural or thing.words == ANY_CLASS or thing.article == "a"):
        raise NotUnderstoodError(
            "Changes cannot be narrowed down by where things are now.",
            "Ask about a class, an object or a named region.",
        )
    return ids_of(grounder.workspace.placed((yield from grounder.some(thing))))
