"""Answering questions about rooms, ways and free space."""

from typing import Any

from s_agent_ros.agent.language import space_queries as space
from s_agent_ros.agent.language.queries import ASKER, MeasureQuery, NounPhrase
from s_agent_ros.agent.planning import Moves, Proposal
from s_agent_ros.agent.rules.comparisons import answer_measure
from s_agent_ros.agent.rules.conversation import Referents
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.tools.lifting.floor import floor_height
from s_agent_ros.tools.relations.regions import CURRENT_REGION, needs_observer
from s_agent_ros.tools.result import GapError
from s_agent_ros.tools.spatial.clearance import Clearance
from s_agent_ros.tools.spatial.color import Color
from s_agent_ros.tools.spatial.next_view import NextView
from s_agent_ros.tools.spatial.placement import Placement
from s_agent_ros.tools.spatial.rooms import Rooms
from s_agent_ros.tools.spatial.route import RouteTool
from s_agent_ros.tools.spatial.seats import Seats
from s_agent_ros.tools.spatial.trail import Trail
from s_agent_ros.tools.workspace import is_point

_TOP_CLASSES = ("table", "desk", "counter")
# Nobody passes between things that are smaller than this, or that hang higher than the next.
_MIN_OBSTACLE_M = 0.45
_MAX_OBSTACLE_BOTTOM_M = 0.9


def answer_room(query: space.RoomQuery, grounder: Grounder) -> Moves[Proposal]:
    thing = (yield from grounder.ground_one(query.things[0])) if query.things else None
    if query.room == CURRENT_REGION and needs_observer(grounder.workspace):
        yield from grounder.asker_position()
    call = Rooms(aspect=query.aspect, room=query.room, thing=thing, unit=query.unit)
    thought = "Rooms are found in the depth."
    return Proposal.of((yield from grounder.call_tool(thought, call, "Which room, or its size.")))


def answer_route(query: space.RouteQuery, grounder: Grounder) -> Moves[Proposal]:
    start, near = query.start, ASKER
    ends: dict[str, Any] = {"to_room": query.to_room}
    if isinstance(start, str):
        ends["start_room"] = start
    else:
        ends["start"], near = (yield from grounder.ground_one(start)), start
    if query.things:
        ends["to"] = yield from _one_or_any(query.things[0], grounder, near)
    call = RouteTool(
        report=query.report,
        width_m=query.load.width_m,
        height_m=query.load.height_m,
        arm_m=query.arm_m,
        unit=query.unit,
        **ends,
    )
    thought = "Both ends are placed, so a way can be planned over the free floor."
    result = yield from grounder.call_tool(thought, call, "The way, or what closes it.")
    if query.is_fetch:
        return Proposal.of(
            result, text=f"Nothing is fetched, but this leads to it. {result.conclusion}"
        )
    return Proposal.of(result)


def answer_clearance(query: space.ClearanceQuery, grounder: Grounder) -> Moves[Proposal]:
    if query.aspect == "between" and len(query.things) == 1:
        things = yield from grounder.ground_pair(query.things[0])
    else:
        things = ()
        for phrase, other in zip(query.things, (*query.things[1:], query.things[0]), strict=True):
            near = ASKER if other is phrase or other.superlative else other
            things += ((yield from grounder.ground_one(phrase, near)),)
    if query.may_mean_distance and not _are_obstacles(things, grounder):
        return (
            yield from answer_measure(MeasureQuery(query.things, "distance", query.unit), grounder)
        )
    load = query.load or space.Load()
    call = Clearance(
        aspect=query.aspect,
        things=things,
        fits=query.load is not None,
        item=(yield from grounder.ground_one(load.thing)) if load.thing else None,
        width_m=load.width_m,
        height_m=load.height_m,
        unit=query.unit,
    )
    thought = "Whatever stands there takes room, whether or not it has a name."
    return Proposal.of((yield from grounder.call_tool(thought, call, "What is really free.")))


def answer_placement(query: space.PlacementQuery, grounder: Grounder) -> Moves[Proposal]:
    names: Referents = ()
    if query.things:
        names = yield from _one_or_any(query.things[0], grounder)
    for class_name in () if query.things else _TOP_CLASSES:
        if any(item.is_present for item in grounder.workspace.names.members(class_name)):
            names += yield from grounder.ground_all(NounPhrase(class_name))
    if not names:
        raise GapError("The map has no table, desk or counter.", "Name the thing to put it on.")
    load, item = query.load, None
    if load.thing:
        is_any = load.thing.article == "a" or not _is_mapped(load.thing, grounder)
        item = load.thing.words if is_any else (yield from grounder.ground_one(load.thing))
    call = Placement(
        report=query.report,
        on=names,
        item=item,
        length_m=load.length_m,
        width_m=load.width_m,
        unit=query.unit,
    )
    thought = "A top is free where it was seen bare."
    return Proposal.of((yield from grounder.call_tool(thought, call, "The free room on it.")))


def answer_seats(query: space.SeatQuery, grounder: Grounder) -> Moves[Proposal]:
    phrase = query.things[0]
    is_one = phrase.article != "a" and not phrase.is_plural
    names = (
        ((yield from grounder.ground_one(phrase)),)
        if is_one
        else (yield from grounder.ground_some(phrase))
    )
    call = Seats(report=query.report, things=names)
    return Proposal.of((yield from grounder.call_tool("Look at each place.", call, "Its state.")))


def answer_next_view(query: space.NextViewQuery, grounder: Grounder) -> Moves[Proposal]:
    yield from grounder.asker_position()
    call = NextView(thing=query.things[0].words if query.things else None, room=query.room)
    thought = "Another view is of use only if the robot can drive to it."
    return Proposal.of((yield from grounder.call_tool(thought, call, "A pose to look from.")))


def answer_color(query: space.ColorQuery, grounder: Grounder) -> Moves[Proposal]:
    call = Color(things=(yield from grounder.ground_each(query.things)))
    return Proposal.of((yield from grounder.call_tool("Read its own pixels.", call, "Its colour.")))


def answer_trail(query: space.TrailQuery, grounder: Grounder) -> Moves[Proposal]:
    call = Trail(report=query.report, seconds=query.seconds)
    result = yield from grounder.call_tool("Each keyframe has a time.", call, "Those of that time.")
    return Proposal.of(result, focus=result.chosen)


def _one_or_any(
    phrase: NounPhrase, grounder: Grounder, near: NounPhrase = ASKER
) -> Moves[Referents]:
    """Ground 'the sink' as one object, and 'a chair' or 'the chairs' as all that would do."""
    if phrase.article == "a" or phrase.is_plural:
        return (yield from grounder.ground_some(phrase, near))
    return ((yield from grounder.ground_one(phrase, near)),)


def _is_mapped(phrase: NounPhrase, grounder: Grounder) -> bool:
    """'Where can I put my laptop?' is mostly about one that the asker holds."""
    names = grounder.workspace.names
    if (
        phrase.refers_to == "focus"
        or names.by_id(phrase.words)
        or phrase.conditions
        or phrase.superlative
    ):
        return True
    return any(item.is_present for item in names.members(names.class_of(phrase.words) or ""))


def _are_obstacles(names: Referents, grounder: Grounder) -> bool:
    workspace = grounder.workspace
    return workspace.scene.has_structure and all(
        not is_point(item)
        and item.box.extent.max() >= _MIN_OBSTACLE_M
        and item.box.bottom_m < floor_height(item, workspace)[0] + _MAX_OBSTACLE_BOTTOM_M
        for item in workspace.placed(names)
    )
