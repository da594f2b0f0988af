"""Starting, spinning and stopping a node."""

import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from s_agent_ros.errors import EXIT_BAD_INPUT, InputError
from s_agent_ros.support.text import printable

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SIGNAL_CHECK_S = 0.2
_PAUSE_AFTER_ERROR_S = 0.005
_REPEAT_LOG_AFTER_S = 10.0


def run_node(create: Callable[[], Any]) -> None:
    run_nodes(lambda: [create()])


def run_nodes(create: Callable[[], Iterable[Any]]) -> None:
    """Spin until Ctrl-C or SIGTERM, then `close` the nodes.

    One thread is enough, since callbacks only queue work, and rclpy's multi-threaded executor is
    known to starve other threads.
    """
    nodes: list[Any] = []
    is_stopping = False

    def stop() -> None:
        nonlocal is_stopping
        is_stopping = True
        # Start-up is interrupted at once. A running node finishes its current callback.
        if not nodes:
            raise KeyboardInterrupt

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        on_first_stop_signal(stop)
        executor = SingleThreadedExecutor()
        for node in create():
            nodes.append(node)
            executor.add_node(node)
        while not is_stopping:
            spin_safely(executor, nodes[0], _SIGNAL_CHECK_S)
    except KeyboardInterrupt:
        pass
    except InputError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    finally:
        # ROS shuts down first, so that workers stop waiting for replies that cannot arrive.
        rclpy.try_shutdown()
        for node in nodes:
            node.close()


def on_first_stop_signal(stop: Callable[[], None]) -> None:
    """Call `stop` on the first SIGINT or SIGTERM, and ignore later signals.

    `ros2 launch` repeats the terminal's Ctrl-C. The repeat would interrupt the clean-up, or kill a
    process that Python is already shutting down.
    """

    def handle(*_: object) -> None:
        for stop_signal in _STOP_SIGNALS:
            signal.signal(stop_signal, signal.SIG_IGN)
        stop()

    for stop_signal in _STOP_SIGNALS:
        signal.signal(stop_signal, handle)


def spin_safely(executor: SingleThreadedExecutor, node: Node, timeout_s: float) -> None:
    """Run one callback, and log any exception instead of raising it."""
    try:
        executor.spin_once(timeout_sec=timeout_s)
    except Exception as error:
        log_error(node, error)
        # An error in the executor itself would repeat at once, and take a whole core.
        time.sleep(_PAUSE_AFTER_ERROR_S)


def create_steady_timer(node: Node, period_s: float, callback: Callable[[], None]) -> None:
    """Use the steady clock, since under use_sim_time the node's clock stops without /clock."""
    node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def log_error(node: Node, error: BaseException) -> None:
    """Log an InputError's message, or any other error's traceback, at a limited rate."""
    if node.context.ok():
        is_expected = isinstance(error, InputError)
        cause = str(error) if is_expected else "".join(traceback.format_exception(error))
        node.get_logger().error(printable(cause), throttle_duration_sec=_REPEAT_LOG_AFTER_S)
