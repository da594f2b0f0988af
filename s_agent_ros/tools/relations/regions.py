"""The named regions of a map."""

import shapely

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.tools.result import GapError, listed
from s_agent_ros.tools.workspace import Workspace

CURRENT_REGION = "this room"
"""The name that stands for the region that the observer is in."""


def regions_at(point: Floats, workspace: Workspace) -> list[str]:
    """Return the names of the regions that contain the point, the smallest first."""
    polygons = {name: shapely.Polygon(outline) for name, outline in workspace.scene.regions.items()}
    containing = [
        name for name, polygon in polygons.items() if shapely.intersects_xy(polygon, *point[:2])
    ]
    return sorted(containing, key=lambda name: polygons[name].area)


def region_named(name: str, workspace: Workspace) -> shapely.Polygon:
    """Return the region's outline. Raise GapError if it is unknown or nothing is mapped there."""
    scene = workspace.scene
    if name == CURRENT_REGION and name not in scene.regions:
        observer_regions = regions_at(workspace.observer().as_object.box.center, workspace)
        if not observer_regions:
            raise GapError("You are in none of the map's regions.", "Name one, or leave it out.")
        name = observer_regions[0]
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
    """Return how far inside the polygon the point is. It is negative outside."""
    place = shapely.Point(point[:2])
    distance_m = float(polygon.exterior.distance(place))
    return distance_m if polygon.contains(place) else -distance_m


def named_regions(workspace: Workspace) -> tuple[str, ...]:
    """Return the regions' names, or raise GapError if the map has none."""
    if not workspace.scene.regions:
        raise GapError("The map has no named region.", "Name one with `s-agent edit region`.")
    return tuple(workspace.scene.regions)
