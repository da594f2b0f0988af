"""Services whose work is too slow for the executor's thread."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from s_agent_ros.sensors.frame import Message


def serve_on(
    threads: Executor, node: Node, service: Any, name: str, fill: Callable[[Message, Message], None]
) -> None:
    """`fill` takes the request and the response. It must put any fault into the response."""

    async def on_request(request: Message, response: Message) -> Message:
        done = Future(executor=node.executor)

        def wake_executor(_: object) -> None:
            done.set_result(None)
            node.executor.wake()

        threads.submit(fill, request, response).add_done_callback(wake_executor)
        await done
        return response

    # In the default group, a waiting request would hold up every other callback.
    node.create_service(service, name, on_request, callback_group=ReentrantCallbackGroup())
