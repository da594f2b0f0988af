"""What the vision models share: loading, the device and image preparation."""

import logging
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import Pixels

_MAX_CAUSE_CHARACTERS = 300


def choose_device(name: str) -> torch.device:
    has_cuda = torch.cuda.is_available()
    if name == "auto":
        return torch.device("cuda" if has_cuda else "cpu")
    if name.startswith("cuda") and not has_cuda:
        raise ModelError(f"models.device is '{name}', but torch finds no CUDA device.")
    return torch.device(name)


@contextmanager
def loading(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    # The hub, the file formats and the device each fail with errors of their own.
    except Exception as error:
        cause = textwrap.shorten(str(error), _MAX_CAUSE_CHARACTERS) or type(error).__name__
        raise ModelError(f"Cannot load the model '{name}': {cause}") from error


class Pretrained:
    """A transformers model of an expected type, with its tokenizer and image statistics."""

    def __init__(self, name: str, auto_class: Any, types: Sequence[str], device: str) -> None:
        self.name = name
        self.device = choose_device(device)
        with loading(name):
            model_type = transformers.AutoConfig.from_pretrained(name).model_type
            if model_type not in types:
                raise ValueError(f"its type is {model_type}, not {' or '.join(types)}.")
            self.model = auto_class.from_pretrained(name).to(self.device).eval()
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            statistics, _ = transformers.ImageProcessingMixin.get_image_processor_dict(name)
            self._mean = torch.tensor(statistics["image_mean"], device=self.device)
            self._std = torch.tensor(statistics["image_std"], device=self.device)

    def pixel_values(self, images: Sequence[Pixels], width: int, height: int) -> torch.Tensor:
        size, bicubic = (width, height), Image.Resampling.BICUBIC
        resized = np.array([Image.fromarray(image).resize(size, bicubic) for image in images])
        pixels = torch.from_numpy(resized).to(self.device) / 255
        return ((pixels - self._mean) / self._std).permute(0, 3, 1, 2)

    def tokens(self, texts: Sequence[str]) -> Any:
        length = self.model.config.text_config.max_position_embeddings
        return self.tokenizer(
            list(texts),
            padding="max_length",
            max_length=length,
            truncation=True,
            return_tensors="pt",
        ).to(self.device)


class Prompts:
    """The encoded phrases that a model is asked for, and the way back from phrases to labels."""

    def __init__(
        self,
        phrases: Mapping[str, Sequence[str]],
        encode: Callable[[Sequence[str]], torch.Tensor],
        earlier: "Prompts | None" = None,
    ) -> None:
        """Only what `earlier` lacks is encoded."""
        self.labels = list(phrases)
        self.texts: list[str] = [caption(phrase) for group in phrases.values() for phrase in group]
        self._group_sizes = [len(group) for group in phrases.values()]
        known = dict(zip(earlier.texts, earlier.encoded, strict=True)) if earlier else {}
        if new := [text for text in self.texts if text not in known]:
            known.update(zip(new, encode(new), strict=True))
        self.encoded: torch.Tensor = torch.stack([known[text] for text in self.texts])

    def by_label(self, phrase_scores: torch.Tensor) -> torch.Tensor:
        """Each label scores as its best phrase does."""
        groups = torch.split(phrase_scores, self._group_sizes, dim=-1)
        return torch.stack([group.amax(dim=-1) for group in groups], dim=-1)


def caption(phrase: str) -> str:
    return f"a photo of {'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"
