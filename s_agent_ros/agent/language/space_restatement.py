"""Putting the queries about rooms, ways and free space back into words."""

from collections.abc import Callable

from s_agent_ros.agent.language import space_queries as space
from s_agent_ros.agent.language.queries import NounPhrase
from s_agent_ros.tools.relations.regions import CURRENT_REGION, is_storey_name

_ROOMS = {
    "list": "Which rooms are there{among}",
    "count": "What is the number of rooms{among}",
    "exists": "Is there a room{among}",
    "largest": "Which room has the greatest area",
    "smallest": "Which room has the least area",
    "which": "Which room or named region holds {things}",
    "where": "Where is {room}",
    "neighbours": "Which rooms does {room} lead to",
    "area": "What is the area of the floor of {room}",
    "width": "What is the width of {room}",
    "length": "What is the length of {room}",
    "ceiling": "What is the height of the ceiling of {room}",
    "storey": "Which storey holds {things}",
    "storeys": "What is the number of storeys",
}
_ROUTES = {
    "goal": "What is the goal, and the route, {way}",
    "length": "What is the length of the route {way}",
    "whether": "Is there a route {way}",
    "narrowest": "What is the least width of the route {way}",
    "blockers": "Does anything close every route {way}",
    "straight": "Is the straight way {way} free",
    "reach": "How near can the robot get, going {way}",
}
_CLEARANCES = {
    "between": ("What is the free width between {things}", "Does {load} fit between {things}"),
    "through": ("", "Does {load} fit through {things}"),
    "at": ("What is the free width at {things}", "Is there room for {load} at {things}"),
    "inside": ("", "Does {load} fit inside {things}"),
    "blocked": ("Does anything stand before {things}", ""),
}
_PLACEMENTS = {
    "area": "What is the free area on top of {things}",
    "most": "Of {things}, which has the greatest free area on top",
    "fits": "Is there room for {load} on top of {things}",
    "where": "Where is there room for {load} on top of {things}",
}
_SEATS = {
    "capacity": "How many places to sit do {things} have",
    "sat_on": "Does anyone sit on {things}",
}


def restate_space(query: space.SpaceQuery, noun: Callable[[NounPhrase], str]) -> str:
    """Return the question without its question mark. `noun` words a noun phrase."""
    things = " and ".join(map(noun, query.things))
    load = _load(getattr(query, "load", None) or space.Load(), noun)
    match query:
        case space.RoomQuery():
            among = f": {_room(query.room)}" if query.room else ""
            text = _ROOMS[query.aspect].format(things=things, room=_room(query.room), among=among)
        case space.RouteQuery():
            start = _room(query.start) if isinstance(query.start, str) else noun(query.start)
            way = f"from {start} to {things or _room(query.to_room)}"
            text = _ROUTES[query.report].format(way=way)
            text += f", and is that within {query.arm_m:g} m" if query.arm_m else ""
            text += f", for {load}" if query.load != space.Load() else ""
        case space.ClearanceQuery():
            text = _CLEARANCES[query.aspect][bool(query.load)].format(things=things, load=load)
        case space.PlacementQuery():
            text = _PLACEMENTS[query.report].format(
                things=things or "any table, desk or counter", load=load
            )
        case space.SeatQuery():
            text = _SEATS[query.report].format(things=things)
        case _:
            text = _other(query, things)
    return f"{text}, in {query.unit}" if query.asks_for_amount else text


def _other(query: space.SpaceQuery, things: str) -> str:
    match query:
        case space.NextViewQuery():
            where = f" in {_room(query.room)}" if query.room else ""
            return f"From where should the robot look for {things or 'what is unseen'}{where}"
        case space.TrailQuery(report="place"):
            return f"Where was the camera {query.seconds:g} s before the latest view"
        case space.TrailQuery():
            return f"Which objects were seen in the last {query.seconds:g} s"
    return f"What is the colour of {things}"


def _room(name: str | None) -> str:
    if name in (None, CURRENT_REGION):
        return "the observer's room"
    return f"{name}" if "_" in f"{name}" or is_storey_name(f"{name}") else f"the {name}"


def _load(load: space.Load, noun: Callable[[NounPhrase], str]) -> str:
    if load.thing:
        return noun(load.thing)
    sizes = {"long": load.length_m, "wide": load.width_m, "tall": load.height_m}
    stated = " and ".join(f"{size_m:g} m {word}" for word, size_m in sizes.items() if size_m)
    return f"something {stated}" if stated else "the robot"
