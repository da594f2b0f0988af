"""Starting and stopping a node."""

import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor

from s_agent_ros.errors import EXIT_BAD_INPUT, InputError


def run_node(create: Callable[[], Any]) -> None:
    """Spin until Ctrl-C or SIGTERM, then `close` the node.

    One thread is enough, since callbacks only queue work, and rclpy's multi-threaded executor is
    known to starve other threads.
    """
    rclpy.init()
    node = None
    try:
        node = create()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        executor.spin()
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
    except Exception:
        # A signal that lands inside an rclpy call makes that call fail.
        if rclpy.ok():
            raise
    finally:
        if node:
            node.close()
        rclpy.try_shutdown()
