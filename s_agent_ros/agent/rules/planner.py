"""The rules planner's entry point. A question is answered only if all its readings agree."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from s_agent_ros.agent.language import queries, space_queries
from s_agent_ros.agent.language.parser import parse
from s_agent_ros.agent.language.purposes import PURPOSE_NOTE_PREFIX
from s_agent_ros.agent.language.queries import (
    IGNORED_NOTE_PREFIX,
    IdentifyQuery,
    NotUnderstoodError,
    Reading,
)
from s_agent_ros.agent.language.restatement import restate
from s_agent_ros.agent.planning import Moves, Proposal, Question
from s_agent_ros.agent.rules import changes, checks, comparisons, counts, places, space
from s_agent_ros.agent.rules.conversation import Conversation
from s_agent_ros.agent.rules.grounder import AmbiguityError, Grounder
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import GapError, ids_of, listed
from s_agent_ros.tools.workspace import Workspace

# At most this many combinations of objects are tried for a question's ambiguous phrases.
_MAX_ALTERNATIVES = 6
_MAX_READINGS = 3
# Two measurements that differ by no more than this fraction count as the same answer.
_RELATIVE_TOLERANCE = 0.01

_ANSWER_FUNCTIONS: dict[type[queries.Query], Callable[[Any, Grounder], Moves[Proposal]]] = {
    queries.CountQuery: counts.answer_count,
    queries.CountComparisonQuery: counts.answer_count_comparison,
    queries.ExistsQuery: counts.answer_exists,
    queries.JointQuery: counts.answer_joint,
    queries.IdentifyQuery: counts.answer_identify,
    queries.MeasureQuery: comparisons.answer_measure,
    queries.CheckQuery: checks.answer_check,
    queries.OnlyQuery: checks.answer_only,
    queries.ChoiceQuery: comparisons.answer_choice,
    queries.WhichOptionQuery: comparisons.answer_which_option,
    queries.RankingQuery: comparisons.answer_ranking,
    queries.PositionQuery: places.answer_position,
    queries.FacingQuery: places.answer_facing,
    queries.ViewQuery: places.answer_view,
    queries.HistoryQuery: changes.answer_history,
    queries.RegionQuery: places.answer_region,
    queries.DepthQuery: places.answer_depth,
    space_queries.RoomQuery: space.answer_room,
    space_queries.RouteQuery: space.answer_route,
    space_queries.ClearanceQuery: space.answer_clearance,
    space_queries.PlacementQuery: space.answer_placement,
    space_queries.SeatQuery: space.answer_seats,
    space_queries.NextViewQuery: space.answer_next_view,
    space_queries.ColorQuery: space.answer_color,
    space_queries.TrailQuery: space.answer_trail,
}


def plan_by_rules(question: Question, workspace: Workspace) -> Moves[None]:
    """Parse the question, yield the tool calls that answer it, and then yield the proposal."""
    conversation = Conversation.of(question.earlier, workspace.names)
    readings = parse(question.text, workspace.names, conversation.previous)
    grounder = Grounder(workspace, conversation)

    # A reading that fails, as by naming an absent object, is taken not to be the intended reading.
    proposals, answered, failures = [], [], []
    for reading in readings[:_MAX_READINGS]:
        try:
            proposals.append((yield from _answer_reading(reading, grounder)))
            answered.append(reading)
        except GapError as failure:
            failures.append(failure)
    workspace.understood_as = restate((answered or readings)[0], workspace.names)
    if not proposals:
        raise failures[0]
    if not all(_agree(proposals[0], other, readings[0]) for other in proposals[1:]):
        workspace.understood_as = None
        first, last = (restate(answered[at], workspace.names) for at in (0, -1))
        raise NotUnderstoodError(
            f"The question can be read in two ways. {first} Or: {last}",
            "Name the objects by their ids, or ask in two steps.",
        )
    proposal, notes = proposals[0], readings[0].notes
    changes.lower_confidence_for_past_tense(readings[0], grounder)
    is_interpreted = any(
        note.startswith((IGNORED_NOTE_PREFIX, PURPOSE_NOTE_PREFIX)) for note in notes
    )
    yield replace(
        proposal,
        ceiling=confidence.lowest(
            proposal.ceiling, grounder.ceiling, "medium" if is_interpreted else "high"
        ),
        assumptions=(*notes, *grounder.assumptions, *proposal.assumptions),
    )


def _answer_reading(
    reading: Reading, grounder: Grounder, budget: int = _MAX_ALTERNATIVES
) -> Moves[Proposal]:
    """Answer one reading. If a phrase fits several objects, all must give the same answer."""
    grounder.reading = reading
    try:
        return (yield from _ANSWER_FUNCTIONS[type(reading.query)](reading.query, grounder))
    except AmbiguityError as error:
        ambiguity = error
    if len(ambiguity.objects) > budget:
        raise ambiguity
    proposals: list[Proposal] = []
    try:
        for item in ambiguity.objects:
            grounder.bindings[ambiguity.phrase] = item.object_id
            proposals.append(
                (yield from _answer_reading(reading, grounder, budget // len(ambiguity.objects)))
            )
            if not _agree(proposals[0], proposals[-1], reading):
                raise ambiguity
    except GapError as failure:
        raise (ambiguity if proposals or isinstance(failure, AmbiguityError) else failure) from None
    finally:
        del grounder.bindings[ambiguity.phrase]
    fitting = listed(ids_of(ambiguity.objects))
    note = f"'{ambiguity.phrase.as_worded}' fits {fitting}; the answer is the same for each."
    return replace(proposals[0], assumptions=(note, *proposals[0].assumptions))


def _agree(first: Proposal, second: Proposal, reading: Reading) -> bool:
    if isinstance(reading.query, IdentifyQuery):
        return ids_of(first.focus) == ids_of(second.focus)
    if isinstance(first.value, float) and isinstance(second.value, float):
        return math.isclose(first.value, second.value, rel_tol=_RELATIVE_TOLERANCE)
    return first.value == second.value and type(first.value) is type(second.value)
