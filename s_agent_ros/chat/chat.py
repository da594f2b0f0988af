"""Reaching the configured model."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

from s_agent_ros.chat.messages import Chat, Message

_POLL_S = 0.1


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


def cancellable(chat: Chat, cancelled: threading.Event) -> Chat:
    """It raises TimeoutError once `cancelled` is set, and leaves the reply to come to nobody."""

    def call(messages: Sequence[Message], schema: dict[str, Any], timeout_s: float) -> str:
        reply: Future[str] = Future()

        def ask() -> None:
            try:
                reply.set_result(chat(messages, schema, timeout_s))
            except BaseException as error:
                reply.set_exception(error)

        # A pool's threads would hold up the end of the process.
        threading.Thread(target=ask, daemon=True).start()
        while not wait([reply], _POLL_S).done:
            if cancelled.is_set():
                raise TimeoutError
        return reply.result()

    return call
