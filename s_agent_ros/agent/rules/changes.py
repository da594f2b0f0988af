"""Answering questions about when objects were seen, and about what has changed."""

import math
from dataclasses import replace

from s_agent_ros.agent.language.queries import (
    Condition,
    HistoryQuery,
    NotUnderstoodError,
    NounPhrase,
    Reading,
)
from s_agent_ros.agent.planning import Moves, Proposal
from s_agent_ros.agent.rules.conversation import Referents
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.tools.relations.regions import CURRENT_REGION
from s_agent_ros.tools.result import ids_of, listed
from s_agent_ros.tools.spatial.history import History, known_objects
from s_agent_ros.tools.wording.names import ANY_CLASS


def answer_history(query: HistoryQuery, grounder: Grounder) -> Moves[Proposal]:
    (phrase,) = query.things
    region_name = _region_of(phrase)
    if region_name:
        phrase = replace(phrase, conditions=())
    if region_name == CURRENT_REGION:
        yield from grounder.asker_position()
    names = yield from _subjects(phrase, grounder)
    call = History(
        things=names,
        change=query.change,
        report=query.report,
        within_s=query.within_s,
        since=query.since,
        region_name=region_name,
    )
    thought = "Each object keeps its own history, whether it is still there or not."
    result = yield from grounder.call_tool(thought, call, "What was seen of it, and when.")
    fitting = [item for name in names for item in known_objects(name, grounder.workspace)]
    is_singular = phrase.article == "the" and not phrase.is_plural and phrase.words != ANY_CLASS
    if query.change and is_singular and 0 < len(result.chosen) < len(fitting):
        grounder.assume(f"'{phrase.as_worded}' fits {listed(ids_of(fitting))}.", "low")
    if query.is_negated:
        text = f"{'No' if result.value else 'Yes'}.{result.conclusion.partition('.')[2]}"
        return Proposal.of(result, value=not result.value, text=text)
    return Proposal.of(result)


def lower_confidence_for_past_tense(reading: Reading, grounder: Grounder) -> None:
    """Lower the confidence of a past-tense question that was answered from the present map.

    The answer is doubtful if an object in question has changed, or was not seen on this visit.
    """
    if not reading.is_past or isinstance(reading.query, HistoryQuery):
        return
    workspace = grounder.workspace
    named = (item for name in sorted(workspace.groups) for item in known_objects(name, workspace))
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


def _region_of(phrase: NounPhrase) -> str | None:
    match phrase.conditions:
        case (Condition(region_name=str(name), negate=False),):
            return name
    return None


def _subjects(phrase: NounPhrase, grounder: Grounder) -> Moves[Referents]:
    """Return the objects whose history is asked for.

    A bare noun includes objects that have gone. A description fits only objects that are present.
    """
    is_plain = not (
        phrase.conditions or phrase.superlative or phrase.excluding or phrase.article == "other"
    )
    if is_plain and phrase.refers_to == "focus":
        # Even a singular pronoun may take in several objects here: each has its own history.
        referents = grounder.conversation.referents(phrase) or grounder.conversation.focus_ids
        if referents and all(known_objects(name, grounder.workspace) for name in referents):
            return referents
    if is_plain and known_objects(phrase.words, grounder.workspace):
        return (phrase.words,)
    if not is_plain and (phrase.is_plural or phrase.words == ANY_CLASS or phrase.article == "a"):
        raise NotUnderstoodError(
            "Changes cannot be narrowed down by where things are now.",
            "Ask about a class, an object or a named region.",
        )
    return ids_of(grounder.workspace.placed((yield from grounder.ground_some(phrase))))
