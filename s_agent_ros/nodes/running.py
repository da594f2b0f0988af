"""Starting and stopping a node."""

import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from s_agent_ros.errors import EXIT_BAD_INPUT, InputError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SIGNAL_CHECK_S = 0.2


def run_node(create: Callable[[], Any]) -> None:
    """Spin until Ctrl-C or SIGTERM, then `close` the node.

    One thread is enough, since callbacks only queue work, and rclpy's multi-threaded executor is
    known to starve other threads.
    """
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = None
    try:
        for stop_signal in _STOP_SIGNALS:
            signal.signal(stop_signal, _interrupt_once)
        node = create()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while True:
            executor.spin_once(timeout_sec=_SIGNAL_CHECK_S)
    except KeyboardInterrupt:
        pass
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    finally:
        # First, so that a worker stops waiting for replies that nothing will deliver.
        rclpy.try_shutdown()
        if node:
            node.close()


def _interrupt_once(*_: object) -> None:
    """`ros2 launch` repeats the terminal's Ctrl-C, which must not break off the saving."""
    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, lambda *_: None)
    raise KeyboardInterrupt
