"""The rules planner: it needs no model, and works up the levels in order."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from s_agent_ros.agent.loop import Plan, Request
from s_agent_ros.agent.parser import parse
from s_agent_ros.agent.queries import (
    ASKER,
    ClosestQuery,
    CountQuery,
    DirectionQuery,
    DistanceQuery,
    Reference,
    SizeQuery,
    WhereQuery,
)
from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.memory.scene import SceneObject
from s_agent_ros.tools.count import Count
from s_agent_ros.tools.evidence import Detect
from s_agent_ros.tools.lifting import CameraPose, Metric3d
from s_agent_ros.tools.measure import Measure
from s_agent_ros.tools.names import EVERYTHING
from s_agent_ros.tools.relpos import Closest, Direction, Location
from s_agent_ros.tools.tool import OBSERVER, GapError, Result, Tool

_CANDIDATES_LISTED = 8

Grounding = dict[Reference, tuple[SceneObject, ...]]


def plan_by_rules(question: str) -> Plan:
    match query := parse(question):
        case CountQuery():
            return (yield from _count(query))
        case SizeQuery():
            return (yield from _size(query))
        case DistanceQuery():
            return (yield from _distance(query))
        case ClosestQuery():
            return (yield from _closest(query))
        case DirectionQuery():
            return (yield from _direction(query))
        case WhereQuery():
            return (yield from _where(query))
    raise GapError(
        "The question was not understood.",
        "Ask for a count, a size, a distance, the closest of several things, a place or a "
        "direction, as in 'How far is the sofa from the sink?'.",
    )


def _count(query: CountQuery) -> Plan:
    found = yield _detection(query.words, required=False)
    if found.objects:
        yield _lifting(found.objects)
    if any(item.object_id == found.details["class"] for item in found.objects):
        raise GapError(f"'{query.words}' is one object, not a class.", "Count its class.")
    return (
        yield Request(
            "Views of one place are one object, so count objects and not detections.",
            Count(class_name=found.details["class"]),
            "The number of distinct objects.",
        )
    )


def _size(query: SizeQuery) -> Plan:
    (object_id,) = yield from _identify([query.thing], allow_asker=False)
    return (
        yield Request(
            f"{object_id} has a box, so its {query.side} can be measured.",
            Measure(quantity=query.side, object_ids=(object_id,), unit=query.unit),
            f"Its {query.side}, with an uncertainty.",
        )
    )


def _distance(query: DistanceQuery) -> Plan:
    ends = yield from _identify(query.ends)
    return (
        yield Request(
            "Both ends are in one frame, so the distance can be measured.",
            Measure(
                quantity="center_distance" if query.between_centers else "distance",
                object_ids=tuple(ends),
                unit=query.unit,
            ),
            "The distance, with an uncertainty.",
        )
    )


def _closest(query: ClosestQuery) -> Plan:
    if ASKER in query.options:
        raise GapError("Only objects can be compared.", "Ask how far each is instead.")
    grounding = yield from _ground([query.anchor, *query.options])
    anchor = yield from _single(query.anchor, grounding)
    options: dict[str, tuple[str, ...]] = {}
    for option in query.options:
        if option.pick:
            options[option.as_worded] = ((yield from _single(option, grounding)),)
        elif EVERYTHING.fullmatch(option.words):
            for item in grounding[option]:
                options[item.class_name] = (*options.get(item.class_name, ()), item.object_id)
        else:
            options[option.words] = _ids(grounding[option])
    return (
        yield Request(
            "Everything named is placed, so the distances can be compared.",
            Closest(relation=query.relation, anchor=anchor, options=options),
            f"The {query.relation} option, and the distance of each.",
        )
    )


def _direction(query: DirectionQuery) -> Plan:
    named = [query.target, query.stand_at, *([query.face] if query.face else [])]
    target, stand_at, *face = yield from _identify(named)
    result = yield Request(
        "A direction needs an observer frame: where they stand and which way they face.",
        Direction(
            target=target,
            stand_at=stand_at,
            face=face[0] if face else None,
            turned_away=query.turned_away,
            choices=tuple(query.choices),
        ),
        f"The azimuth of {target} in that frame.",
    )
    as_worded = [words for sector, words in query.choices.items() if sector == result.value]
    return replace(result, value=as_worded[0]) if as_worded else result


def _where(query: WhereQuery) -> Plan:
    (object_id,) = yield from _identify([query.thing], allow_asker=False)
    return (
        yield Request(
            f"{object_id} is placed; landmarks will make the place easy to find.",
            Location(target=object_id),
            "Its centre and the objects nearest to it.",
        )
    )


def _identify(
    references: Sequence[Reference], *, allow_asker: bool = True
) -> Generator[Request, Result, list[str]]:
    """The one object id, or the observer, that each reference means."""
    if ASKER in references and not allow_asker:
        raise GapError("The observer is not an object of the map.", "Name an object.")
    grounding = yield from _ground(references)
    object_ids = []
    for reference in references:
        object_ids.append((yield from _single(reference, grounding)))
    return object_ids


def _ground(references: Sequence[Reference]) -> Generator[Request, Result, Grounding]:
    """Levels 1 and 2 for everything that a question names."""
    references = [named for reference in references for named in _with_anchors(reference)]
    found: dict[str, tuple[SceneObject, ...]] = {}
    for reference in references:
        if reference != ASKER and reference.words not in found:
            found[reference.words] = (yield _detection(reference.words)).objects
    if found:
        yield _lifting([item for objects in found.values() for item in objects])
    if ASKER in references:
        yield Request(
            "The question depends on where the asker is.",
            CameraPose(),
            "The observer's position and heading.",
        )
    return {reference: found[reference.words] for reference in references if reference != ASKER}


def _with_anchors(reference: Reference) -> list[Reference]:
    if reference.pick != "closest":
        return [reference]
    return [reference, *_with_anchors(reference.near or ASKER)]


def _single(reference: Reference, grounding: Grounding) -> Generator[Request, Result, str]:
    if reference == ASKER:
        return OBSERVER
    object_ids = _ids(grounding[reference])
    if len(object_ids) == 1:
        return object_ids[0]
    thought = f"Several objects fit '{reference.words}'; the question means the {reference.pick}."
    if reference.pick:
        call: Tool
        if reference.pick == "closest":
            anchor = yield from _single(reference.near or ASKER, grounding)
            call = Closest(anchor=anchor, options={name: (name,) for name in object_ids})
        else:
            call = Measure(quantity=reference.pick, object_ids=object_ids)
        picked = yield Request(thought, call, "Which one that is.")
        if isinstance(picked.value, str):
            return picked.value
    raise _ambiguous(reference, grounding[reference])


def _detection(words: str, *, required: bool = True) -> Request:
    return Request(
        f"I need to know whether '{words}' was seen, and in which views.",
        Detect(query=words, required=required),
        "The matching objects, with the keyframes and boxes that show them.",
    )


def _lifting(objects: Sequence[SceneObject]) -> Request:
    return Request(
        "Boxes in images say nothing about 3D, so lift them into the fixed frame.",
        Metric3d(object_ids=_ids(objects)),
        "The centre and extent of each object.",
    )


def _ids(objects: Sequence[SceneObject]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.object_id for item in objects))


def _ambiguous(reference: Reference, objects: Sequence[SceneObject]) -> GapError:
    listed = [
        f"{item.object_id} at {point_text(item.box.center)}"
        for item in objects[:_CANDIDATES_LISTED]
    ]
    more = ", ..." if len(objects) > len(listed) else ""
    return GapError(
        f"'{reference.words}' fits {len(objects)} objects: {', '.join(listed)}{more}.",
        f"Name one by its id, such as {objects[0].object_id}.",
    )
