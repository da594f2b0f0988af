"""Settling sizes, and questions that test or compare things."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.queries import ASKER, NotUnderstoodError, NounPhrase, Pick
from s_agent_ros.agent.planning import Proposal, Steps
from s_agent_ros.agent.rules.finder import Referents
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.agent.rules.tallies import yes_or_no
from s_agent_ros.tools.relations.boxes import RESTING_M
from s_agent_ros.tools.result import GapError, Result, ids_of, listed
from s_agent_ros.tools.spatial.measure import METRES_PER_UNIT, Measure
from s_agent_ros.tools.wording.names import ANY_CLASS


def settle_measure(query: queries.MeasureQuery, grounder: Grounder) -> Steps[Proposal]:
    things: list[str] = []
    if "distance" in query.quantity and len(query.things) == 1:
        things += yield from grounder.pair(query.things[0])
    for index, thing in enumerate(query.things[len(things) :]):
        # 'The nearest plant' is the one nearest to the other end.
        other = query.things[1 - index] if "distance" in query.quantity else ASKER
        is_open = (
            other.pick is not None and other.pick.anchor is None and other.pick.by == "distance"
        )
        things.append((yield from grounder.one(thing, ASKER if is_open else other)))

    def measured(quantity: Any) -> Steps[Result]:
        call = Measure(
            quantity=quantity,
            things=tuple(things),
            unit=query.unit,
            compare="difference" if query.is_difference else None,
        )
        thought = (
            f"Everything named has a box, so the {quantity.replace('_', ' ')} can be measured."
        )
        return (yield from grounder.ask(thought, call, "The amount, with its uncertainty."))

    if query.quantity != "high":
        return Proposal.of((yield from measured(grounder.size(query.quantity, tuple(things)))))
    lifted = yield from measured("height_above_floor")
    height = yield from measured("height")
    if cast(float, lifted.value) * METRES_PER_UNIT[query.unit] < 2 * RESTING_M:
        return Proposal.of(height)
    note = "'How high' is taken to mean above the floor, since it does not stand there."
    text = f"{lifted.conclusion} {height.conclusion}"
    return Proposal((lifted, height), lifted.value, text, lifted.objects, "low", (note,))


def settle_check(query: queries.CheckQuery, grounder: Grounder) -> Steps[Proposal]:
    subject, condition = query.things[0], query.condition
    if isinstance(condition, Pick):
        object_id = yield from grounder.one(subject)
        own_class = grounder.workspace.one(object_id).class_name
        rivals = query.things[1] if query.things[1:] else NounPhrase(ANY_CLASS, article="a")
        if grounder.workspace.names.by_id(rivals.words):
            rivals = NounPhrase(own_class)
        field = yield from grounder.some(replace(rivals, pick=None))
        if object_id not in ids_of(grounder.workspace.placed(field)):
            raise NotUnderstoodError(
                f"{object_id} is not a {rivals.words}.", "Compare the two with 'than'."
            )
        result = yield from grounder.rank(field, condition)
        return yes_or_no(object_id in ids_of(result.chosen), result)
    is_group = subject.is_plural or subject.article == "all"
    if subject == ASKER and getattr(condition, "relation", "").startswith("facing"):
        names: Referents = ((yield from grounder.observer()),)
    else:
        names = (
            (yield from grounder.some(subject))
            if is_group
            else ((yield from grounder.one(subject)),)
        )
    result = yield from grounder.test(names, condition, is_exact=True)
    objects = grounder.workspace.placed(names)
    if 0 < len(result.chosen) < len(objects):
        if subject.article != "all":
            raise GapError(
                f"That holds only for some: {listed(ids_of(result.chosen))}.",
                "Ask which, or ask about all of them.",
            )
        return Proposal.of(
            result, value=False, text=f"No, only{result.conclusion.removeprefix('Yes:')}"
        )
    return Proposal.of(result, focus=objects)


def settle_choice(query: queries.ChoiceQuery, grounder: Grounder) -> Steps[Proposal]:
    names = ((yield from grounder.one(query.things[0])),)
    results = []
    for alternative in query.alternatives:
        results.append((yield from grounder.test(names, alternative, is_exact=False)))
    holding = [
        (it.as_worded, result)
        for it, result in zip(query.alternatives, results, strict=True)
        if result.value
    ]
    if not holding:
        return Proposal(tuple(results), [], f"Neither. {' '.join(it.conclusion for it in results)}")
    words, basis = [it[0] for it in holding], tuple(it[1] for it in holding)
    text = " ".join(result.conclusion.removeprefix("Yes: ") for result in basis)
    return Proposal(basis, words if words[1:] else words[0], text, basis[0].chosen)


def settle_among(query: queries.AmongQuery, grounder: Grounder) -> Steps[Proposal]:
    options = []
    for thing in query.things:
        options.append(
            (yield from (grounder.every if thing.article == "a" else grounder.some)(thing))
        )
    result = yield from grounder.test(sum(options, ()), query.condition, is_exact=True)
    worded = [
        thing.as_worded
        for thing, names in zip(query.things, options, strict=True)
        if set(result.chosen) & set(grounder.workspace.placed(names))
    ]
    return Proposal.of(
        result,
        value=worded[0] if len(worded) == 1 else worded,
        text=result.conclusion.removeprefix("Yes: "),
    )


def settle_contest(query: queries.ContestQuery, grounder: Grounder) -> Steps[Proposal]:
    if ASKER in query.things:
        raise GapError("Only objects can be compared.", "Ask how far each is instead.")
    pick, options = query.pick, {}
    anchor = pick.anchor or ASKER
    for thing in query.things:
        names = yield from grounder.some(thing, anchor)
        # In 'closest', a class is represented by its nearest instance.
        if not (pick.by == "distance" and pick.compare == "least" and len(names) == 1):
            names = ((yield from grounder.one(thing, anchor)),)
        options[names[0]] = thing
    if len(options) < len(query.things):
        raise GapError("Two of the options are the same object.", "Name different things.")
    result = yield from grounder.rank(tuple(options), pick)
    winners = [
        thing
        for name, thing in options.items()
        if set(result.chosen) & set(grounder.workspace.placed([name]))
    ]
    if query.asks_if_first:
        return yes_or_no(winners == [query.things[0]], result)
    worded = [thing.as_worded for thing in winners]
    return Proposal.of(result, value=worded if worded[1:] else worded[0])
