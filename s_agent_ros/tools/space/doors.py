"""Telling which opening a door closes."""

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.lifting.structure import DOORWAY, doorways
from s_agent_ros.tools.result import GapError
from s_agent_ros.tools.workspace import Workspace

_DOOR_CLASSES = ("door", "elevator")
# A door this near a doorway is its frame, or its open leaf.
_HINGE_REACH_M = 0.25
# A closed door lies this near a wall's line, which goes on beside it, and along it.
IN_WALL_M = 0.25
MIN_WALL_COSINE = 0.96


def is_door(item: SceneObject, workspace: Workspace) -> bool:
    return item.class_name == DOORWAY or workspace.names.vocabulary_label(item) in _DOOR_CLASSES


def opening_of(door: SceneObject, workspace: Workspace) -> SceneObject:
    """Return the open doorway at a door, or else the door itself."""
    if door.class_name == DOORWAY:
        return door
    if not is_door(door, workspace):
        raise GapError(f"{door.object_id} is neither a door nor a doorway.", "Name one that is.")
    near = [
        doorway
        for doorway in (doorways(workspace) if workspace.scene.has_structure else ())
        if doorway.box.gap_m(door.box) < _HINGE_REACH_M
    ]
    # A closed door in the next opening is as near, but lies in line with the doorway and beside it.
    own = [
        doorway
        for doorway in near
        if abs(across_of(doorway) @ across_of(door)) < MIN_WALL_COSINE
        or doorway.box.contains(np.append(door.box.center[:2], doorway.box.center[2]), IN_WALL_M)
    ]
    return min(own, key=lambda doorway: doorway.box.gap_m(door.box), default=door)


def across_of(item: SceneObject) -> Floats:
    """Return the level direction from one edge of a door to the other."""
    return item.box.pose.rotation[:2, item.box.axes_by_role[2]]
