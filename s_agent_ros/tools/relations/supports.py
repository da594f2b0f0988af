"""Whether one object rests on another, or is level with it."""

from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.relations import boxes
from s_agent_ros.tools.workspace import Workspace

_MAX_HEIGHT_ON_BACKREST_M = 0.4
_MIN_BACKREST_M = 0.15


def level_margin_m(item: SceneObject, other: SceneObject) -> float:
    """Return the margin by which each object's centre is within the other's range of heights."""
    half_height_m = min(box.top_m - box.bottom_m for box in (item.box, other.box)) / 2
    reach_m = max(half_height_m, boxes.RESTING_M)
    return reach_m - abs(float(item.box.center[2] - other.box.center[2]))


def on_margin_m(item: SceneObject, support: SceneObject, workspace: Workspace) -> float:
    """Return the margin by which `item` rests on `support`, allowing for their uncertainty."""
    is_table = workspace.object_class(support).flat_top
    slack_m = confidence.combined_uncertainty_m([item, support])
    margin_m = boxes.on(item.box, support.box, only_on_top=is_table, slack_m=slack_m)
    if margin_m > 0 and workspace.object_class(support).front == "seat":
        # A seat's box ends at the top of its backrest, where nothing tall can stand.
        if item.box.top_m - item.box.bottom_m > _MAX_HEIGHT_ON_BACKREST_M:
            margin_m = min(margin_m, support.box.top_m - _MIN_BACKREST_M - item.box.bottom_m)
        # A chair's box reaches up to the table that it is pushed under.
        for other in workspace.surroundings():
            if workspace.object_class(other).flat_top:
                on_table_m = boxes.on(item.box, other.box, only_on_top=True, slack_m=0)
                if on_table_m > 0:
                    return -on_table_m
    return margin_m


def stacking_margin_m(item: SceneObject, other: SceneObject, workspace: Workspace) -> float:
    """Return the margin by which either object is on the other."""
    return max(on_margin_m(item, other, workspace), on_margin_m(other, item, workspace))
