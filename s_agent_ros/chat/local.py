"""A transformers model that runs in this process."""

import threading
from collections.abc import Sequence
from typing import Any

import llguidance
import llguidance.hf
import llguidance.numpy
import torch
import transformers
from PIL import Image

from s_agent_ros.chat.decoding import MAX_REPLY_TOKENS, ConstrainedReply, Decoder
from s_agent_ros.chat.messages import Message
from s_agent_ros.errors import ModelError
from s_agent_ros.perception.models.pretrained import choose_device, loading

_MAX_IMAGE_SIDE_PX = 768


class LocalChat:
    """A chat that decodes one reply at a time, and constrains each reply to its schema."""

    def __init__(self, name: str, device: str) -> None:
        self._device = choose_device(device)
        self._model_lock = threading.Lock()
        with loading(name):
            self._processor = transformers.AutoProcessor.from_pretrained(name)
            # Most CPUs only emulate half precision.
            dtype = "auto" if self._device.type == "cuda" else torch.float32
            model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=dtype)
            self._decoder = Decoder(model.to(self._device).eval())
            self._dtype = model.dtype
            token_count = model.get_output_embeddings().weight.shape[0]
            self._tokenizer = llguidance.hf.from_tokenizer(self._processor.tokenizer, token_count)
        # Tiling a picture would cost a small model seventeen passes of its image tower.
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False

    def __call__(
        self, messages: Sequence[Message], schema: dict[str, Any], timeout_s: float
    ) -> str:
        reply = ConstrainedReply(self._tokenizer, schema)
        with self._model_lock:
            inputs = self._processor.apply_chat_template(
                [_template_message(message) for message in messages],
                add_generation_prompt=True,
                enable_thinking=False,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
            )
            try:
                self._decoder.run(inputs.to(self._device, self._dtype), reply, timeout_s)
            except torch.OutOfMemoryError as error:
                raise ModelError(
                    "The GPU is out of memory. Choose a smaller planner.model."
                ) from error
        if not reply.is_done:
            raise ModelError(
                f"The model's reply took over {timeout_s:.0f} s or {MAX_REPLY_TOKENS} tokens."
            )
        return self._tokenizer.decode_str(reply.tokens)


def _template_message(message: Message) -> dict[str, Any]:
    images = [Image.fromarray(pixels) for pixels in message.images]
    for image in images:
        image.thumbnail((_MAX_IMAGE_SIDE_PX, _MAX_IMAGE_SIDE_PX))
    # A name in the map must not pass for one of the template's own tags, such as <image>.
    text = message.text.replace("<", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}")
    content = [
        *({"type": "image", "image": image} for image in images),
        {"type": "text", "text": text},
    ]
    return {"role": message.role, "content": content}
