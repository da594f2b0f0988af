"""The messages that a chat model is sent, and the signature of a call to the model."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from s_agent_ros.geometry.arrays import Pixels


class Message(NamedTuple):
    """One message of a chat, with any images that go with it."""

    role: Literal["system", "user", "assistant"]
    text: str
    images: tuple[Pixels, ...] = ()


Chat = Callable[[Sequence[Message], dict[str, Any], float], str]
"""A function that returns a model's reply, or raises ModelError.

It takes the messages, the JSON schema of the reply and a timeout in seconds.
"""
