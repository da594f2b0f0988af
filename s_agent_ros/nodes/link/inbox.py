"""The agent node's end of the perception nodes' outboxes."""

from collections.abc import Callable
from functools import partial

from rclpy.node import Node

from s_agent_ros.errors import InputError
from s_agent_ros.msg import Observation, Receipt, Revision
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.live_map import LiveMap
from s_agent_ros.nodes.messages.observation_messages import (
    observation_from_message,
    revision_from_message,
)
from s_agent_ros.sensors.drops import DropCounts
from s_agent_ros.sensors.frame import Message

_SENDERS_REMEMBERED = 100
_QUEUE_DEPTH = 50


class Inbox:
    def __init__(self, node: Node, live_map: LiveMap) -> None:
        self.drops = DropCounts()
        self._context = node.context
        self._map = live_map
        self._latest: dict[int, tuple[int, list[Message]]] = {}
        """By sender, its latest sequence number, and the receipt once there is one."""
        self._receipts = node.create_publisher(Receipt, interfaces.RECEIPTS_TOPIC, 100)
        for message_class, topic, use in (
            (Observation, interfaces.OBSERVATIONS_TOPIC, self._observe),
            (Revision, interfaces.REVISIONS_TOPIC, self._revise),
        ):
            node.create_subscription(message_class, topic, partial(self._take, use), _QUEUE_DEPTH)

    def _observe(self, message: Message) -> None:
        self._map.observe(observation_from_message(message))

    def _revise(self, message: Message) -> None:
        self._map.revise(revision_from_message(message))

    def _take(self, use: Callable[[Message], None], message: Message) -> None:
        delivery = message.delivery
        sequence, receipts = self._latest.get(delivery.instance, (0, []))
        # It is sent again until its receipt arrives. A sender that wants none leaves the number 0.
        if sequence and delivery.sequence == sequence:
            for receipt in receipts:
                self._receipts.publish(receipt)
            return
        receipts = []
        if not self._map.enqueue(partial(self._deal_with, use, message, receipts)):
            self.drops.add("mapping is behind", not delivery.sequence)
            return
        self._latest.pop(delivery.instance, None)
        self._latest[delivery.instance] = delivery.sequence, receipts
        if len(self._latest) > _SENDERS_REMEMBERED:
            del self._latest[next(iter(self._latest))]

    def _deal_with(
        self, use: Callable[[Message], None], message: Message, receipts: list[Message]
    ) -> None:
        receipt = Receipt(delivery=message.delivery)
        try:
            use(message)
        except Exception as error:
            receipt.refusal = str(error) if isinstance(error, InputError) else repr(error)
            self.drops.add(receipt.refusal)
            raise
        finally:
            receipts.append(receipt)
            if self._context.ok():
                self._receipts.publish(receipt)
