"""The models of a perception node, called as if they were local."""

import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from rclpy.client import Client
from rclpy.node import Node

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.nodes.interfaces import CLASSIFY_SERVICE, EMBED_SERVICE
from s_agent_ros.nodes.link.camera_registry import CameraRegistry
from s_agent_ros.nodes.messages.observation_messages import crop_to_message, scores_from_message
from s_agent_ros.nodes.running import create_steady_timer
from s_agent_ros.perception.detection.features import Embedding
from s_agent_ros.perception.observation import LabelScores
from s_agent_ros.sensors.frame import Message
from s_agent_ros.srv import Classify, Embed

_TIMEOUT_S = 30.0
_POLL_S = 0.2
# Observations can arrive before DDS has discovered their sender's services, which takes this long.
_DISCOVERY_S = 3.0
_SERVICE_NAMES = {Classify: CLASSIFY_SERVICE, Embed: EMBED_SERVICE}


class RemoteModels:
    """A call blocks until the executor delivers the reply, so make it from another thread."""

    def __init__(self, node: Node, cameras: CameraRegistry) -> None:
        self._node = node
        self._cameras = cameras
        self._clients: dict[str, dict[Any, Client]] = {}
        """By the perception node's name, and then by the service's type."""
        self._discovery_deadline_s = 0.0
        create_steady_timer(node, _POLL_S, self._connect)

    @property
    def is_available(self) -> bool:
        return bool(self._servers())

    def classifier(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        request = Classify.Request(crops=list(map(crop_to_message, crops)), phrases=list(phrases))
        return list(map(scores_from_message, self._call(Classify, request).opinions))

    def encoder(self, phrase: str) -> Embedding:
        response = self._call(Embed, Embed.Request(phrase=phrase))
        return Embedding(response.model, np.array(response.vector))

    def _connect(self) -> None:
        for name in self._cameras.reachable_nodes():
            if name not in self._clients:
                self._discovery_deadline_s = time.monotonic() + _DISCOVERY_S
                self._clients[name] = {
                    service: self._node.create_client(service, f"{name}/{service_name}")
                    for service, service_name in _SERVICE_NAMES.items()
                }

    def _servers(self) -> list[str]:
        """Return the perception nodes whose services can be called now."""
        return [
            name
            for name in self._cameras.reachable_nodes()
            if self._node.context.ok()
            and name in self._clients
            and all(client.service_is_ready() for client in self._clients[name].values())
        ]

    def _call(self, service: Any, request: Message) -> Message:
        """Try each perception node in turn, and raise ModelError if none gives a result."""
        while not self.is_available and time.monotonic() < self._discovery_deadline_s:
            time.sleep(_POLL_S)
        error = "No perception node is in reach."
        for name in self._servers():
            response = self._response_of(name, self._clients[name][service], request)
            if response and not response.error:
                return response
            error = f"{name} failed: {response.error}" if response else f"{name} did not answer."
        raise ModelError(error)

    def _response_of(self, name: str, client: Client, request: Message) -> Message | None:
        """Return None if the node takes too long or goes out of reach."""
        replied = threading.Event()
        future = client.call_async(request)
        future.add_done_callback(lambda _: replied.set())
        deadline_s = time.monotonic() + _TIMEOUT_S
        while not replied.wait(_POLL_S):
            if time.monotonic() > deadline_s or name not in self._servers():
                client.remove_pending_request(future)
                return None
        return future.result()
