"""A small Python client of the agent node."""

import json
import os
import queue
import secrets
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from s_agent_ros import srv
from s_agent_ros.action import Ask as AskAction
from s_agent_ros.msg import ObjectEvent
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.running import log_fault, spin_safely
from s_agent_ros.sensors.frame import Message

_POLL_S = 0.1
_SERVICES = {
    srv.Ask: interfaces.ASK_SERVICE,
    srv.ListObjects: interfaces.LIST_SERVICE,
    srv.FindObjects: interfaces.FIND_SERVICE,
    srv.CallTool: interfaces.TOOL_SERVICE,
    srv.Approach: interfaces.APPROACH_SERVICE,
    srv.Edit: interfaces.EDIT_SERVICE,
}


class Client:
    """Each call blocks until its reply, or raises TimeoutError.

    It spins a node of its own, so it may be called from any thread or callback of yours.
    """

    def __init__(self, namespace: str = "", timeout_s: float = 60.0) -> None:
        self._timeout_s = timeout_s
        self._context = Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"s_agent_client_{os.getpid()}_{secrets.token_hex(2)}"
        node = self._node = Node(name, context=self._context, namespace=namespace)
        self._clients = {
            service: node.create_client(service, name, qos_profile=interfaces.SERVICE_QOS)
            for service, name in _SERVICES.items()
        }
        self._action = ActionClient(
            node, AskAction, interfaces.ASK_ACTION, feedback_sub_qos_profile=interfaces.EVENTS_QOS
        )
        self._listeners = ThreadPoolExecutor(max_workers=1)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def ask(
        self,
        question: str,
        *,
        conversation_id: str = "",
        observer: Message | None = None,
        on_step: Callable[[Message], None] | None = None,
    ) -> Message:
        """An Answer. With `on_step` it is asked as an action, which a timeout or Ctrl-C cancels."""
        fields = {
            "question": question,
            "conversation_id": conversation_id,
            "observer": observer or PoseStamped(),
        }
        if on_step:
            return self._ask_in_steps(AskAction.Goal(**fields), on_step)
        return self._call(srv.Ask, **fields).answer

    def objects(self, *, include_all: bool = False) -> list[Message]:
        return list(self._call(srv.ListObjects, include_all=include_all).objects.objects)

    def find(self, description: str, *, observer: Message | None = None) -> Message:
        """The response: `objects`, and in `answer` why, if there are none."""
        observer = observer or PoseStamped()
        return self._call(srv.FindObjects, description=description, observer=observer)

    def call_tool(self, name: str, *, observer: Message | None = None, **arguments: Any) -> Message:
        """An Answer."""
        observer, text = observer or PoseStamped(), json.dumps(arguments)
        return self._call(srv.CallTool, name=name, arguments_json=text, observer=observer).answer

    def approach(
        self, description: str, *, observer: Message | None = None, **lengths_m: float
    ) -> Message:
        """The response: `success`, `pose` and `message`. Takes standoff_m and robot_radius_m."""
        lengths_m = {name: float(length_m) for name, length_m in lengths_m.items()}
        observer = observer or PoseStamped()
        return self._call(srv.Approach, description=description, observer=observer, **lengths_m)

    def edit(
        self, action: str, *object_ids: str, name: str = "", corners: Sequence[float] = ()
    ) -> Message:
        """The response: `success` and `message`."""
        fields = {"object_ids": list(object_ids), "corners": list(map(float, corners))}
        return self._call(srv.Edit, action=action, name=name, **fields)

    def on_event(self, listener: Callable[[Message], None]) -> None:
        """It is given each ObjectEvent from now on, and may itself use this client."""
        self._node.create_subscription(
            ObjectEvent,
            interfaces.EVENTS_TOPIC,
            lambda event: self._listeners.submit(self._tell, listener, event),
            interfaces.EVENTS_QOS,
        )

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._listeners.shutdown(wait=False, cancel_futures=True)
        self._action.destroy()
        self._node.destroy_node()
        self._context.try_shutdown()

    def _spin(self) -> None:
        while not self._closing.is_set() and self._context.ok():
            spin_safely(self._executor, self._node, _POLL_S)

    def _tell(self, listener: Callable[[Message], None], message: Message) -> None:
        try:
            listener(message)
        except Exception as error:
            log_fault(self._node, error)

    def _call(self, service: Any, **fields: Any) -> Message:
        client = self._clients[service]
        if not client.wait_for_service(self._timeout_s):
            raise self._absence()
        reply = client.call_async(service.Request(**fields))
        try:
            return self._result(reply)
        finally:
            client.remove_pending_request(reply)

    def _ask_in_steps(self, goal: Message, on_step: Callable[[Message], None]) -> Message:
        if not self._action.wait_for_server(self._timeout_s):
            raise self._absence()
        news: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        handle = self._result(
            self._action.send_goal_async(goal, lambda it: news.put(it.feedback.step))
        )
        result = handle.get_result_async()
        result.add_done_callback(lambda _: news.put(None))
        told_count = 0
        try:
            while step := news.get(timeout=self._timeout_s):
                if step.step == told_count + 1:
                    told_count += 1
                    on_step(step)
        except BaseException as error:
            handle.cancel_goal_async()
            if isinstance(error, queue.Empty):
                raise self._silence() from None
            raise
        answer = result.result().result.answer
        # A quick result can overtake its feedback.
        for step in answer.steps[told_count:]:
            on_step(step)
        return answer

    def _result(self, future: Any) -> Message:
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        if not (future.done() or done.wait(self._timeout_s)):
            raise self._silence()
        return future.result()

    def _absence(self) -> TimeoutError:
        namespace = self._node.get_namespace()
        return TimeoutError(f"No agent node was found under {namespace} in {self._timeout_s:g} s.")

    def _silence(self) -> TimeoutError:
        return TimeoutError(f"The agent node did not reply in {self._timeout_s:g} s.")
