"""Relations to walls, which are too long for a box's centre to stand for them."""

from dataclasses import replace

import numpy as np
import shapely

from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.lifting.floor import floor_height
from s_agent_ros.tools.relations.supports import on_margin_m
from s_agent_ros.tools.workspace import Workspace

# A camera never sees the back of what is at a wall, so a thing this near it touches it.
_AT_WALL_M = 0.15


def against_margin_m(
    item: SceneObject, wall: SceneObject, workspace: Workspace, *, hangs: bool
) -> float:
    """A thing is against a wall if it is near it, and hangs on it if it stands on nothing."""
    # A wall is seen only up to some height, so heights are left out.
    margin_m = _AT_WALL_M - item.box.footprint.distance(wall.box.footprint)
    if hangs and margin_m > 0:
        height_m = item.box.bottom_m - floor_height(item, workspace)[0]
        supports = (other for other in workspace.near(item, 0) if other is not item)
        if height_m < _AT_WALL_M or any(
            on_margin_m(item, other, workspace) > 0 for other in supports
        ):
            return -1
    return float(margin_m)


def between_margin_m(wall: SceneObject, first: SceneObject, second: SceneObject) -> float:
    """Return how far the nearer thing is from the wall, if the line between them crosses it."""
    centers = np.array([first.box.center[:2], second.box.center[:2]])
    if not shapely.LineString(centers).intersects(wall.box.footprint):
        return -1
    return float(shapely.distance(shapely.points(centers), wall.box.footprint).min())


def part_facing(wall: SceneObject, pivot: SceneObject) -> SceneObject | None:
    """Return the wall's point straight across from a thing. None if it is not before the wall."""
    normal, offset = np.array(wall.orientation), pivot.box.center - wall.box.center
    foot = pivot.box.center - (offset @ normal) * normal
    if offset @ normal < 0 or not wall.box.footprint.dwithin(shapely.Point(foot[:2]), _AT_WALL_M):
        return None
    return replace(wall, box=Box(Pose(foot), np.zeros(3)))
