"""A second opinion on labels, from SigLIP."""

from collections.abc import Sequence
from functools import lru_cache

import torch
import transformers
from torch.nn import functional

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.models.pretrained import Pretrained, inference
from s_agent_ros.perception.models.prompts import Prompts, by_label, caption, kept_on_disk
from s_agent_ros.perception.observation import LabelScores, top_scores
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_LABELS_KEPT = 10
_PHRASES_CACHED = 500


class SiglipClassifier:
    """Scores each label on its own, so that a thing outside the vocabulary scores low on all."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        self._siglip = Pretrained(config.classifier, transformers.AutoModel, ["siglip"], config)
        self._siglip.tune(self._siglip.model.vision_model.encoder)
        encode_once = kept_on_disk(self._encode, self._siglip.model.text_model.head.weight)
        self._prompts = Prompts(vocabulary.phrases(), encode_once)
        self._phrase = lru_cache(_PHRASES_CACHED)(lambda phrase: self._encode([caption(phrase)]))

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._prompts = Prompts(vocabulary.phrases(), self._encode, self._prompts)

    @inference()
    def __call__(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        model, prompts = self._siglip.model, self._prompts
        labels = prompts.labels
        side_px = model.config.vision_config.image_size
        pixel_values = self._siglip.pixel_values(crops, side_px, side_px)
        with self._siglip.precision():
            images = model.get_image_features(pixel_values=pixel_values).pooler_output.float()
        new = [phrase for phrase in phrases if phrase not in labels]
        texts = torch.cat([prompts.encoded, *map(self._phrase, new)])
        similarity = functional.normalize(images, dim=-1) @ texts.T
        scores = (similarity * model.logit_scale.exp() + model.logit_bias).sigmoid().cpu()
        of_vocabulary, of_new = scores.split([len(prompts.encoded), len(new)], dim=-1)
        opinions = []
        for row, new_row in zip(by_label(of_vocabulary, prompts.phrases), of_new, strict=True):
            every = dict(zip([*labels, *new], [*row.tolist(), *new_row.tolist()], strict=True))
            asked = {phrase: every[phrase] for phrase in phrases}
            opinions.append(top_scores(row.numpy(), labels, _LABELS_KEPT) | asked)
        return opinions

    @inference()
    def _encode(self, texts: Sequence[str]) -> torch.Tensor:
        input_ids = self._siglip.tokens(texts).input_ids
        encoded = self._siglip.model.get_text_features(input_ids=input_ids)
        return functional.normalize(encoded.pooler_output, dim=-1)
