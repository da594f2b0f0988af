"""Open-vocabulary detection with OWL-ViT."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch.nn import functional

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection import Candidates
from s_agent_ros.perception.features import BoxFeatures, Embedding
from s_agent_ros.perception.pretrained import Pretrained, Prompts, caption
from s_agent_ros.perception.vocabulary import Vocabulary


class OwlDetector:
    """Encodes the vocabulary once, so that a frame costs one pass of the image tower."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        auto_class = transformers.AutoModelForZeroShotObjectDetection
        self._owl = Pretrained(config.detector, auto_class, ["owlvit"], config.device)
        self._prompts = Prompts(vocabulary.phrases(), self._encode)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._prompts = Prompts(vocabulary.phrases(), self._encode, self._prompts)

    def embed(self, phrase: str) -> Embedding:
        return Embedding(self._owl.name, self._encode([caption(phrase)])[0].cpu().numpy())

    @torch.inference_mode()
    def __call__(self, color: Pixels) -> Candidates:
        model, (height, width, _) = self._owl.model, color.shape
        vision = model.config.vision_config
        side = vision.image_size // vision.patch_size
        rows, columns = (max(1, round(side * px / max(height, width))) for px in (height, width))
        # The model was trained on images padded to a square. Leaving out the padding's patches
        # saves a third of the work, and gives tighter boxes than interpolating positions does.
        patches = torch.arange(side * side, device=self._owl.device).view(side, side)
        patches = patches[:rows, :columns].flatten()
        size_px = columns * vision.patch_size, rows * vision.patch_size
        features = self._features(self._owl.pixel_values([color], *size_px), patches)

        weights, biases = self._word_scorers(features[0])
        scores = (weights @ self._prompts.encoded.T + biases[:, None]).sigmoid()
        in_square = (model.box_head(features)[0] + model.box_bias[patches]).sigmoid()
        centers, sizes = in_square.cpu().numpy().reshape(-1, 2, 2).swapaxes(0, 1)
        square_px = np.tile([width * side / columns, height * side / rows], 2)
        boxes = np.hstack([centers - sizes / 2, centers + sizes / 2]) * square_px
        boxes = np.clip(boxes, 0, [width, height, width, height])
        return Candidates(
            boxes,
            self._prompts.by_label(scores).cpu().numpy(),
            self._prompts.labels,
            BoxFeatures.of(self._owl.name, boxes, weights.cpu().numpy(), biases.cpu().numpy()),
        )

    @torch.inference_mode()
    def _encode(self, texts: Sequence[str]) -> torch.Tensor:
        encoded = self._owl.model.owlvit.get_text_features(**self._owl.tokens(texts))
        return functional.normalize(encoded.pooler_output, dim=-1)

    def _word_scorers(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The model's class head, as weights and a bias for each box."""
        head = self._owl.model.class_head
        scales = functional.elu(head.logit_scale(features)) + 1
        weights = functional.normalize(head.dense0(features), dim=-1) * scales
        return weights, (head.logit_shift(features) * scales)[:, 0]

    def _features(self, pixel_values: torch.Tensor, patches: torch.Tensor) -> torch.Tensor:
        """What the model's `image_embedder` computes, for only these patches of its square."""
        tower = self._owl.model.owlvit.vision_model
        positions = tower.embeddings.position_embedding.weight
        summary = (tower.embeddings.class_embedding + positions[0]).view(1, 1, -1)
        embedded = tower.embeddings.patch_embedding(pixel_values).flatten(2).transpose(1, 2)
        tokens = torch.cat([summary, embedded + positions[1 + patches]], dim=1)
        tokens = tower.post_layernorm(tower.encoder(inputs_embeds=tower.pre_layernorm(tokens))[0])
        return self._owl.model.layer_norm(tokens[:, 1:] * tokens[:, :1])
