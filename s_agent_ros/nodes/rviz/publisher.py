"""Everything that RViz shows, redrawn when the map's changes call for it and someone is looking."""

import time
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from visualization_msgs.msg import MarkerArray

from s_agent_ros.agent.answer import Answer
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.map_changes import MapChanges
from s_agent_ros.memory.scene.archive import Archive
from s_agent_ros.memory.scene.snapshot import Scene, view_name
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.live_map import LiveMap
from s_agent_ros.nodes.messages.answer_messages import route_to_message
from s_agent_ros.nodes.messages.geometry_messages import header
from s_agent_ros.nodes.rviz import map_messages
from s_agent_ros.nodes.rviz.answer_markers import answer_markers
from s_agent_ros.nodes.rviz.markers import marker_array, path_markers, scene_markers
from s_agent_ros.nodes.rviz.structure_markers import structure_markers
from s_agent_ros.nodes.worker import Worker
from s_agent_ros.sensors.frame import Message
from s_agent_ros.tools.evidence.absence import MIN_DOUBTFUL_PROBABILITY
from s_agent_ros.tools.robot import Robot
from s_agent_ros.views.keyframe import annotated_keyframe

_POLL_S = 0.1
# A layer waits this many times as long as it took to build, which leaves the CPU to mapping.
_REST_PER_WORK = 20


class _Layer:
    """One topic, with its latest message."""

    def __init__(
        self, node: Node, message_class: Any, topic: str, build: Callable[[Scene], Message | None]
    ) -> None:
        self.is_stale = True
        self._publisher = node.create_publisher(message_class, topic, interfaces.LATCHED)
        self._build = build
        self._message: Message | None = None
        self._viewer_count = 0
        self._next_build_s = 0.0

    def refresh(self, live_map: LiveMap) -> None:
        viewer_count = self._publisher.get_subscription_count()
        # A display that was added by hand does not ask for latched messages.
        has_new_viewer, self._viewer_count = viewer_count > self._viewer_count, viewer_count
        may_build = has_new_viewer or (viewer_count and time.monotonic() > self._next_build_s)
        must_build = self.is_stale and may_build
        if must_build:
            # The flag is cleared before the snapshot is read, so that no change is missed.
            self.is_stale = False
            started_s = time.thread_time()
            self._message = self._build(live_map.snapshot)
            work_s = time.thread_time() - started_s
            self._next_build_s = time.monotonic() + _REST_PER_WORK * work_s
        if self._message and (must_build or has_new_viewer):
            self._publisher.publish(self._message)


class RvizPublisher:
    """Listens to the map's changes on the mapping thread, and draws on a thread of its own."""

    def __init__(self, node: Node, live_map: LiveMap, archive: Archive, robot: Robot) -> None:
        self._robot = robot
        self._map = live_map
        self._archive = archive
        self._drawn: Answer | None = None
        self._points_by_object: dict[str, Floats] = {}

        self._answer = _Layer(node, MarkerArray, interfaces.ANSWER_MARKERS_TOPIC, self._last_answer)
        boxes = _Layer(node, MarkerArray, interfaces.MARKERS_TOPIC, self._objects)
        path = _Layer(node, MarkerArray, interfaces.CAMERA_PATH_TOPIC, self._camera_path)
        image = _Layer(node, Image, interfaces.IMAGE_TOPIC, self._latest_keyframe)
        clouds = _Layer(node, PointCloud2, interfaces.CLOUDS_TOPIC, self._clouds)
        floor = _Layer(node, OccupancyGrid, interfaces.FLOOR_MAP_TOPIC, self._floor)
        structure = _Layer(node, MarkerArray, interfaces.STRUCTURE_TOPIC, self._structure)
        self._route = _Layer(node, Path, interfaces.ROUTE_TOPIC, self._last_route)
        self._layers = [boxes, self._answer, self._route, path, image, clouds, floor, structure]
        self._layers_of_properties = [boxes, self._answer, structure]
        self._layers_of_keyframes = [path, image, floor, structure]
        self._layers_of_objects = [boxes, self._answer, image, clouds, floor, structure]

        live_map.subscribe(self._on_changes)
        self.close = Worker(node, self._refresh).stop

    def draw(self, answer: Answer | None) -> None:
        self._drawn = answer
        self._answer.is_stale = self._route.is_stale = True

    def _on_changes(self, changes: MapChanges) -> None:
        for object_id, entry in changes.objects.items():
            track = changes.tracks.get(entry.track_id) if entry and entry.track_id else None
            if track:
                self._points_by_object[object_id] = track.surface.points
            else:
                self._points_by_object.pop(object_id, None)
        for changed, layers in (
            (changes.properties, self._layers_of_properties),
            (changes.keyframes, self._layers_of_keyframes),
            (changes.objects, self._layers_of_objects),
        ):
            if changed:
                for layer in layers:
                    layer.is_stale = True

    def _refresh(self) -> None:
        time.sleep(_POLL_S)
        if self._map.snapshot.frame:
            for layer in self._layers:
                layer.refresh(self._map)

    def _objects(self, scene: Scene) -> Message:
        return marker_array(scene_markers(scene), scene.frame)

    def _last_answer(self, scene: Scene) -> Message:
        return marker_array(answer_markers(self._drawn, scene), scene.frame)

    def _last_route(self, scene: Scene) -> Message:
        answer = self._drawn
        if answer and answer.goal:
            return route_to_message(answer.route, answer.goal.pose, header(scene.frame))
        return route_to_message((), None, header(scene.frame))

    def _structure(self, scene: Scene) -> Message:
        return marker_array(structure_markers(self._archive.storeys(scene)), scene.frame)

    def _camera_path(self, scene: Scene) -> Message:
        return marker_array(path_markers(self._archive.keyframes().views.values()), scene.frame)

    def _clouds(self, scene: Scene) -> Message:
        points = self._points_by_object.copy()
        surfaces = {
            item.object_id: points[item.object_id]
            for item in scene.confirmed_objects
            if item.object_id in points
        }
        return map_messages.clouds_to_message(surfaces, scene.frame)

    def _floor(self, scene: Scene) -> Message | None:
        if scene.floor_z_m is None:
            return None
        floor = self._archive.floor_map(scene, scene.floors_m.index(scene.floor_z_m))
        return map_messages.floor_to_message(floor, self._robot.height_m, scene.frame)

    def _latest_keyframe(self, scene: Scene) -> Message | None:
        keyframes = self._archive.keyframes()
        latest_id = keyframes.latest_id
        if not latest_id:
            return None
        marks = [
            (clue.bbox, item.object_id if item.confirmed else f"{item.class_name}?")
            for item in scene.objects
            if item.confirmed or item.label_agreement >= MIN_DOUBTFUL_PROBABILITY
            for clue in item.visual_clues
            if clue.view == view_name(latest_id)
        ]
        color = annotated_keyframe(keyframes, latest_id, marks)
        return map_messages.image_to_message(color, scene.frame, keyframes.view(latest_id).stamp_ns)
