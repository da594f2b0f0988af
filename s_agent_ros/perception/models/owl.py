"""Open-vocabulary detection with OWL-ViT or OWLv2."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch.nn import functional

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import boxes_in_pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.candidates import Candidates
from s_agent_ros.perception.detection.features import BoxFeatures, Embedding
from s_agent_ros.perception.models.pretrained import Pretrained, inference, left_on_gpu
from s_agent_ros.perception.models.prompts import Prompts, by_label, caption, kept_on_disk
from s_agent_ros.vocabulary.vocabulary import Vocabulary

OWL_TYPES = ("owlvit", "owlv2")

_MAX_BOXES = 576
"""OWLv2 has 3,600, whose features would take 2 MB of the map a keyframe."""


def patch_grid(vision_config: Any, image: Pixels) -> tuple[int, int]:
    """The rows and columns of the model's square that an image of this shape fills."""
    side, (height, width, _) = vision_config.image_size // vision_config.patch_size, image.shape
    rows, columns = (max(1, round(side * px / max(height, width))) for px in (height, width))
    return rows, columns


class OwlDetector:
    """Encodes the vocabulary once, so that a frame costs one pass of the image tower."""

    def __init__(self, name: str, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        self._owl = Pretrained(
            name, transformers.AutoModelForZeroShotObjectDetection, OWL_TYPES, config
        )
        self._towers = getattr(self._owl.model, self._owl.model.config.model_type)
        self._owl.tune(self._towers.vision_model.encoder)
        encode_once = kept_on_disk(self._encode, self._towers.text_projection.weight)
        self._prompts = Prompts(vocabulary.phrases(), encode_once)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._prompts = Prompts(vocabulary.phrases(), self._encode, self._prompts)

    def embed(self, phrase: str) -> Embedding:
        return Embedding(self._owl.name, self._encode([caption(phrase)])[0].cpu().numpy())

    @inference()
    def detect(self, images: Sequence[Pixels]) -> list[Candidates]:
        """The images are all of one size."""
        model, prompts, (height, width, _) = self._owl.model, self._prompts, images[0].shape
        vision = model.config.vision_config
        side = vision.image_size // vision.patch_size
        rows, columns = patch_grid(vision, images[0])
        # The model was trained on images padded to a square. Leaving out the padding's patches
        # saves a third of the work, and gives tighter boxes than interpolating positions does.
        patches = torch.arange(side * side, device=self._owl.device).view(side, side)
        patches = patches[:rows, :columns].flatten()
        size_px = columns * vision.patch_size, rows * vision.patch_size
        features = self._features(self._owl.pixel_values(images, *size_px), patches)
        patches = patches.expand(len(images), -1)
        if hasattr(model, "objectness_head") and rows * columns > _MAX_BOXES:
            likeliest = model.objectness_head(features).topk(_MAX_BOXES, dim=1).indices
            features, patches = (
                features.take_along_dim(likeliest, 1),
                patches.gather(1, likeliest[..., 0]),
            )

        weights, biases = self._word_scorers(features)
        scores = by_label((weights @ prompts.encoded.T + biases).sigmoid(), prompts.phrases)
        in_square = (model.box_head(features) + model.box_bias[patches]).sigmoid().cpu().numpy()
        square_px = width * side / columns, height * side / rows
        boxes = boxes_in_pixels(in_square, square_px, (width, height))
        scorers = zip(boxes, weights.cpu().numpy(), biases[..., 0].cpu().numpy(), strict=True)
        kept = [BoxFeatures.of(self._owl.name, *of_image) for of_image in scorers]
        return [
            Candidates(it.boxes, left_on_gpu(its_scores), prompts.labels, it)
            for it, its_scores in zip(kept, scores, strict=True)
        ]

    @inference()
    def _encode(self, texts: Sequence[str]) -> torch.Tensor:
        encoded = self._towers.get_text_features(**self._owl.tokens(texts))
        return functional.normalize(encoded.pooler_output, dim=-1)

    def _word_scorers(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The model's class head, as weights and a bias for each box."""
        head = self._owl.model.class_head
        scales = functional.elu(head.logit_scale(features)) + 1
        weights = functional.normalize(head.dense0(features), dim=-1) * scales
        return weights, head.logit_shift(features) * scales

    def _features(self, pixel_values: torch.Tensor, patches: torch.Tensor) -> torch.Tensor:
        """What the model's `image_embedder` computes, for only these patches of its square."""
        tower = self._towers.vision_model
        positions = tower.embeddings.position_embedding.weight
        summary = (tower.embeddings.class_embedding + positions[0]).expand(len(pixel_values), 1, -1)
        with self._owl.precision():
            embedded = tower.embeddings.patch_embedding(pixel_values).flatten(2).transpose(1, 2)
            tokens = torch.cat([summary, embedded + positions[1 + patches]], dim=1)
            tokens = tower.encoder(inputs_embeds=tower.pre_layernorm(tokens))[0]
        tokens = tower.post_layernorm(tokens.float())
        return self._owl.model.layer_norm(tokens[:, 1:] * tokens[:, :1])
