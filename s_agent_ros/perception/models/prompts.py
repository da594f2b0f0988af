"""The vocabulary as a model reads it."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import constants

Encode = Callable[[Sequence[str]], torch.Tensor]
Phrases = Mapping[str, Sequence[str]]
"""By label."""


class Prompts:
    """The encoded phrases that a model is asked for."""

    def __init__(self, phrases: Phrases, encode: Encode, earlier: "Prompts | None" = None) -> None:
        """Only what `earlier` lacks is encoded."""
        self.phrases = phrases
        self.labels = list(phrases)
        self.texts: list[str] = [caption(phrase) for group in phrases.values() for phrase in group]
        known = dict(zip(earlier.texts, earlier.encoded, strict=True)) if earlier else {}
        if new := [text for text in self.texts if text not in known]:
            known.update(zip(new, encode(new), strict=True))
        self.encoded: torch.Tensor = torch.stack([known[text] for text in self.texts])


def by_label(phrase_scores: torch.Tensor, phrases: Phrases) -> torch.Tensor:
    """Each label scores as its best phrase does."""
    owners = [number for number, group in enumerate(phrases.values()) for _ in group]
    index = torch.tensor(owners, device=phrase_scores.device).expand_as(phrase_scores)
    scores = phrase_scores.new_zeros(*phrase_scores.shape[:-1], len(phrases))
    return scores.scatter_reduce_(-1, index, phrase_scores, "amax")


def kept_on_disk(encode: Encode, weights: torch.Tensor) -> Encode:
    """A vocabulary takes a CPU up to half a minute, too long for a question.

    Some `weights` tell the models apart, since a name or a folder may come to hold another.
    """

    def encode_once(texts: Sequence[str]) -> torch.Tensor:
        key = hashlib.sha256(weights.detach().cpu().numpy().tobytes() + repr(list(texts)).encode())
        path = Path(constants.HF_ASSETS_CACHE) / "s_agent_ros" / f"{key.hexdigest()}.npy"
        with suppress(OSError, ValueError, EOFError):
            return torch.from_numpy(np.load(path)).to(weights.device)
        encoded = encode(texts)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, encoded.cpu().numpy())
        return encoded

    return encode_once


def caption(phrase: str) -> str:
    return f"a photo of {'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"
