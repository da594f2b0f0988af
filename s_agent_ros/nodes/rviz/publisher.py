"""Everything that RViz shows, drawn on a thread of its own and only while someone looks."""

import time
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from visualization_msgs.msg import MarkerArray

from s_agent_ros.memory.scene.snapshot import Scene, view_name
from s_agent_ros.memory.search.archive import Archive
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.live_map import LiveMap
from s_agent_ros.nodes.rviz import map_messages
from s_agent_ros.nodes.rviz.answer_markers import AnswerDrawing, answer_markers
from s_agent_ros.nodes.rviz.markers import marker_array, path_markers, scene_markers
from s_agent_ros.nodes.worker import Worker
from s_agent_ros.sensors.frame import Message
from s_agent_ros.views.keyframe import annotated_keyframe

_POLL_S = 0.1
_REST_PER_WORK = 20
"""A layer waits this many times as long as it took, to leave the CPU to the rest."""


class _Layer:
    def __init__(
        self, node: Node, message_class: Any, topic: str, build: Callable[[Scene], Message | None]
    ) -> None:
        self.is_stale = True
        self._publisher = node.create_publisher(message_class, topic, interfaces.LATCHED)
        self._build = build
        self._message: Message | None = None
        self._viewer_count = 0
        self._next_build_s = 0.0

    def refresh(self, scene: Scene) -> None:
        viewer_count = self._publisher.get_subscription_count()
        # A display that was added by hand does not ask for latched messages.
        is_wanted, self._viewer_count = viewer_count > self._viewer_count, viewer_count
        if viewer_count and self.is_stale and (is_wanted or time.monotonic() > self._next_build_s):
            self.is_stale, is_wanted, started_s = False, True, time.thread_time()
            self._message = self._build(scene)
            self._next_build_s = time.monotonic() + _REST_PER_WORK * (
                time.thread_time() - started_s
            )
        if is_wanted and self._message:
            self._publisher.publish(self._message)


class RvizPublisher:
    def __init__(self, node: Node, live_map: LiveMap, archive: Archive) -> None:
        self._map = live_map
        self._archive = archive
        self._drawing = self._drawn = AnswerDrawing()
        self._scene: Scene | None = None
        self._answer = _Layer(node, MarkerArray, interfaces.ANSWER_MARKERS_TOPIC, self._last_answer)
        self._layers = [
            _Layer(node, MarkerArray, interfaces.MARKERS_TOPIC, self._objects),
            self._answer,
            _Layer(node, MarkerArray, interfaces.CAMERA_PATH_TOPIC, self._camera_path),
            _Layer(node, Image, interfaces.IMAGE_TOPIC, self._latest_keyframe),
            _Layer(node, PointCloud2, interfaces.CLOUDS_TOPIC, self._clouds),
            _Layer(node, OccupancyGrid, interfaces.FLOOR_MAP_TOPIC, self._floor),
        ]
        self.close = Worker(node, self._refresh).stop

    def draw(self, drawing: AnswerDrawing) -> None:
        self._drawing = drawing

    def _refresh(self) -> None:
        time.sleep(_POLL_S)
        if self._drawing is not self._drawn:
            self._drawn, self._answer.is_stale = self._drawing, True
        scene = self._map.snapshot
        for layer in self._layers:
            layer.is_stale |= scene is not self._scene
        self._scene = scene
        for layer in self._layers if scene.frame else ():
            layer.refresh(scene)

    def _objects(self, scene: Scene) -> Message:
        return marker_array(scene_markers(scene), scene.frame)

    def _last_answer(self, scene: Scene) -> Message:
        return marker_array(answer_markers(self._drawn, scene), scene.frame)

    def _camera_path(self, scene: Scene) -> Message:
        return marker_array(path_markers(self._archive.keyframes().views.values()), scene.frame)

    def _clouds(self, scene: Scene) -> Message:
        surfaces = self._archive.surfaces({item.object_id for item in scene.confirmed_objects})
        return map_messages.clouds_to_message(surfaces, scene.frame)

    def _floor(self, scene: Scene) -> Message | None:
        if scene.floor_z_m is None:
            return None
        boxes = [item.box for item in scene.confirmed_objects]
        floor = self._archive.floor_map(scene.floor_z_m).with_boxes(boxes)
        return map_messages.floor_to_message(floor, scene.frame)

    def _latest_keyframe(self, scene: Scene) -> Message | None:
        keyframes = self._archive.keyframes()
        if not (latest_id := keyframes.latest_id):
            return None
        marks = [
            (clue.bbox, item.object_id if item.confirmed else f"{item.class_name}?")
            for item in scene.objects
            for clue in item.visual_clues
            if clue.view == view_name(latest_id)
        ]
        color = annotated_keyframe(keyframes, latest_id, marks)
        return map_messages.image_to_message(color, scene.frame, keyframes.view(latest_id).stamp_ns)
