"""Subscriptions that hear a topic however its publishers offer it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from s_agent_ros.sensors.frame import Message

_NAMED = {"reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}


class MatchedSubscription:
    """Best effort loses most large images, but reliable hears no best-effort publisher."""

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
        self._named = _NAMED.get(reliability)
        self._subscription: Any = None
        self.refresh()

    @property
    def offers(self) -> list[Any]:
        """Each publisher's QoS."""
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        return [publisher.qos_profile for publisher in publishers]

    @property
    def is_reliable(self) -> bool:
        return self._subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE

    @property
    def has_best_effort_publisher(self) -> bool:
        return any(it.reliability == ReliabilityPolicy.BEST_EFFORT for it in self.offers)

    def refresh(self) -> None:
        """A driver may come back with other settings."""
        offered = _NAMED["best_effort" if self.has_best_effort_publisher else "reliable"]
        reliability = self._named or offered
        if self._subscription is None or self._subscription.qos_profile.reliability != reliability:
            self.close()
            qos = QoSProfile(depth=self._depth, reliability=reliability)
            self._subscription = self._create(qos)

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
