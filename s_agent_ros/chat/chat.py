"""The connection to the configured model, and the cancellation of a call to it."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

from s_agent_ros.chat.messages import Chat, Message

_CANCEL_POLL_S = 0.1


def connect(model: str, endpoint: str, api_key_variable: str, device: str) -> Chat:
    """Return a chat that creates its client on the first call, as the imports take seconds."""
    creation_lock = threading.Lock()

    @cache
    def get_client() -> Chat:
        if endpoint:
            from s_agent_ros.chat.endpoint import EndpointChat

            return EndpointChat(model, endpoint, api_key_variable)
        from s_agent_ros.chat.local import LocalChat

        return LocalChat(model, device)

    def chat(messages: Sequence[Message], schema: dict[str, Any], timeout_s: float) -> str:
        with creation_lock:
            client = get_client()
        return client(messages, schema, timeout_s)

    return chat


def cancellable(chat: Chat, cancelled: threading.Event) -> Chat:
    """Wrap a chat so that it raises TimeoutError once `cancelled` is set, and drops the reply."""

    def call(messages: Sequence[Message], schema: dict[str, Any], timeout_s: float) -> str:
        reply: Future[str] = Future()

        def ask() -> None:
            try:
                reply.set_result(chat(messages, schema, timeout_s))
            except BaseException as error:
                reply.set_exception(error)

        # Unlike the threads of a pool, a daemon thread does not delay the exit of the process.
        threading.Thread(target=ask, daemon=True).start()
        while not wait([reply], _CANCEL_POLL_S).done:
            if cancelled.is_set():
                raise TimeoutError
        return reply.result()

    return call
