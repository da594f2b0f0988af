"""The map as RViz markers."""

import numpy as np
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene import Scene, SceneObject, Status
from s_agent_ros.nodes.geometry_messages import header, point, pose_to_message, vector
from s_agent_ros.sensors.frame import Message

_STATUS_COLORS: dict[Status, tuple[float, float, float]] = {
    "tracked": (0.2, 0.8, 0.4),
    "partially_seen": (1.0, 0.7, 0.2),
    "occluded": (0.6, 0.6, 0.6),
    "inferred": (0.4, 0.6, 1.0),
}
_MIN_SIDE_M = 0.01
_TEXT_HEIGHT_M = 0.12
_ARROW_M = 0.5


def markers_of(scene: Scene) -> Message:
    # RViz keeps a marker that is merely left out, so each array starts by clearing the last.
    markers = [Marker(header=header(scene.frame), action=Marker.DELETEALL)]
    for number, item in enumerate(scene.confirmed_objects):
        for marker in _markers_of_object(item):
            # Stamp 0 spares RViz a TF lookup at a time that it may not have.
            marker.header, marker.id = header(scene.frame), number
            markers.append(marker)
    return MarkerArray(markers=markers)


def _markers_of_object(item: SceneObject) -> list[Message]:
    red, green, blue = _STATUS_COLORS[item.status]
    box = Marker(
        ns="boxes",
        type=Marker.CUBE,
        pose=pose_to_message(item.box.pose),
        scale=vector(item.box.extent.clip(_MIN_SIDE_M)),
        color=ColorRGBA(r=red, g=green, b=blue, a=0.4),
    )
    above = np.array([*item.box.center[:2], item.box.corners[:, 2].max() + _TEXT_HEIGHT_M])
    label = Marker(
        ns="labels",
        type=Marker.TEXT_VIEW_FACING,
        text=item.object_id,
        pose=pose_to_message(Pose(above)),
        # x is the width of a space, which does not follow the text's height by itself.
        scale=vector((_TEXT_HEIGHT_M / 2, 0, _TEXT_HEIGHT_M)),
        color=ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0),
    )
    if item.orientation is None:
        return [box, label]
    tip = item.box.center + _ARROW_M * np.array(item.orientation) / np.linalg.norm(item.orientation)
    arrow = Marker(
        ns="facing",
        type=Marker.ARROW,
        points=[point(item.box.center), point(tip)],
        scale=vector((0.03, 0.08, 0.1)),
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
    )
    return [box, label, arrow]
