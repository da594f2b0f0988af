"""A thread pool for requests that are too slow for the executor's thread."""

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
from s_agent_ros.nodes.running import log_error
from s_agent_ros.sensors.frame import Message


class BusyError(InputError):
    """Too many requests are waiting already."""

    def __init__(self) -> None:
        super().__init__(
            f"{MAX_WAITING_REQUESTS} requests are waiting already, which is the limit."
        )


class RequestPool:
    """Runs requests on its own threads, while the executor goes on with other callbacks."""

    def __init__(self, node: Node, thread_count: int) -> None:
        self.pending_count = 0
        self.refused_count = 0
        self.failed_count = 0
        # In the default group, a waiting request would hold up every other callback.
        self.group = ReentrantCallbackGroup()
        self._node = node
        self._threads = ThreadPoolExecutor(thread_count)

    def serve(
        self,
        service: Any,
        name: str,
        handle: Callable[[Message, Message], None],
        on_error: Callable[[Message, InputError], None],
    ) -> None:
        """Create a service whose `handle(request, response)` fills in the response on the pool.

        If the request is refused or fails, `on_error` fills it in, so the client gets a reply.
        """

        async def on_request(request: Message, response: Message) -> Message:
            error = await self.run(partial(handle, request, response))
            if error:
                on_error(response, error)
            return response

        self._node.create_service(
            service, name, on_request, qos_profile=SERVICE_QOS, callback_group=self.group
        )

    async def run(self, work: Callable[[], None]) -> InputError | None:
        """Run `work` on the pool. Return why it was refused or failed, or None if it succeeded."""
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
        log_error(self._node, error)
        return InputError(f"The node failed: {error!r}. Its log has the rest.")

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
