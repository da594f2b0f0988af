"""Finding a live camera's topics and subscribing to them."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from s_agent_ros.errors import InputError
from s_agent_ros.nodes.interfaces import STATIC_TF_QOS, TF_QOS
from s_agent_ros.sensors import topics
from s_agent_ros.sensors.camera_stream import CameraStream
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import Capture, Message
from s_agent_ros.sensors.odometry import Revision

MESSAGE_CLASSES = {
    topics.IMAGE: Image,
    topics.COMPRESSED_IMAGE: CompressedImage,
    topics.CAMERA_INFO: CameraInfo,
    topics.PATH: Path,
    topics.TF_MESSAGE: TFMessage,
}
_DISCOVERY_PERIOD_S = 1.0
_SILENT_AFTER_S = 3.0
_QUEUE_DEPTH = 10
_REPEAT_LOG_AFTER_S = 15.0


class CameraInput:
    def __init__(self, node: Node, config: InputConfig, deliver: Callable[[Capture], None]) -> None:
        self._node = node
        self._config = config
        self._deliver = deliver
        self._stream = CameraStream(config)
        self.drops = self._stream.assembler.drops
        self._last_choice: topics.CameraTopics | None = None
        on_static_tf = partial(self._stream.on_tf, static=True)
        node.create_subscription(TFMessage, "/tf", self._handler(self._stream.on_tf), TF_QOS)
        node.create_subscription(
            TFMessage, "/tf_static", self._handler(on_static_tf), STATIC_TF_QOS
        )
        self._discovery = node.create_timer(_DISCOVERY_PERIOD_S, self._discover)
        self._path_discovery = node.create_timer(_DISCOVERY_PERIOD_S, self._discover_path)
        self._last_capture_s = time.monotonic()

    def take_revisions(self) -> list[Revision]:
        is_silent = time.monotonic() - self._last_capture_s > _SILENT_AFTER_S
        return self._stream.assembler.trail.take_revisions(camera_is_silent=is_silent)

    def _offered(self) -> dict[str, str]:
        return {
            topic: kinds[0]
            for topic, kinds in self._node.get_topic_names_and_types()
            if self._node.count_publishers(topic)
        }

    def _discover_path(self) -> None:
        """SLAM may start long after the camera."""
        types = self._offered()
        with suppress(InputError):
            if topic := topics.find_path_topic(types, self._config):
                self._path_discovery.cancel()
                self._subscribe(topic, types, self._stream.assembler.trail.on_path)
                self._node.get_logger().info(f"Following SLAM's corrections on {topic}.")

    def _discover(self) -> None:
        node, types = self._node, self._offered()
        try:
            choice = topics.find_camera_topics(types, self._config)
            if choice.camera_info is None:
                raise InputError("Found no CameraInfo topic.")
        except InputError as error:
            node.get_logger().warning(
                f"Waiting for a camera. {error}", throttle_duration_sec=_REPEAT_LOG_AFTER_S
            )
            return
        # A driver announces its topics one by one, and the first that fits may not be the best.
        if choice != self._last_choice:
            self._last_choice = choice
            return
        self._discovery.cancel()
        self._stream.is_rectified = choice.is_rectified
        self._subscribe(choice.camera_info, types, self._stream.on_camera_info)
        self._subscribe(choice.depth, types, self._stream.on_depth)
        self._subscribe(choice.color, types, self._stream.on_color)
        node.get_logger().info(f"Reading {choice.color}, {choice.depth} and {choice.camera_info}.")

    def _subscribe(
        self, topic: str, types: dict[str, str], take: Callable[[Message], None]
    ) -> None:
        # Best effort loses most large images, but reliable hears nothing from a best-effort camera.
        is_reliable = all(
            publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
            for publisher in self._node.get_publishers_info_by_topic(topic)
        )
        reliability = ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=_QUEUE_DEPTH, reliability=reliability)
        self._node.create_subscription(
            MESSAGE_CLASSES[types[topic]], topic, self._handler(take), qos
        )

    def _handler(self, take: Callable[[Message], None]) -> Callable[[Message], None]:
        def handle(message: Message) -> None:
            try:
                take(message)
            except InputError as error:
                self._node.get_logger().error(str(error), throttle_duration_sec=_REPEAT_LOG_AFTER_S)
            for capture in self._stream.assembler.take():
                self._node.get_logger().info(f"Mapping in '{capture.fixed_frame}'.", once=True)
                self._last_capture_s = time.monotonic()
                self._deliver(capture)

        return handle
