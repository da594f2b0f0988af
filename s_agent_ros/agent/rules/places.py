"""Answering questions about where objects are, which way they face, and how they were seen."""

from dataclasses import replace
from typing import Any

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.queries import ASKER
from s_agent_ros.agent.planning import Moves, Proposal, Request
from s_agent_ros.agent.rules.counts import OPERATORS, count_objects, locate, yes_or_no
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.tools.evidence.frames import Depth
from s_agent_ros.tools.lifting.placement import CameraPose
from s_agent_ros.tools.relations.regions import named_regions
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.spatial.obj_view import ObjView
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.spatial.vis_orient import VisOrient
from s_agent_ros.tools.workspace import OBSERVER


def answer_position(query: queries.PositionQuery, grounder: Grounder) -> Moves[Proposal]:
    subject, anchor = (*query.things, ASKER)[:2]
    if query.relation == "location" and subject == ASKER:
        call: Any = CameraPose()
        return Proposal.of((yield Request("Ask the robot's pose.", call, "Its position.")))
    if query.relation == "location" and subject.article == "a":
        objects = grounder.workspace.placed((yield from grounder.ground_some(subject)))
        first, *others = sorted(objects, key=lambda item: -item.label_agreement)
        notes = [
            f"There is also {item.object_id} at {point_text(item.box.center)}."
            for item in others[:3]
        ]
        return Proposal.of((yield from locate(first.object_id, grounder)), assumptions=tuple(notes))
    if query.relation == "location" and (subject.is_plural or subject.article == "all"):
        call = RelPos(relation="location", targets=(yield from grounder.ground_some(subject)))
        return Proposal.of(
            (yield from grounder.call_tool("Each has a box.", call, "Their places."))
        )
    target = yield from grounder.ground_one(subject)
    if query.relation == "location":
        return Proposal.of((yield from locate(target, grounder)))
    sectors: Any = tuple(query.choices) if query.relation == "direction" else ()
    if query.relation not in ("direction", "azimuth"):
        reference = yield from grounder.ground_one(anchor)
    elif anchor == ASKER or (anchor == grounder.reading.viewpoint.stand_at):
        reference = yield from grounder.place_observer()
    else:
        reference = yield from grounder.ground_one(anchor)
        yield from grounder.place_observer_for_sides((reference,), set(sectors))
    call = RelPos(
        relation=query.relation,
        targets=(target,),
        anchors=() if reference == OBSERVER else (reference,),
        choices=sectors,
    )
    result = yield from grounder.call_tool(
        "Both are in one frame, and a direction has its observer.",
        call,
        f"The {query.relation} of {target}.",
    )
    return Proposal.of(result, value=query.choices.get(str(result.value), result.value))


def answer_region(query: queries.RegionQuery, grounder: Grounder) -> Moves[Proposal]:
    (phrase,) = query.things
    if phrase.article != "a" and query.asks == "which" and not query.options:
        place = yield from grounder.locate_in_region((yield from grounder.ground_one(phrase)))
        return Proposal.of(place, value=place.value)
    regions = (query.asks != "only" and query.options) or named_regions(grounder.workspace)
    least = (phrase.number_limit, phrase.number) if phrase.number is not None else (">", 0)
    counts = {}
    for name in regions:
        conditions = (*phrase.conditions, queries.Condition("in_region", region_name=name))
        counted = replace(phrase, number=None, conditions=conditions)
        counts[name] = yield from count_objects((counted,), grounder)
    sizes = {name: len(count.chosen) for name, count in counts.items()}
    if query.asks in ("most", "least"):
        least = "==", (max if query.asks == "most" else min)(sizes.values())
    passed = [name for name in regions if OPERATORS[least[0]](sizes[name], least[1])]
    results = tuple(counts.values())
    text = " ".join(result.conclusion for result in results)
    if query.asks in ("all", "some", "only"):
        expected = query.options if query.asks == "only" else regions
        holds = bool(passed) if query.asks == "some" else passed == list(expected)
        return Proposal(results, holds, f"{'Yes' if holds else 'No'}. {text}")
    if query.asks == "count":
        call = Count(things=(), regions=tuple(passed))
        total = yield from grounder.call_tool("Count those regions.", call, "How many there are.")
        return Proposal((total, *results), total.value, f"{total.conclusion} {text}")
    return Proposal(results, passed[0] if len(passed) == 1 else passed, text)


def answer_facing(query: queries.FacingQuery, grounder: Grounder) -> Moves[Proposal]:
    subject, *targets = query.things
    workspace = grounder.workspace
    if query.test in ("each_other", "same_way") and not targets:
        object_id, target = yield from grounder.ground_pair(subject)
    else:
        object_id = yield from (
            grounder.place_observer() if subject == ASKER else grounder.ground_one(subject)
        )
        target = (yield from grounder.ground_one(targets[0], subject)) if targets else ""
    has_observer = (
        workspace.given_observer or workspace.scene.camera_pose or grounder.reading.viewpoint.face
    )
    if not target and (has_observer or query.choices):
        yield from grounder.place_observer()
    choices: Any = () if target else tuple(query.choices)
    call = VisOrient(object_id=object_id, target=target or None, test=query.test, choices=choices)
    result = yield from grounder.call_tool(
        f"The answer depends on {object_id}'s front.", call, "Which way it faces."
    )
    return Proposal.of(result, value=query.choices.get(str(result.value), result.value))


def answer_view(query: queries.ViewQuery, grounder: Grounder) -> Moves[Proposal]:
    if query.aspect == "best_view":
        object_id = yield from grounder.ground_one(query.things[0])
        call = ObjView(things=(object_id,))
        result = yield from grounder.call_tool(
            "Rank its views.", call, "The best, with its picture."
        )
        return Proposal.of(result)
    worded = {}
    for phrase in query.things:
        names = yield from grounder.ground_some(phrase)
        name = names[0] if len(names) == 1 else (yield from grounder.ground_one(phrase))
        worded[name] = phrase.as_worded
    call = ObjView(things=tuple(worded), aspect="first_seen")
    result = yield from grounder.call_tool(
        "Each sighting belongs to a keyframe.", call, "Their order in time."
    )
    order = (
        [worded.get(str(name), str(name)) for name in result.value]
        if isinstance(result.value, list)
        else []
    )
    if query.aspect == "sooner":
        return yes_or_no(order[0] == query.things[0].as_worded and len(order) > 1, result)
    return Proposal.of(
        result, value=order if query.aspect == "order" else order[0], focus=result.chosen[:1]
    )


def answer_depth(query: queries.DepthQuery, grounder: Grounder) -> Moves[Proposal]:
    object_id = yield from grounder.ground_one(query.things[0])
    call = Depth(view=query.view, object_id=object_id)
    result = yield Request("The question is about one frame.", call, "The depth there.")
    return Proposal.of(result)
