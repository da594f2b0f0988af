"""Finding a live camera's topics and subscribing to them."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from s_agent_ros.doctor.finding import Finding
from s_agent_ros.errors import InputError
from s_agent_ros.nodes.camera.subscriptions import MatchedSubscription
from s_agent_ros.nodes.interfaces import STATIC_TF_QOS, TF_QOS
from s_agent_ros.nodes.running import every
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
_ARRIVING_SHARE = 0.6


class CameraInput:
    def __init__(self, node: Node, config: InputConfig, deliver: Callable[[Capture], None]) -> None:
        self.config = _with_full_names(config, node)
        self.stream = CameraStream(self.config)
        self._node = node
        self._deliver = deliver
        self._candidate: CameraTopics | None = None
        self._absence = Finding("topics", "warning", "Still looking for the camera's topics.")
        self._last_capture_s = time.monotonic()
        # The second subscription to /tf_static is for a bag player that has lost its latching.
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
        every(node, _DISCOVERY_PERIOD_S, self._discover)

    @property
    def is_silent(self) -> bool:
        return time.monotonic() - self._last_capture_s > _SILENT_AFTER_S

    def take_revisions(self) -> list[Revision]:
        return self.stream.assembler.odometry_log.take_revisions(camera_is_silent=self.is_silent)

    def findings(self) -> list[Finding]:
        """On what only a live camera has."""
        return list(self._qos_findings()) if self.stream.topics else [self._absence]

    def _receive(self, role: Role, message: Message) -> None:
        self.stream.receive(role, message, time.time_ns())
        for capture in self.stream.assembler.take():
            self._last_capture_s = time.monotonic()
            self._deliver(capture)

    def _discover(self) -> None:
        # The graph also lists the types that subscribers take a topic for, rightly or not.
        types = {
            topic: publisher.topic_type
            for topic, kinds in self._node.get_topic_names_and_types()
            if not MESSAGE_CLASSES.keys().isdisjoint(kinds)
            for publisher in self._node.get_publishers_info_by_topic(topic)
        }
        for subscription in self._subscriptions.values():
            subscription.refresh()
        # SLAM may start long after the camera.
        with suppress(InputError):
            if "path" not in self._subscriptions and (
                topic := topics.find_path_topic(types, self.config)
            ):
                self._subscribe("path", topic, types, "auto")
                self._node.get_logger().info(f"Following SLAM's corrections on {topic}.")
        try:
            choice = self._choose(types)
        except NoCameraError as error:
            self._absence = Finding("topics", "error", error.cause, error.fix)
            return
        # A driver announces its topics one by one, and the first that fits may not be the best.
        is_steady, self._candidate = choice == self._candidate, choice
        if is_steady and choice != self.stream.topics:
            self._read(choice, types)

    def _choose(self, types: dict[str, str]) -> CameraTopics:
        """A camera that is being read is kept, even if another comes or it goes for a while."""
        config, namespace = self.config, self._node.get_namespace()
        if current := self.stream.topics:
            kept = {"depth_topic": current.depth} if current.depth in types else {}
            config = config.model_copy(update={"color_topic": current.color, **kept})
            if current.color not in types and not self.stream.topic_stats["color"].count:
                config = self.config
        choice = topics.find_camera_topics(types, config, namespace)
        # Depth that falls silent is a fault to report, and no reason to map without it.
        return current if current and current.depth and not choice.depth else choice

    def _read(self, choice: CameraTopics, types: dict[str, str]) -> None:
        self.stream.set_topics(choice)
        for role, topic in reversed(choice.by_role().items()):
            self._subscribe(role, topic, types, self.config.reliability)
        self._node.get_logger().info(f"Reading {', '.join(choice.by_role().values())}.")

    def _subscribe(self, role: Role, topic: str, types: dict[str, str], reliability: str) -> None:
        if former := self._subscriptions.get(role):
            if former.topic == topic:
                return
            former.close()
        message_class, receive = MESSAGE_CLASSES[types[topic]], partial(self._receive, role)
        self._subscriptions[role] = MatchedSubscription(
            self._node, message_class, topic, receive, _QUEUE_DEPTH, reliability
        )

    def _qos_findings(self) -> Iterator[Finding]:
        images: dict[Role, MatchedSubscription] = {
            role: it for role, it in self._subscriptions.items() if role in ("color", "depth")
        }
        since_ns, traffic = time.time_ns() - _RATE_WINDOW_NS, self.stream.topic_stats
        sent_hz = traffic["camera_info"].rate_hz(since_ns)
        kinds = (
            f"{it.topic} {'reliable' if it.is_reliable else 'best effort'}"
            for it in images.values()
        )
        finding = Finding("QoS", "ok", f"{', '.join(kinds)}.")
        for role, it in images.items():
            if it.is_reliable and it.has_best_effort_publisher:
                text = f"{it.topic} is best effort, and its subscription reliable."
                finding = Finding("QoS", "error", text, "Set input.reliability to auto.")
            elif (
                not it.is_reliable
                and (hz := traffic[role].rate_hz(since_ns)) < _ARRIVING_SHARE * sent_hz
            ):
                finding = Finding(
                    "QoS",
                    "warning",
                    f"{it.topic} is read best effort and arrives at {hz:.1f} Hz, where CameraInfo "
                    f"does at {sent_hz:.1f} Hz, so DDS seems to lose large messages.",
                    "Have the driver publish reliably, or name its compressed topics.",
                )
        yield finding
        offers = self._subscriptions["tf_static"].offers
        if any(it.durability == DurabilityPolicy.VOLATILE for it in offers):
            text = "A publisher of /tf_static does not latch, so what it sent earlier is lost."
            yield Finding("QoS", "warning", text, "Start it after this node, or make it latch.")


def _with_full_names(config: InputConfig, node: Node) -> InputConfig:
    """The node's namespace and remappings apply, and a remapped default names a topic too."""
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
