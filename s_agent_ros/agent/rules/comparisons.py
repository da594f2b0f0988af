"""Answering questions that measure or compare objects."""

from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.queries import ASKER
from s_agent_ros.agent.planning import Moves, Proposal
from s_agent_ros.agent.rules.conversation import Referents
from s_agent_ros.agent.rules.counts import yes_or_no
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.tools.relations.boxes import RESTING_M, is_upright_sheet
from s_agent_ros.tools.result import GapError, Result
from s_agent_ros.tools.spatial.measure import Measure
from s_agent_ros.tools.wording.units import METRES_PER_UNIT


def answer_measure(query: queries.MeasureQuery, grounder: Grounder) -> Moves[Proposal]:
    object_ids = yield from _objects_to_measure(query, grounder)

    if query.may_mean_face and query.quantity == "footprint":
        for item in grounder.workspace.placed(object_ids):
            if is_upright_sheet(item.box):
                raise GapError(
                    f"The 'area' of {item.object_id} may be that of its face or of its footprint.",
                    "Ask for its dimensions, or for its footprint.",
                )

    def measure(quantity: Any) -> Moves[Result]:
        call = Measure(
            quantity=quantity,
            things=object_ids,
            unit=query.unit,
            compare=query.combine,
        )
        thought = (
            f"Everything named has a box, so the {quantity.replace('_', ' ')} can be measured."
        )
        return (yield from grounder.call_tool(thought, call, "The amount, with its uncertainty."))

    if query.quantity != "high":
        result = yield from measure(grounder.size_quantity(query.quantity, object_ids))
        if query.presumes and result.value and result.details["first_is"] != query.presumes:
            raise GapError(f"It is the other way round. {result.conclusion}", "Ask it that way.")
        return Proposal.of(result)
    elevation = yield from measure("height_above_floor")
    height = yield from measure("height")
    if cast(float, elevation.value) * METRES_PER_UNIT[query.unit] < 2 * RESTING_M:
        return Proposal.of(height)
    note = "'How high' is taken to mean above the floor, since it does not stand there."
    text = f"{elevation.conclusion} {height.conclusion}"
    return Proposal((elevation, height), elevation.value, text, elevation.objects, "low", (note,))


def _objects_to_measure(query: queries.MeasureQuery, grounder: Grounder) -> Moves[Referents]:
    is_distance = "distance" in query.quantity and not query.combine
    if (is_distance or query.combine == "difference") and len(query.things) == 1:
        return (yield from grounder.ground_pair(query.things[0]))
    if query.combine in ("total", "mean"):
        return (yield from grounder.ground_each(query.things))
    object_ids = []
    for index, phrase in enumerate(query.things):
        # 'The nearest plant' is nearest to the other end, unless that end is 'the nearest' too.
        near = query.things[1 - index] if is_distance else ASKER
        if (
            near.superlative
            and near.superlative.by == "distance"
            and near.superlative.anchor is None
        ):
            near = ASKER
        object_ids.append((yield from grounder.ground_one(phrase, near)))
    return tuple(object_ids)


def answer_choice(query: queries.ChoiceQuery, grounder: Grounder) -> Moves[Proposal]:
    object_id = yield from grounder.ground_one(query.things[0])
    results, passed, worded = [], [], []
    for alternative in query.alternatives:
        result = yield from grounder.test_condition((object_id,), alternative, is_exact=False)
        results.append(result)
        if result.value:
            passed.append(result)
            worded.append(alternative.as_worded)
    if not passed:
        conclusions = " ".join(result.conclusion for result in results)
        return Proposal(tuple(results), [], f"Neither. {conclusions}")
    text = " ".join(result.conclusion.removeprefix("Yes: ") for result in passed)
    return Proposal(tuple(passed), worded if len(worded) > 1 else worded[0], text, passed[0].chosen)


def answer_which_option(query: queries.WhichOptionQuery, grounder: Grounder) -> Moves[Proposal]:
    options = []
    for phrase in query.things:
        # 'A cup' may be absent from the map, but 'the cup' must exist.
        if phrase.article == "a":
            options.append((yield from grounder.ground_all(phrase)))
        else:
            options.append((yield from grounder.ground_some(phrase)))
    result = yield from grounder.test_condition(sum(options, ()), query.condition, is_exact=True)
    worded = [
        phrase.as_worded
        for phrase, names in zip(query.things, options, strict=True)
        if set(result.chosen) & set(grounder.workspace.placed(names))
    ]
    return Proposal.of(
        result,
        value=worded[0] if len(worded) == 1 else worded,
        text=result.conclusion.removeprefix("Yes: "),
    )


def answer_ranking(query: queries.RankingQuery, grounder: Grounder) -> Moves[Proposal]:
    if ASKER in query.things:
        raise GapError("Only objects can be compared.", "Ask how far each is instead.")
    superlative, options = query.superlative, {}
    anchor = superlative.anchor or ASKER
    for phrase in query.things:
        names = yield from grounder.ground_some(phrase, anchor)
        # In 'closest', a class is represented by its nearest instance.
        if not (
            superlative.by == "distance" and superlative.compare == "least" and len(names) == 1
        ):
            names = ((yield from grounder.ground_one(phrase, anchor)),)
        options[names[0]] = phrase
    if len(options) < len(query.things):
        raise GapError("Two of the options are the same object.", "Name different things.")
    result = yield from grounder.rank(tuple(options), superlative)
    winners = [
        phrase
        for name, phrase in options.items()
        if set(result.chosen) & set(grounder.workspace.placed([name]))
    ]
    if query.asks_if_first:
        return yes_or_no(winners == [query.things[0]], result)
    worded = [phrase.as_worded for phrase in winners]
    return Proposal.of(result, value=worded if len(worded) > 1 else worded[0])
