"""Statistics on the arrival of one topic's messages."""

from collections import deque

import numpy as np

from s_agent_ros.sensors.frame import NS_PER_S

_MESSAGES_KEPT = 300


class TopicStats:
    """A topic's message count, its latest error, and the times of its recent messages."""

    def __init__(self) -> None:
        self.count = 0
        self.frame_id = ""
        self.error = ""
        """Why the latest message could not be used. It is empty if the message was usable."""
        self.received_ns: deque[int] = deque(maxlen=_MESSAGES_KEPT)
        self.stamps_ns: deque[int] = deque(maxlen=_MESSAGES_KEPT)

    def note(self, received_ns: int, stamp_ns: int, frame_id: str) -> None:
        self.count += 1
        self.frame_id = frame_id
        self.received_ns.append(received_ns)
        self.stamps_ns.append(stamp_ns)

    def rate_hz(self, since_ns: int = 0) -> float:
        times_ns = [time_ns for time_ns in self.received_ns if time_ns >= since_ns]
        span_ns = max(times_ns, default=0) - min(times_ns, default=0)
        return (len(times_ns) - 1) * NS_PER_S / span_ns if span_ns else 0.0

    @property
    def age_s(self) -> float:
        """The median delay between a message's stamp and its arrival."""
        return float(np.median(np.subtract(self.received_ns, self.stamps_ns))) / NS_PER_S
