"""Describing the sources of depth, poses and scale that a result is based on."""

from collections.abc import Iterable

from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.provenance import MAP_UNITS, DepthSource, PoseSource

DEPTH_ORIGINS: dict[DepthSource, str] = {
    "sensor": "the depth sensor",
    "triangulation": "triangulation between colour images",
    "model": "a monocular depth model, fitted to measured points",
    "plane": "an estimate from the surrounding surfaces",
}
POSE_ORIGINS: dict[PoseSource, str] = {
    "given": "the recorded poses",
    "odometry": "poses from visual odometry",
    "images": "poses from structure from motion",
}


def can_detect_change(item: SceneObject, scene: Scene) -> bool:
    """Return whether the map can detect that the object has moved or gone.

    That takes sensor depth, both in the object's own views and in the latest view.
    """
    return item.depth_source == scene.depth_source == "sensor"


def describe_sources(objects: Iterable[SceneObject], scene: Scene) -> list[str]:
    """Return sentences, for an answer's assumptions, on the sources of depth, poses and scale.

    There are none for imported boxes, whose source the answer's evidence already gives.
    """
    objects, provenance = list(objects), scene.provenance
    sources = {item.depth_source for item in objects if item.source == "camera"}
    if not scene.keyframe_count or (objects and not sources):
        return []
    sources = sources or {scene.depth_source}
    origins = [text for source, text in DEPTH_ORIGINS.items() if source in sources]
    sentences = [f"It rests on {', '.join(origins)} and {POSE_ORIGINS[provenance.poses]}."]
    accuracy = f"and good to about {provenance.scale_error:.0%}."
    if provenance.scale == "model":
        sentences.append(f"The scale is a metric depth model's guess, {accuracy}")
    elif provenance.scale == "length":
        sentences.append(f"The scale is from a known length, {provenance.known_length}, {accuracy}")
    elif provenance.scale == "none":
        sentences.append(f"The map has no scale: coordinates are in {MAP_UNITS}, and not metres.")
    if provenance.unplaced_share:
        sentences.append(
            f"{provenance.unplaced_share:.0%} of the images got no pose, and are not mapped."
        )
    return sentences
