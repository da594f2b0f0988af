"""The named regions of a map."""

import shapely

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.tools.result import GapError, listed
from s_agent_ros.tools.workspace import Workspace

HERE = "this room"
"""Stands for the region that the observer is in."""


def regions_at(point: Floats, workspace: Workspace) -> list[str]:
    """The smallest first."""
    polygons = {name: shapely.Polygon(it) for name, it in workspace.scene.regions.items()}
    holding = [name for name, it in polygons.items() if shapely.intersects_xy(it, *point[:2])]
    return sorted(holding, key=lambda name: polygons[name].area)


def region_named(name: str, workspace: Workspace) -> shapely.Polygon:
    scene = workspace.scene
    if name == HERE and name not in scene.regions:
        if not (own := regions_at(workspace.observer().as_object.box.center, workspace)):
            raise GapError("You are in none of the map's regions.", "Name one, or leave it out.")
        name = own[0]
    if name not in scene.regions:
        raise GapError(
            f"The map has no region '{name}'. Its regions: {listed(scene.regions) or 'none'}.",
            "Name it with `s-agent edit region`.",
        )
    polygon = shapely.Polygon(scene.regions[name])
    if scene.keyframe_count and not any(
        shapely.intersects_xy(polygon, *item.box.center[:2]) for item in scene.objects
    ):
        raise GapError(f"Nothing at all has been mapped in the {name}.", "Take the camera there.")
    return polygon


def margin_inside_m(point: Floats, polygon: shapely.Polygon) -> float:
    """Negative outside it."""
    place = shapely.Point(point[:2])
    return float(polygon.exterior.distance(place)) * (1 if polygon.contains(place) else -1)
