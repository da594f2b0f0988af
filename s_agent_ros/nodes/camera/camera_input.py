"""Finding a live camera's topics and subscribing to them."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from s_agent_ros.doctor.finding import Finding
from s_agent_ros.errors import InputError
from s_agent_ros.nodes.camera.subscriptions import MatchedSubscription
from s_agent_ros.nodes.interfaces import STATIC_TF_QOS, TF_QOS
from s_agent_ros.nodes.running import create_steady_timer
from s_agent_ros.sensors import topics
from s_agent_ros.sensors.camera_stream import CameraStream
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import NS_PER_S, Message
from s_agent_ros.sensors.tf.odometry import Revision
from s_agent_ros.sensors.topics import CameraTopics, NoCameraError, Role

MESSAGE_CLASSES = {
    topics.IMAGE: Image,
    topics.COMPRESSED_IMAGE: CompressedImage,
    topics.CAMERA_INFO: CameraInfo,
    topics.PATH: Path,
    topics.TF_MESSAGE: TFMessage,
}
# RTAB-Map's graph can be read only where its messages are installed.
with suppress(ImportError):
    MESSAGE_CLASSES[topics.MAP_GRAPH] = import_module("rtabmap_msgs.msg").MapGraph
_REMAPPABLE_NAMES = {
    "color_topic": "color/image",
    "depth_topic": "depth/image",
    "camera_info_topic": "color/camera_info",
    "depth_info_topic": "depth/camera_info",
    "path_topic": "slam/path",
}
_DISCOVERY_PERIOD_S = 1.0
_SILENT_AFTER_S = 3.0
_QUEUE_DEPTH = 10
_RATE_WINDOW_NS = 10 * NS_PER_S
# Images that arrive at less than this fraction of CameraInfo's rate are probably being lost.
_MIN_ARRIVING_FRACTION = 0.6


class CameraInput:
    """Discovers a camera's topics, subscribes to them, and passes each capture to `on_capture`."""

    def __init__(
        self, node: Node, config: InputConfig, on_capture: Callable[[Capture], None]
    ) -> None:
        self.config = _with_resolved_topics(config, node)
        self.stream = CameraStream(self.config)
        self._node = node
        self._on_capture = on_capture
        self._previous_choice: CameraTopics | None = None
        self._no_camera_finding = Finding(
            "topics", "warning", "Still looking for the camera's topics."
        )
        self._last_capture_s = time.monotonic()
        # /tf_static gets two subscriptions: this latched one, and a volatile one below for bag
        # players that do not latch.
        node.create_subscription(
            TFMessage, "/tf_static", partial(self._receive, "tf_static"), STATIC_TF_QOS
        )
        tf_roles: tuple[Role, ...] = ("tf", "tf_static")
        self._subscriptions = {
            role: MatchedSubscription(
                node, TFMessage, f"/{role}", partial(self._receive, role), TF_QOS.depth
            )
            for role in tf_roles
        }
        create_steady_timer(node, _DISCOVERY_PERIOD_S, self._discover)

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self._last_capture_s > _SILENT_AFTER_S

    def take_revisions(self) -> list[Revision]:
        """Return the pose revisions that are new since the last call."""
        return self.stream.assembler.odometry_log.take_revisions(camera_is_silent=self.is_silent)

    def findings(self) -> list[Finding]:
        """Return the checks that only a live camera needs: topic discovery and QoS."""
        return list(self._qos_findings()) if self.stream.topics else [self._no_camera_finding]

    def _receive(self, role: Role, message: Message) -> None:
        self.stream.receive(role, message, time.time_ns())
        for capture in self.stream.assembler.take():
            self._last_capture_s = time.monotonic()
            self._on_capture(capture)

    def _discover(self) -> None:
        # The graph also lists the types that subscribers expect, which may be wrong, so each
        # topic's type is taken from its publishers.
        types = {
            topic: publisher.topic_type
            for topic, type_names in self._node.get_topic_names_and_types()
            if not MESSAGE_CLASSES.keys().isdisjoint(type_names)
            for publisher in self._node.get_publishers_info_by_topic(topic)
        }
        for subscription in self._subscriptions.values():
            subscription.refresh()
        # SLAM may start long after the camera.
        if "path" not in self._subscriptions:
            self._discover_path(types)
        try:
            choice = self._choose_topics(types)
        except NoCameraError as error:
            self._no_camera_finding = Finding("topics", "error", error.cause, error.fix)
            return
        # A driver announces its topics one by one, and the first that fits may not be the best.
        is_steady = choice == self._previous_choice
        self._previous_choice = choice
        if is_steady and choice != self.stream.topics:
            self._subscribe_to_camera(choice, types)

    def _discover_path(self, types: dict[str, str]) -> None:
        with suppress(InputError):
            topic = topics.find_path_topic(types, self.config)
            if topic:
                self._subscribe("path", topic, types, "auto")
                self._node.get_logger().info(f"Following SLAM's corrections on {topic}.")

    def _choose_topics(self, types: dict[str, str]) -> CameraTopics:
        """Keep the current camera, even if it disappears for a while or another one appears."""
        config, current = self.config, self.stream.topics
        if current and (current.color in types or self.stream.topic_stats["color"].count):
            kept = {"color_topic": current.color}
            if current.depth and current.depth in types:
                kept["depth_topic"] = current.depth
            config = config.model_copy(update=kept)
        choice = topics.find_camera_topics(types, config, self._node.get_namespace())
        # Depth that stops is an error to report, and no reason to map without depth.
        if current and current.depth and not choice.depth:
            return current
        return choice

    def _subscribe_to_camera(self, choice: CameraTopics, types: dict[str, str]) -> None:
        self.stream.set_topics(choice)
        for role, topic in reversed(choice.by_role().items()):
            self._subscribe(role, topic, types, self.config.reliability)
        self._node.get_logger().info(f"Reading {', '.join(choice.by_role().values())}.")

    def _subscribe(self, role: Role, topic: str, types: dict[str, str], reliability: str) -> None:
        previous = self._subscriptions.get(role)
        if previous:
            if previous.topic == topic:
                return
            previous.close()
        message_class, receive = MESSAGE_CLASSES[types[topic]], partial(self._receive, role)
        self._subscriptions[role] = MatchedSubscription(
            self._node, message_class, topic, receive, _QUEUE_DEPTH, reliability
        )

    def _qos_findings(self) -> Iterator[Finding]:
        yield self._image_qos_finding()
        static_tf_qos = self._subscriptions["tf_static"].publisher_qos
        if any(qos.durability == DurabilityPolicy.VOLATILE for qos in static_tf_qos):
            text = "A publisher of /tf_static does not latch, so what it sent earlier is lost."
            yield Finding("QoS", "warning", text, "Start it after this node, or make it latch.")

    def _image_qos_finding(self) -> Finding:
        images: dict[Role, MatchedSubscription] = {
            role: subscription
            for role, subscription in self._subscriptions.items()
            if role in ("color", "depth")
        }
        since_ns, stats = time.time_ns() - _RATE_WINDOW_NS, self.stream.topic_stats
        sent_hz = stats["camera_info"].rate_hz(since_ns)
        descriptions = (
            f"{subscription.topic} {'reliable' if subscription.is_reliable else 'best effort'}"
            for subscription in images.values()
        )
        finding = Finding("QoS", "ok", f"{', '.join(descriptions)}.")
        for role, subscription in images.items():
            topic = subscription.topic
            if subscription.is_reliable:
                if subscription.has_best_effort_publisher:
                    text = f"{topic} is best effort, and its subscription reliable."
                    finding = Finding("QoS", "error", text, "Set input.reliability to auto.")
                continue
            arriving_hz = stats[role].rate_hz(since_ns)
            if arriving_hz < _MIN_ARRIVING_FRACTION * sent_hz:
                finding = Finding(
                    "QoS",
                    "warning",
                    f"{topic} is read best effort and arrives at {arriving_hz:.1f} Hz, where "
                    f"CameraInfo does at {sent_hz:.1f} Hz, so DDS seems to lose large messages.",
                    "Have the driver publish reliably, or name its compressed topics.",
                )
        return finding


def _with_resolved_topics(config: InputConfig, node: Node) -> InputConfig:
    """Apply the node's namespace and remappings to the configured topics.

    Remapping a default name, such as color/image, selects a topic just as the setting does.
    """
    names = {}
    for key, default in _REMAPPABLE_NAMES.items():
        given = getattr(config, key)
        try:
            name = node.resolve_topic_name(given or default)
        except RuntimeError as error:
            raise InputError(f"input.{key} is '{given}', which is no topic's name.") from error
        is_remapped = name != node.resolve_topic_name(given or default, only_expand=True)
        if given != topics.NONE and (given or is_remapped):
            names[key] = name
    return config.model_copy(update=names)
