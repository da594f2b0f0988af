"""What a perception node has for the agent node, kept until that has mapped it."""

import secrets
import threading
import time
from collections import deque

from rclpy.node import Node

from s_agent_ros.doctor.finding import Finding
from s_agent_ros.msg import Delivery, Observation, Receipt, Revision
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.diagnostics import DropReport, Report
from s_agent_ros.nodes.running import every
from s_agent_ros.sensors.drops import DropCounts
from s_agent_ros.sensors.frame import Message

MAX_WAITING = 60
OVERFLOW = "the agent node was out of reach or behind for too long"

_RESEND_AFTER_S, _CHECK_PERIOD_S = 5.0, 0.25
_OUT_OF_REACH_AFTER_S = 10.0
_HISTORY_DEPTH = 4


class Outbox:
    """One message is under way at a time, so they are mapped in order and never flood the agent.

    DDS's own reliability ends when it takes the other side for dead, or that restarts.
    """

    def __init__(self, node: Node) -> None:
        self.instance = secrets.randbits(63)
        self._node_name = node.get_fully_qualified_name()
        self._lock = threading.Lock()
        self._waiting: deque[Message] = deque()
        self._current: Message | None = None
        self._sequence = self._delivered_count = 0
        self._current_since_s = self._next_send_s = self._longest_wait_s = 0.0
        self._drops = DropCounts()
        self._drop_report = DropReport(self._drops, "observations")
        self._publishers = {
            Observation: node.create_publisher(
                Observation, interfaces.OBSERVATIONS_TOPIC, _HISTORY_DEPTH
            ),
            Revision: node.create_publisher(Revision, interfaces.REVISIONS_TOPIC, _HISTORY_DEPTH),
        }
        node.create_subscription(Receipt, interfaces.RECEIPTS_TOPIC, self._on_receipt, 100)
        every(node, _CHECK_PERIOD_S, self._send)

    @property
    def waiting_count(self) -> int:
        return len(self._waiting) + (self._current is not None)

    def add(self, message: Message) -> None:
        """From any thread. When full, it gives up the oldest observation."""
        with self._lock:
            if _is_path(message):
                self._waiting = deque(it for it in self._waiting if not _is_path(it))
            self._waiting.append(message)
            if self.waiting_count > MAX_WAITING:
                kinds = [type(it) for it in self._waiting]
                del self._waiting[kinds.index(Observation) if Observation in kinds else 0]
                self._drops.add(OVERFLOW)
        self._send()

    def report(self) -> Report:
        waited_s = time.monotonic() - self._current_since_s if self._current else 0.0
        fix = "Start it, or check the network, ROS_DOMAIN_ID and the namespace."
        finding = Finding("agent", "ok", "It is in reach.")
        if waited_s > _OUT_OF_REACH_AFTER_S:
            text = f"The agent node has taken nothing for {waited_s:.0f} s."
            finding = Finding("agent", "error", text, fix)
        elif not self._publishers[Observation].get_subscription_count():
            finding = Finding("agent", "warning", "No agent node is listening.", fix)
        values = {
            "delivered": self._delivered_count,
            "waiting": self.waiting_count,
            "longest wait (s)": round(max(self._longest_wait_s, waited_s), 1),
        }
        return self._drop_report("link", [finding], values)

    def _send(self) -> None:
        with self._lock:
            now_s = time.monotonic()
            if self._current is None and self._waiting:
                self._current, self._sequence = self._waiting.popleft(), self._sequence + 1
                self._current.delivery = Delivery(
                    node=self._node_name, instance=self.instance, sequence=self._sequence
                )
                self._current_since_s = self._next_send_s = now_s
            if self._current is None:
                return
            publisher = self._publishers[type(self._current)]
            if not publisher.get_subscription_count():
                self._next_send_s = now_s
            elif now_s >= self._next_send_s:
                self._next_send_s = now_s + _RESEND_AFTER_S
                publisher.publish(self._current)

    def _on_receipt(self, receipt: Message) -> None:
        with self._lock:
            if self._current is None or receipt.delivery != self._current.delivery:
                return
            waited_s = time.monotonic() - self._current_since_s
            self._current, self._longest_wait_s = None, max(self._longest_wait_s, waited_s)
            self._delivered_count += not receipt.refusal
            if receipt.refusal:
                self._drops.add(f"the agent node refused them. {receipt.refusal}")
        self._send()


def _is_path(message: Message) -> bool:
    """A later path says all that an earlier one did."""
    return isinstance(message, Revision) and message.is_path
