"""A subscription whose reliability follows that of the topic's publishers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from s_agent_ros.sensors.frame import Message

_RELIABILITY_BY_NAME = {
    "reliable": ReliabilityPolicy.RELIABLE,
    "best_effort": ReliabilityPolicy.BEST_EFFORT,
}


class MatchedSubscription:
    """Subscribes reliably unless a publisher is best effort, or `reliability` names a policy.

    A best-effort subscription loses most large images, but a reliable one receives nothing from a
    best-effort publisher.
    """

    def __init__(
        self,
        node: Node,
        message_class: Any,
        topic: str,
        callback: Callable[[Message], None],
        depth: int,
        reliability: str = "auto",
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self._node = node
        self._create = partial(node.create_subscription, message_class, topic, callback)
        self._depth = depth
        self._fixed_reliability = _RELIABILITY_BY_NAME.get(reliability)
        self._subscription: Any = None
        self.refresh()

    @property
    def publisher_qos(self) -> list[Any]:
        """The QoS profile of each publisher."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        return [publisher.qos_profile for publisher in publishers]

    @property
    def is_reliable(self) -> bool:
        return self._subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE

    @property
    def has_best_effort_publisher(self) -> bool:
        return any(qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in self.publisher_qos)

    def refresh(self) -> None:
        """Subscribe again if the reliability must change, as it may after a driver restarts."""
        if self.has_best_effort_publisher:
            offered = ReliabilityPolicy.BEST_EFFORT
        else:
            offered = ReliabilityPolicy.RELIABLE
        reliability = self._fixed_reliability or offered
        if self._subscription is None or self._subscription.qos_profile.reliability != reliability:
            self.close()
            qos = QoSProfile(depth=self._depth, reliability=reliability)
            self._subscription = self._create(qos)

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
