"""The models of a perception node, called as if they were local."""

import threading
import time
from collections.abc import Sequence

import numpy as np
from rclpy.client import Client
from rclpy.node import Node

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.nodes.interfaces import CLASSIFY_SERVICE, EMBED_SERVICE
from s_agent_ros.nodes.observation_messages import crop_to_message, scores_from_message
from s_agent_ros.perception.features import Embedding
from s_agent_ros.perception.observation import LabelScores
from s_agent_ros.sensors.frame import Message
from s_agent_ros.srv import Classify, Embed

_TIMEOUT_S = 30.0
_POLL_S = 0.2


class RemoteVision:
    """A call blocks until the executor delivers the reply, so make it from another thread."""

    def __init__(self, node: Node) -> None:
        self._context = node.context
        self._classify = node.create_client(Classify, CLASSIFY_SERVICE)
        self._embed = node.create_client(Embed, EMBED_SERVICE)

    @property
    def is_available(self) -> bool:
        return self._context.ok() and self._classify.service_is_ready()

    def classifier(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        request = Classify.Request(crops=list(map(crop_to_message, crops)), phrases=list(phrases))
        return list(map(scores_from_message, self._call(self._classify, request).opinions))

    def encoder(self, phrase: str) -> Embedding:
        response = self._call(self._embed, Embed.Request(phrase=phrase))
        return Embedding(response.model, np.array(response.vector))

    def _call(self, client: Client, request: Message) -> Message:
        if not self.is_available:
            raise ModelError("No perception node is running.")
        replied = threading.Event()
        future = client.call_async(request)
        future.add_done_callback(lambda _: replied.set())
        deadline_s = time.monotonic() + _TIMEOUT_S
        while not replied.wait(_POLL_S):
            if time.monotonic() > deadline_s or not self.is_available:
                client.remove_pending_request(future)
                raise ModelError("The perception node did not answer.")
        response = future.result()
        if response.error:
            raise ModelError(f"The perception node failed: {response.error}")
        return response
