"""Keeping slow work off the executor's thread."""

import threading
from collections.abc import Callable

from rclpy.node import Node

from s_agent_ros.nodes.running import log_error

_RETRY_AFTER_S = 0.1


class Worker:
    """Calls `step` repeatedly on a thread of its own. It logs any exception and carries on."""

    def __init__(self, node: Node, step: Callable[[], None]) -> None:
        self._node = node
        self._step = step
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Stop the thread, and wait for its current step to finish."""
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._step()
            except Exception as error:
                log_error(self._node, error)
                self._stopping.wait(_RETRY_AFTER_S)
