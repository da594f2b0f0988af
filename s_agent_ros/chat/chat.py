"""Reaching the configured model."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

from s_agent_ros.chat.messages import Chat, Message


def connect(model: str, endpoint: str, api_key_variable: str, device: str) -> Chat:
    """Both backends take seconds to import, so that waits for the first call."""
    starting = threading.Lock()

    @cache
    def backend() -> Chat:
        if endpoint:
            from s_agent_ros.chat.endpoint import EndpointChat

            return EndpointChat(model, endpoint, api_key_variable)
        from s_agent_ros.chat.local import LocalChat

        return LocalChat(model, device)

    def chat(messages: Sequence[Message], schema: dict[str, Any], timeout_s: float) -> str:
        with starting:
            started = backend()
        return started(messages, schema, timeout_s)

    return chat
