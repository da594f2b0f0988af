"""A second opinion on labels, from SigLIP."""

from collections.abc import Sequence

import torch
import transformers

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.observation import LabelScores, top_scores
from s_agent_ros.perception.pretrained import Pretrained, Prompts
from s_agent_ros.perception.vocabulary import Vocabulary

_LABELS_KEPT = 10


class SiglipClassifier:
    """Scores each label on its own, so that a thing outside the vocabulary scores low on all."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        self._siglip = Pretrained(
            config.classifier, transformers.AutoModel, ["siglip"], config.device
        )
        self._prompts = Prompts(vocabulary.phrases())
        with torch.inference_mode():
            input_ids = self._siglip.tokens(self._prompts.texts).input_ids
            texts = self._siglip.model.get_text_features(input_ids=input_ids).pooler_output
            self._texts = torch.nn.functional.normalize(texts, dim=-1)

    @torch.inference_mode()
    def __call__(self, crops: Sequence[Pixels]) -> list[LabelScores]:
        model = self._siglip.model
        side_px = model.config.vision_config.image_size
        pixel_values = self._siglip.pixel_values(crops, side_px, side_px)
        images = model.get_image_features(pixel_values=pixel_values).pooler_output
        similarity = torch.nn.functional.normalize(images, dim=-1) @ self._texts.T
        logits = similarity * model.logit_scale.exp() + model.logit_bias
        scores = self._prompts.by_label(logits.sigmoid()).cpu().numpy()
        return [top_scores(row, self._prompts.labels, _LABELS_KEPT) for row in scores]
