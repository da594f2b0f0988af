"""The classifier of a perception node, called as if it were local."""

import threading
import time
from collections.abc import Sequence

from rclpy.node import Node

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.nodes.interfaces import CLASSIFY_SERVICE
from s_agent_ros.nodes.observation_messages import crop_to_message, scores_from_message
from s_agent_ros.perception.observation import LabelScores
from s_agent_ros.srv import Classify

_TIMEOUT_S = 30.0
_POLL_S = 0.2


class RemoteClassifier:
    """A call blocks until the executor delivers the reply, so make it from another thread."""

    def __init__(self, node: Node) -> None:
        self._context = node.context
        self._client = node.create_client(Classify, CLASSIFY_SERVICE)

    @property
    def is_available(self) -> bool:
        return self._context.ok() and self._client.service_is_ready()

    def __call__(self, crops: Sequence[Pixels]) -> list[LabelScores]:
        request = Classify.Request(crops=[crop_to_message(crop) for crop in crops])
        replied = threading.Event()
        future = self._client.call_async(request)
        future.add_done_callback(lambda _: replied.set())
        deadline_s = time.monotonic() + _TIMEOUT_S
        while not replied.wait(_POLL_S):
            if time.monotonic() > deadline_s or not self.is_available:
                self._client.remove_pending_request(future)
                raise ModelError("The perception node did not answer a label check.")
        response = future.result()
        if response.error:
            raise ModelError(f"The perception node could not check a label: {response.error}")
        return [scores_from_message(opinion) for opinion in response.opinions]
