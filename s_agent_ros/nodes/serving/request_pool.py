"""Requests whose work is too slow for the executor's thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from s_agent_ros.errors import InputError
from s_agent_ros.limits import MAX_WAITING_REQUESTS
from s_agent_ros.nodes.interfaces import SERVICE_QOS
from s_agent_ros.nodes.running import log_fault
from s_agent_ros.sensors.frame import Message


class BusyError(InputError):
    def __init__(self) -> None:
        super().__init__(
            f"{MAX_WAITING_REQUESTS} requests are waiting already, which is the limit."
        )


class RequestPool:
    def __init__(self, node: Node, thread_count: int) -> None:
        self.pending_count = self.refused_count = self.failed_count = 0
        # In the default group, a waiting request would hold up every other callback.
        self.group = ReentrantCallbackGroup()
        self._node = node
        self._threads = ThreadPoolExecutor(thread_count)

    def serve(
        self,
        service: Any,
        name: str,
        fill: Callable[[Message, Message], None],
        on_fault: Callable[[Message, InputError], None],
    ) -> None:
        """`fill` takes the request and the response. The client gets a reply whatever happens."""

        async def on_request(request: Message, response: Message) -> Message:
            if fault := await self.run(partial(fill, request, response)):
                on_fault(response, fault)
            return response

        self._node.create_service(
            service, name, on_request, qos_profile=SERVICE_QOS, callback_group=self.group
        )

    async def run(self, work: Callable[[], None]) -> InputError | None:
        """Why it was refused or failed, if it was."""
        if self.pending_count >= MAX_WAITING_REQUESTS:
            self.refused_count += 1
            return BusyError()
        done = Future(executor=self._node.executor)

        def wake_executor(_: object) -> None:
            if self._node.context.ok():
                done.set_result(None)
                self._node.executor.wake()

        self.pending_count += 1
        job = self._threads.submit(work)
        job.add_done_callback(wake_executor)
        await done
        self.pending_count -= 1
        error = job.exception()
        if error is None or isinstance(error, InputError):
            return error
        self.failed_count += 1
        log_fault(self._node, error)
        return InputError(f"The node failed: {error!r}. Its log has the rest.")

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
