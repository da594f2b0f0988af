"""A second opinion on labels, from SigLIP."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
import transformers
from huggingface_hub import constants
from torch.nn import functional

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.observation import LabelScores, top_scores
from s_agent_ros.perception.pretrained import Pretrained, Prompts, caption
from s_agent_ros.perception.vocabulary import Vocabulary

_LABELS_KEPT = 10
_PHRASES_CACHED = 500


class SiglipClassifier:
    """Scores each label on its own, so that a thing outside the vocabulary scores low on all."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        self._siglip = Pretrained(
            config.classifier, transformers.AutoModel, ["siglip"], config.device
        )
        self._prompts = Prompts(vocabulary.phrases(), self._encode_once)
        self._phrase = lru_cache(_PHRASES_CACHED)(lambda phrase: self._encode([caption(phrase)]))

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._prompts = Prompts(vocabulary.phrases(), self._encode, self._prompts)

    @torch.inference_mode()
    def __call__(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        model, labels = self._siglip.model, self._prompts.labels
        side_px = model.config.vision_config.image_size
        pixel_values = self._siglip.pixel_values(crops, side_px, side_px)
        images = model.get_image_features(pixel_values=pixel_values).pooler_output
        new = [phrase for phrase in phrases if phrase not in labels]
        texts = torch.cat([self._prompts.encoded, *map(self._phrase, new)])
        similarity = functional.normalize(images, dim=-1) @ texts.T
        scores = (similarity * model.logit_scale.exp() + model.logit_bias).sigmoid().cpu()
        of_vocabulary, of_new = scores.split([len(self._prompts.encoded), len(new)], dim=-1)
        opinions = []
        for row, new_row in zip(self._prompts.by_label(of_vocabulary), of_new, strict=True):
            every = dict(zip([*labels, *new], [*row.tolist(), *new_row.tolist()], strict=True))
            asked = {phrase: every[phrase] for phrase in phrases}
            opinions.append(top_scores(row.numpy(), labels, _LABELS_KEPT) | asked)
        return opinions

    def _encode_once(self, texts: Sequence[str]) -> torch.Tensor:
        """Kept on disk: a vocabulary takes a CPU half a minute, too long for a question."""
        # The weights tell the models apart, since a name or a folder may come to hold another.
        weights = self._siglip.model.text_model.head.weight.detach().float().cpu().numpy()
        key = hashlib.sha256(weights.tobytes() + repr(list(texts)).encode()).hexdigest()
        path = Path(constants.HF_ASSETS_CACHE) / "s_agent_ros" / f"{key}.npy"
        with suppress(OSError, ValueError, EOFError):
            return torch.from_numpy(np.load(path)).to(self._siglip.device)
        encoded = self._encode(texts)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, encoded.cpu().numpy())
        return encoded

    @torch.inference_mode()
    def _encode(self, texts: Sequence[str]) -> torch.Tensor:
        input_ids = self._siglip.tokens(texts).input_ids
        encoded = self._siglip.model.get_text_features(input_ids=input_ids)
        return functional.normalize(encoded.pooler_output, dim=-1)
