"""/diagnostics, and the same news in the log."""

import socket
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from s_agent_ros.doctor.finding import Finding
from s_agent_ros.nodes.interfaces import DIAGNOSTICS_TOPIC
from s_agent_ros.nodes.messages.geometry_messages import header
from s_agent_ros.nodes.running import every
from s_agent_ros.sensors.drops import DropCounts

_PERIOD_S = 1.0
_LOG_AFTER_S, _REPEAT_LOG_AFTER_S = 3.0, 30.0
_RECENT_S = 10.0
_LEVELS = {
    "ok": DiagnosticStatus.OK,
    "warning": DiagnosticStatus.WARN,
    "error": DiagnosticStatus.ERROR,
}


class Report(NamedTuple):
    name: str
    findings: list[Finding]
    values: Mapping[str, object]


class Diagnostics:
    def __init__(self, node: Node, reports: Callable[[], Iterable[Report]]) -> None:
        self._node = node
        self._reports = reports
        self._next_log_s: dict[tuple[str, str], float] = {}
        self._publisher = node.create_publisher(DiagnosticArray, DIAGNOSTICS_TOPIC, 10)
        every(node, _PERIOD_S, self._publish)

    def _publish(self) -> None:
        reports = list(self._reports())
        now = header("", self._node.get_clock().now().nanoseconds)
        self._publisher.publish(DiagnosticArray(header=now, status=[*map(self._status, reports)]))
        self._log({(it.check, it.level): it for report in reports for it in report.findings})

    def _status(self, report: Report) -> DiagnosticStatus:
        faults = [it for it in report.findings if it.level != "ok"]
        values = [*report.values.items(), *((it.check, it) for it in report.findings)]
        return DiagnosticStatus(
            level=max((_LEVELS[it.level] for it in faults), default=DiagnosticStatus.OK),
            name=f"{self._node.get_fully_qualified_name().lstrip('/')}: {report.name}",
            message=" ".join(map(str, faults)) or "OK",
            hardware_id=socket.gethostname(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values],
        )

    def _log(self, findings: dict[tuple[str, str], Finding]) -> None:
        """Only what lasts, since every start-up has a moment without TF or images."""
        now_s = time.monotonic()
        self._next_log_s = {
            key: self._next_log_s.get(key, now_s + _LOG_AFTER_S)
            for key, finding in findings.items()
            if finding.level != "ok"
        }
        for key, due_s in self._next_log_s.items():
            if due_s <= now_s:
                self._next_log_s[key] = now_s + _REPEAT_LOG_AFTER_S
                self._node.get_logger().warning(str(findings[key]))


class DropReport:
    """The totals by reason, and a warning for each reason that has been recent."""

    def __init__(self, drops: DropCounts, what: str) -> None:
        self._drops = drops
        self._what = what
        self._counts: Counter[str] = Counter()
        self._latest_s: dict[str, float] = {}

    def __call__(self, name: str, findings: list[Finding], values: Mapping[str, object]) -> Report:
        counts, now_s = self._drops.snapshot(), time.monotonic()
        self._latest_s |= dict.fromkeys(counts - self._counts, now_s)
        self._counts = counts
        recent = [
            Finding(reason, "warning", f"Dropped {counts[reason]} {self._what} in all: {reason}.")
            for reason, at_s in self._latest_s.items()
            if now_s - at_s < _RECENT_S
        ]
        totals = {f"dropped: {reason}": count for reason, count in counts.items()}
        return Report(name, [*findings, *recent], {**values, "dropped": counts.total(), **totals})
