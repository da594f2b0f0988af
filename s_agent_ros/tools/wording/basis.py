"""Saying which sources of depth, poses and scale a result rests on."""

import math
from collections.abc import Iterable

from s_agent_ros.memory.scene.snapshot import Scene, SceneObject
from s_agent_ros.provenance import MAP_UNITS, DepthSource, PoseSource

DEPTH_ORIGINS: dict[DepthSource, str] = {
    "sensor": "the depth sensor",
    "triangulation": "triangulation between colour images",
    "model": "a monocular depth model, fitted to measured points",
}
POSE_ORIGINS: dict[PoseSource, str] = {
    "given": "the recorded poses",
    "odometry": "poses from visual odometry",
    "images": "poses from structure from motion",
}


def unrenewed(objects: Iterable[SceneObject], scene: Scene) -> list[SceneObject]:
    """Those of an earlier visit, whose going the map could not have noticed."""
    return [
        item
        for item in objects
        if (item.last_seen_ns or math.inf) < scene.visit_start_ns and not is_watched(item, scene)
    ]


def is_watched(item: SceneObject, scene: Scene) -> bool:
    """Only a sensor's depth, of the thing and of its place since, shows a change."""
    return item.depth_source == scene.depth_source == "sensor"


def basis_of(objects: Iterable[SceneObject], scene: Scene) -> list[str]:
    """Sentences for an answer's assumptions. Imported boxes say so in the evidence."""
    objects, provenance = list(objects), scene.provenance
    sources = {item.depth_source for item in objects if item.source == "camera"}
    if not scene.keyframe_count or (objects and not sources):
        return []
    origins = (
        text for it, text in DEPTH_ORIGINS.items() if it in (sources or [scene.depth_source])
    )
    within = f"and good to about {provenance.scale_error:.0%}."
    scale = {
        "measured": "",
        "model": f"The scale is a metric depth model's guess, {within}",
        "length": f"The scale is from a known length, {provenance.known_length}, {within}",
        "none": f"The map has no scale: coordinates are in {MAP_UNITS}, and not metres.",
    }[provenance.scale]
    unplaced = f"{provenance.unplaced_share:.0%} of the images got no pose, and are not mapped."
    return [
        f"It rests on {', '.join(origins)} and {POSE_ORIGINS[provenance.poses]}.",
        *filter(None, [scale, unplaced * bool(provenance.unplaced_share)]),
    ]
