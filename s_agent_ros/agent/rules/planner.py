"""Reading a question, and answering it only if every way of taking it gives one answer."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.parser import parse
from s_agent_ros.agent.language.queries import SET_ASIDE, IdentifyQuery, NotUnderstoodError, Reading
from s_agent_ros.agent.planning import Proposal, Question, Steps
from s_agent_ros.agent.rules import changes, comparisons, places, tallies
from s_agent_ros.agent.rules.grounder import AmbiguityError, Grounder
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import GapError, ids_of, listed
from s_agent_ros.tools.wording.names import ANY_CLASS, Names
from s_agent_ros.tools.workspace import Workspace

_MAX_ALTERNATIVES = 6
_MAX_READINGS = 3
_SAME_SHARE = 0.01

_SETTLERS: dict[type[queries.Query], Callable[[Any, Grounder], Steps[Proposal]]] = {
    queries.CountQuery: tallies.settle_count,
    queries.MoreQuery: tallies.settle_more,
    queries.ExistsQuery: tallies.settle_exists,
    queries.IdentifyQuery: tallies.settle_identify,
    queries.MeasureQuery: comparisons.settle_measure,
    queries.CheckQuery: comparisons.settle_check,
    queries.ChoiceQuery: comparisons.settle_choice,
    queries.AmongQuery: comparisons.settle_among,
    queries.ContestQuery: comparisons.settle_contest,
    queries.PositionQuery: places.settle_position,
    queries.FacingQuery: places.settle_facing,
    queries.ViewQuery: places.settle_view,
    queries.HistoryQuery: changes.settle_history,
    queries.RegionQuery: places.settle_region,
    queries.DepthQuery: places.settle_depth,
}


def plan_by_rules(question: Question, workspace: Workspace) -> Steps[None]:
    previous = _previous_reading(question, workspace.names)
    readings = parse(question.text, workspace.names, previous)
    focus_ids = question.earlier[-1].focus_ids if question.earlier else ()
    grounder = Grounder(workspace, focus_ids, _topic(previous, workspace.names))

    # A reading that names something which is not there is not the one that was meant.
    proposals, failures = [], []
    for reading in readings[:_MAX_READINGS]:
        try:
            proposals.append((yield from _settle_all(reading, grounder)))
        except GapError as failure:
            failures.append(failure)
    if not proposals:
        raise failures[0]
    if not all(_agree(proposals[0], other, readings[0]) for other in proposals[1:]):
        raise NotUnderstoodError(
            f"The question can be read in two ways. {proposals[0].text} Or: {proposals[-1].text}",
            "Name the objects by their ids, or ask in two steps.",
        )
    proposal, notes = proposals[0], readings[0].notes
    changes.doubt_the_tense(readings[0], grounder)
    has_aside = any(note.startswith(SET_ASIDE) for note in notes)
    yield replace(
        proposal,
        ceiling=confidence.lowest(
            proposal.ceiling, grounder.ceiling, "medium" if has_aside else "high"
        ),
        assumptions=(*notes, *grounder.assumptions, *proposal.assumptions),
    )


def _previous_reading(question: Question, names: Names) -> Reading | None:
    reading = None
    for turn in question.earlier:
        try:
            reading = parse(turn.question, names, reading)[0]
        except NotUnderstoodError:
            reading = None
    return reading


def _topic(previous: Reading | None, names: Names) -> str | None:
    """The class that the previous question was about."""
    for thing in previous.query.things if previous else ():
        if thing.refers_to == "name" and thing.words != ANY_CLASS:
            return item.class_name if (item := names.by_id(thing.words)) else thing.words
    return None


def _settle_all(
    reading: Reading, grounder: Grounder, budget: int = _MAX_ALTERNATIVES
) -> Steps[Proposal]:
    """Where a name fits several objects, try each: it may not matter which is meant."""
    grounder.reading = reading
    try:
        return (yield from _SETTLERS[type(reading.query)](reading.query, grounder))
    except AmbiguityError as error:
        ambiguity = error
    if len(ambiguity.objects) > budget:
        raise ambiguity
    proposals: list[Proposal] = []
    try:
        for item in ambiguity.objects:
            grounder.bindings[ambiguity.thing] = item.object_id
            proposals.append(
                (yield from _settle_all(reading, grounder, budget // len(ambiguity.objects)))
            )
            if not _agree(proposals[0], proposals[-1], reading):
                raise ambiguity
    except GapError as failure:
        raise (ambiguity if proposals or isinstance(failure, AmbiguityError) else failure) from None
    finally:
        del grounder.bindings[ambiguity.thing]
    fitting = listed(ids_of(ambiguity.objects))
    note = f"'{ambiguity.thing.as_worded}' fits {fitting}; the answer is the same for each."
    return replace(proposals[0], assumptions=(note, *proposals[0].assumptions))


def _agree(first: Proposal, second: Proposal, reading: Reading) -> bool:
    if isinstance(reading.query, IdentifyQuery):
        return ids_of(first.focus) == ids_of(second.focus)
    values = first.value, second.value
    if isinstance(first.value, float) and isinstance(second.value, float):
        return math.isclose(first.value, second.value, rel_tol=_SAME_SHARE)
    return values[0] == values[1] and type(values[0]) is type(values[1])
