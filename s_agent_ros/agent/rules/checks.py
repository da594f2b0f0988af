"""Answering questions that ask whether something holds of named objects."""

from dataclasses import replace

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.queries import ASKER, NotUnderstoodError, NounPhrase, Superlative
from s_agent_ros.agent.planning import Moves, Proposal
from s_agent_ros.agent.rules.conversation import Referents
from s_agent_ros.agent.rules.counts import count_objects, yes_or_no
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.tools.result import GapError, ids_of, listed
from s_agent_ros.tools.wording.names import ANY_CLASS


def answer_check(query: queries.CheckQuery, grounder: Grounder) -> Moves[Proposal]:
    subject, condition = query.things[0], query.condition
    if isinstance(condition, Superlative):
        return (yield from _check_superlative(query, condition, grounder))
    names: Referents
    if subject == ASKER and getattr(condition, "relation", "").startswith("facing"):
        names = ((yield from grounder.place_observer()),)
    else:
        names = yield from grounder.ground_each(query.things)
    objects = grounder.workspace.placed(names)
    result = yield from grounder.test_condition(names, condition, is_exact=True)
    for further in query.further:
        if result.chosen:
            result = yield from grounder.test_condition(
                ids_of(result.chosen), further, is_exact=True
            )

    if 0 < len(result.chosen) < len(objects):
        holds = result.conclusion.removeprefix("Yes: ").removeprefix("Yes. ")
        if subject.article == "most" and 2 * len(result.chosen) > len(objects):
            return Proposal.of(result)
        if subject.article in ("all", "most") or len(query.things) > 1:
            return Proposal.of(result, value=False, text=f"No, only {holds}", focus=objects)
        raise GapError(
            f"That holds only for some: {listed(ids_of(result.chosen))}.",
            "Ask which, or ask about all of them.",
        )
    if len(objects) > 1 and result.chosen and grounder.workspace.scene.keyframe_count:
        grounder.assume("What the camera never mapped is left out.", "medium")
    return Proposal.of(result, focus=objects)


def answer_only(query: queries.OnlyQuery, grounder: Grounder) -> Moves[Proposal]:
    """Answer 'Is the cup the only thing on the desk?' by what else is there."""
    member, group = query.things
    everything = yield from count_objects((group,), grounder)
    is_single = not member.is_plural and member.article != "all"
    if is_single and member.article != "a":
        members = yield from grounder.ground_some(member)
    else:
        members = yield from grounder.ground_all(member)
    fitting = grounder.workspace.placed(members)
    others = [item for item in everything.chosen if item not in fitting]
    if others or not everything.chosen or (is_single and len(everything.chosen) > 1):
        return yes_or_no(False, everything)
    # A "Yes" denies all else, and so needs the evidence that any "No" does.
    rest = yield from count_objects(
        (replace(group, excluding=(*group.excluding, member)),), grounder
    )
    return Proposal((everything, rest), True, f"Yes. {everything.conclusion}", everything.chosen)


def _check_superlative(
    query: queries.CheckQuery, superlative: Superlative, grounder: Grounder
) -> Moves[Proposal]:
    """Answer a question such as 'Is chair_1 the tallest chair?'."""
    object_id = yield from grounder.ground_one(query.things[0])
    own_class = grounder.workspace.one(object_id).class_name
    group = query.things[1] if len(query.things) > 1 else NounPhrase(ANY_CLASS, article="a")
    if grounder.workspace.names.by_id(group.words):
        group = replace(group, words=own_class)
    members = yield from grounder.ground_some(replace(group, superlative=None))
    if object_id not in ids_of(grounder.workspace.placed(members)) and not group.conditions:
        raise NotUnderstoodError(
            f"{object_id} is not a {group.words}.", "Compare the two with 'than'."
        )
    result = yield from grounder.rank(members, superlative)
    return yes_or_no(object_id in ids_of(result.chosen), result)
