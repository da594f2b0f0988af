"""The map as RViz markers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from s_agent_ros.geometry.arrays import Floats, Vector3
from s_agent_ros.geometry.box import EDGES, Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.objects import SceneObject, Status
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.nodes.messages.geometry_messages import header, point, pose_to_message, vector
from s_agent_ros.perception.observation import View
from s_agent_ros.sensors.frame import Message
from s_agent_ros.views.colors import UNKNOWN_COLOR

Rgb = tuple[float, float, float]

_LABEL_COLOR = (1.0, 1.0, 1.0)
_STATUS_COLORS: dict[Status, Rgb] = {
    "tracked": (0.2, 0.8, 0.4),
    "partially_seen": (1.0, 0.7, 0.2),
    "occluded": (0.6, 0.6, 0.6),
    "inferred": (0.4, 0.6, 1.0),
}
_PATH_COLOR = (0.3, 0.7, 1.0)
_REGION_COLOR = (0.7, 0.5, 1.0)
_MIN_SIDE_M = 0.01
_TEXT_HEIGHT_M = 0.13
_ARROW_LENGTH_M = 0.4
# The camera's path is not drawn between keyframes that are this far apart.
_MAX_PATH_STEP_M = 2.0


def marker_array(markers: Iterable[Message], frame: str) -> Message:
    # RViz keeps a marker that is merely left out, so each array first deletes all markers.
    array = [Marker(action=Marker.DELETEALL), *markers]
    # Stamp 0 spares RViz a TF lookup at a time that it may not have.
    unstamped = header(frame)
    for number, marker in enumerate(array):
        marker.header, marker.id = unstamped, number
    return MarkerArray(markers=array)


def scene_markers(scene: Scene) -> Iterator[Message]:
    """Yield the markers of the confirmed objects and of the named regions."""
    for item in scene.confirmed_objects:
        yield from _object_markers(item)
    for name, outline in scene.regions.items():
        floor_z_m = scene.floors_m[scene.storey_of_region(name)] if scene.floors_m else 0
        corners = np.array([(*corner, floor_z_m + 0.02) for corner in outline])
        yield lines("regions", pairwise([*corners, corners[0]]), _REGION_COLOR, 0.02)
        yield text("regions", name, corners.mean(axis=0), _REGION_COLOR)


def path_markers(views: Iterable[View]) -> Iterator[Message]:
    """Draw the camera's path, with a line for each run of odometry, so cameras stay apart."""
    positions_by_run = defaultdict(list)
    for view in views:
        run_ns = view.odometry.run_ns if view.odometry else None
        positions_by_run[run_ns].append(view.pose.position)
    steps = [
        (start, end)
        for positions in positions_by_run.values()
        for start, end in pairwise(positions)
        if np.linalg.norm(end - start) < _MAX_PATH_STEP_M
    ]
    if steps:
        yield lines("camera_path", steps, _PATH_COLOR, 0.015)


def lines(
    namespace: str, segments: Iterable[Sequence[Floats | Vector3]], rgb: Rgb, width_m: float
) -> Message:
    ends = [point(end) for segment in segments for end in segment]
    scale = vector((width_m, 0, 0))
    return Marker(ns=namespace, type=Marker.LINE_LIST, points=ends, scale=scale, color=_color(rgb))


def outline(namespace: str, box: Box, rgb: Rgb, width_m: float) -> Message:
    return lines(namespace, box.corners[np.array(EDGES)], rgb, width_m)


def arrow(namespace: str, start: Floats, end: Floats, rgb: Rgb, width_m: float = 0.03) -> Message:
    return Marker(
        ns=namespace,
        type=Marker.ARROW,
        points=[point(start), point(end)],
        scale=vector(np.array([1, 2.6, 3.3]) * width_m),
        color=_color(rgb),
    )


def text(
    namespace: str, content: str, position: Floats, rgb: Rgb, height_m: float = _TEXT_HEIGHT_M
) -> Message:
    return Marker(
        ns=namespace,
        type=Marker.TEXT_VIEW_FACING,
        text=content,
        pose=pose_to_message(Pose(position)),
        # x is the width of a space, which does not follow the text's height by itself.
        scale=vector((height_m / 2, 0, height_m)),
        color=_color(rgb),
    )


def _object_markers(item: SceneObject) -> Iterator[Message]:
    box = item.box
    rgb = UNKNOWN_COLOR if item.is_unknown else _STATUS_COLORS[item.status]
    yield Marker(
        ns="boxes",
        type=Marker.CUBE,
        pose=pose_to_message(box.pose),
        scale=vector(box.extent.clip(_MIN_SIDE_M)),
        color=_color(rgb, alpha=0.18),
    )
    yield outline("edges", box, rgb, 0.01)
    above = np.array([*box.center[:2], box.top_m + 0.12])
    yield text("labels", item.object_id, above, rgb if item.is_unknown else _LABEL_COLOR)
    if item.orientation:
        ahead = np.array(item.orientation) / np.linalg.norm(item.orientation)
        front = box.center + ahead * (np.abs(ahead @ box.pose.rotation) @ box.extent / 2)
        yield arrow("facing", front, front + _ARROW_LENGTH_M * ahead, rgb)


def _color(rgb: Rgb, alpha: float = 1.0) -> Message:
    red, green, blue = rgb
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)
