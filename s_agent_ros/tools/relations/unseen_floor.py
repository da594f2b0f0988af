"""Telling that an object is off the floor, in a map whose camera never saw the floor."""

import math

from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.relations import boxes
from s_agent_ros.tools.workspace import Workspace

# Even a coffee table's top is this far above the floor.
_MIN_TABLE_HEIGHT_M = 0.3
# A taller thing that shows above a table's edge may stand on the floor behind the table.
_MAX_TABLETOP_HEIGHT_M = 1.0


def least_clearance_m(item: SceneObject, workspace: Workspace) -> float:
    """Return how far above the floor the object's underside must be. It may be negative."""
    objects = workspace.surroundings()
    tables = [other for other in objects if workspace.object_class(other).flat_top]
    highest_floor_m = min(
        [other.box.bottom_m + other.uncertainty_m for other in (item, *objects)]
        + [table.box.top_m - _MIN_TABLE_HEIGHT_M for table in tables]
    )
    return _lowest_underside_m(item, tables, workspace) - highest_floor_m


def _lowest_underside_m(
    item: SceneObject, tables: list[SceneObject], workspace: Workspace
) -> float:
    """Return how far down the object could reach, with its unseen part."""
    box, object_class = item.box, workspace.object_class(item)
    if any(boxes.on(box, table.box, only_on_top=True, slack_m=0) > 0 for table in tables):
        return box.bottom_m
    if object_class.stands:
        return -math.inf
    if not item.is_lower_bound_along(box.axes_by_role[0]):
        return box.bottom_m
    _, max_height_m = object_class.size_m or (0, math.inf)
    is_over_table = any(
        box.bottom_m > table.box.top_m - boxes.RESTING_M and boxes.under(table.box, box) > 0
        for table in tables
    )
    if is_over_table and max_height_m <= _MAX_TABLETOP_HEIGHT_M:
        return box.bottom_m
    return min(box.bottom_m, box.top_m - max_height_m)
