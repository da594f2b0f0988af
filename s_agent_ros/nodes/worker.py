"""Keeping slow work off the executor's thread."""

import threading
import traceback
from collections.abc import Callable

from rclpy.node import Node

from s_agent_ros.errors import InputError

_RETRY_AFTER_S = 0.1
_REPEAT_LOG_AFTER_S = 10.0


class Worker:
    """Calls `step` again and again on a thread of its own. A fault in one call is only logged."""

    def __init__(self, node: Node, step: Callable[[], None]) -> None:
        self._node = node
        self._step = step
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Returns once the current step is done."""
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._step()
            except Exception as error:
                if self._node.context.ok():
                    cause = str(error) if isinstance(error, InputError) else traceback.format_exc()
                    self._node.get_logger().error(cause, throttle_duration_sec=_REPEAT_LOG_AFTER_S)
                self._stopping.wait(_RETRY_AFTER_S)
