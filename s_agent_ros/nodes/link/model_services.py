"""A perception node's models as services for the agent node."""

import threading

from rclpy.node import Node

from s_agent_ros.errors import InputError
from s_agent_ros.nodes.interfaces import CLASSIFY_SERVICE, EMBED_SERVICE
from s_agent_ros.nodes.messages.observation_messages import scores_to_message
from s_agent_ros.nodes.serving.request_pool import RequestPool
from s_agent_ros.perception.models.loading import Models
from s_agent_ros.sensors.codecs.images import decode_color
from s_agent_ros.sensors.frame import Message
from s_agent_ros.srv import Classify, Embed

_MAX_CROPS, _MAX_PHRASES, _MAX_PHRASE_CHARACTERS = 16, 64, 200


class ModelServices:
    def __init__(self, node: Node, models: Models, turn: threading.Lock) -> None:
        self._models = models
        self._turn = turn
        pool = RequestPool(node, thread_count=1)
        pool.serve(Classify, f"~/{CLASSIFY_SERVICE}", self._classify, _report)
        pool.serve(Embed, f"~/{EMBED_SERVICE}", self._embed, _report)
        self.close = pool.close

    def _classify(self, request: Message, response: Message) -> None:
        _check_phrases(request.phrases)
        if not 0 < len(request.crops) <= _MAX_CROPS:
            raise InputError(f"A request takes 1 to {_MAX_CROPS} crops.")
        crops = [decode_color(crop) for crop in request.crops]
        with self._turn:
            opinions = self._models.classifier(crops, request.phrases)
        response.opinions = [scores_to_message(opinion) for opinion in opinions]

    def _embed(self, request: Message, response: Message) -> None:
        _check_phrases([request.phrase])
        with self._turn:
            embedding = self._models.encoder(request.phrase)
        response.model, response.vector = embedding.model, embedding.vector.tolist()


def _check_phrases(phrases: list[str]) -> None:
    if len(phrases) > _MAX_PHRASES or not all(
        0 < len(it) <= _MAX_PHRASE_CHARACTERS for it in phrases
    ):
        raise InputError(
            f"A request takes up to {_MAX_PHRASES} phrases of 1 to {_MAX_PHRASE_CHARACTERS} "
            "characters."
        )


def _report(response: Message, fault: InputError) -> None:
    response.error = str(fault)
