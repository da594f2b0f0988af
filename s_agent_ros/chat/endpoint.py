"""A model behind an OpenAI-compatible server."""

import base64
import os
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import openai

from s_agent_ros.chat.messages import Message
from s_agent_ros.errors import ModelError
from s_agent_ros.sensors.codecs.images import encode_jpeg

_MAX_CAUSE_CHARACTERS = 200


class EndpointChat:
    """A chat that sends each request to an OpenAI-compatible server."""

    def __init__(self, model: str, endpoint: str, api_key_variable: str) -> None:
        self._model = model
        self._key = os.environ.get(api_key_variable, "").strip()
        # With no key, the client would send OPENAI_API_KEY to whatever server is configured.
        self._client = openai.OpenAI(base_url=endpoint, api_key=self._key or "none", max_retries=0)

    def __call__(
        self, messages: Sequence[Message], schema: dict[str, Any], timeout_s: float
    ) -> str:
        response_format = {"type": "json_schema", "json_schema": {"name": "move", "schema": schema}}
        try:
            # Not every server takes every schema. The prompt describes the reply as well.
            with suppress(openai.BadRequestError, openai.UnprocessableEntityError):
                return self._complete(messages, response_format, timeout_s)
            return self._complete(messages, openai.omit, timeout_s)
        except openai.APITimeoutError as error:
            raise ModelError(f"The model did not reply within {timeout_s:.0f} s.") from error
        except openai.APIConnectionError as error:
            raise ModelError(f"The server at {self._client.base_url} cannot be reached.") from error
        except openai.APIStatusError as error:
            cause = f"{error.status_code} {error.body or ''}"
            if self._key:
                cause = cause.replace(self._key, "***")
            raise ModelError(
                f"The server refused: {textwrap.shorten(cause, _MAX_CAUSE_CHARACTERS)}"
            ) from error
        # The client does not check that a reply has the shape of a completion.
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError("The server's reply is not a chat completion.") from error

    def _complete(self, messages: Sequence[Message], response_format: Any, timeout_s: float) -> str:
        completion = self._client.chat.completions.create(
            model=self._model,
            messages=[_openai_message(message) for message in messages],
            response_format=response_format,
            timeout=timeout_s,
        )
        return completion.choices[0].message.content or ""


def _openai_message(message: Message) -> Any:
    if not message.images:
        return {"role": message.role, "content": message.text}
    urls = (
        f"data:image/jpeg;base64,{base64.b64encode(encode_jpeg(pixels)).decode()}"
        for pixels in message.images
    )
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": message.role, "content": [*images, {"type": "text", "text": message.text}]}
