"""Choosing the tool that tells whether things are free, open or closed."""

from typing import Any

from s_agent_ros.agent.language.queries import Condition, NotUnderstoodError
from s_agent_ros.agent.rules.conversation import Referents
from s_agent_ros.tools.result import ids_of
from s_agent_ros.tools.space.doors import is_door
from s_agent_ros.tools.space.tops import is_seat
from s_agent_ros.tools.spatial.clearance import Clearance
from s_agent_ros.tools.spatial.door_state import DoorState
from s_agent_ros.tools.spatial.placement import Placement
from s_agent_ros.tools.spatial.seats import Seats
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.workspace import Workspace, is_point


def state_call(names: Referents, condition: Condition, workspace: Workspace) -> Tool:
    """Return the call whose `chosen` are those of the things that are in the state."""
    objects = workspace.placed(names)
    if condition.relation == "free":
        if len(objects) == 1 and is_point(objects[0]):
            return Clearance(aspect="at", things=names, fits=True)
        if all(is_seat(item, workspace) for item in objects):
            return Seats(report="whether", things=names)
        has_top = (
            workspace.object_class(item).flat_top or item.class_name == "counter"
            for item in objects
        )
        if all(has_top) and condition.as_worded in ("empty", "clear", "free"):
            return Placement(report="empty", on=names)
    elif all(is_door(item, workspace) for item in objects):
        state: Any = condition.relation
        return DoorState(things=ids_of(objects), state=state)
    raise NotUnderstoodError(
        f"'{condition.as_worded}' takes judgement there. It is measured only of "
        f"{'seats, tables and points' if condition.relation == 'free' else 'doors'}.",
        "Ask for its best view and look, or configure the model planner.",
    )
