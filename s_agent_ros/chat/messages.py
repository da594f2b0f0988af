"""What a chat model is sent, and how it is called."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from s_agent_ros.geometry.arrays import Pixels


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    text: str
    images: tuple[Pixels, ...] = ()


Chat = Callable[[Sequence[Message], dict[str, Any], float], str]
"""Takes the messages, the JSON schema of the reply and a timeout in seconds. Raises ModelError."""
