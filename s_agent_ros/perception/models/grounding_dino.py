"""Open-vocabulary detection with Grounding DINO."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
import transformers

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import boxes_in_pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.models.pretrained import Pretrained, inference, numpy_if_on_cpu
from s_agent_ros.vocabulary.vocabulary import Vocabulary

DINO_TYPE = "grounding-dino"

_SHORT_SIDE_PX = 800
_MAX_LONG_SIDE_PX = 1333
_BOXES_PER_PASS = 150


class _Prompt(NamedTuple):
    """As many of the vocabulary's phrases as the model can read in one pass."""

    tokens: Any
    token_weights: torch.Tensor
    """A tokens x phrases matrix that averages the scores of each phrase's tokens."""
    label_indices: torch.Tensor
    """The label that each phrase counts toward."""


class DinoDetector:
    """Detects with Grounding DINO, whose image features depend on the text.

    A long vocabulary therefore takes several passes, and no features are left in which to
    search for a new word.
    """

    def __init__(self, name: str, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        auto_class = transformers.AutoModelForZeroShotObjectDetection
        self._dino = Pretrained(name, auto_class, [DINO_TYPE], config)
        self.use_vocabulary(vocabulary)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        groups = vocabulary.phrases()
        phrases = [
            (phrase, index) for index, group in enumerate(groups.values()) for phrase in group
        ]
        # One assignment changes both, because another thread may be detecting.
        self._labels_and_prompts = list(groups), list(self._split_into_prompts(phrases))

    @inference()
    def detect(self, images: Sequence[Pixels]) -> list[DetectorOutput]:
        """Detect in a batch of images, which must all have the same size."""
        labels, prompts = self._labels_and_prompts
        size_px = images[0].shape[1::-1]
        scale = min(_SHORT_SIDE_PX / min(size_px), _MAX_LONG_SIDE_PX / max(size_px))
        pixel_values = self._dino.pixel_values(images, *(round(scale * px) for px in size_px))
        passes = [self._run_prompt(pixel_values, prompt, len(labels)) for prompt in prompts]
        unit_boxes, scores = (torch.cat(parts, dim=1) for parts in zip(*passes, strict=True))
        boxes = boxes_in_pixels(unit_boxes.cpu().numpy(), size_px, size_px)
        return [
            DetectorOutput(image_boxes, numpy_if_on_cpu(image_scores), labels)
            for image_boxes, image_scores in zip(boxes, scores, strict=True)
        ]

    def _run_prompt(
        self, pixel_values: torch.Tensor, prompt: _Prompt, label_count: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the best boxes, as shares of the image, and their scores for every label."""
        tokens = {
            name: tensor.expand(len(pixel_values), -1) for name, tensor in prompt.tokens.items()
        }
        with self._dino.autocast():
            output = self._dino.model(pixel_values=pixel_values, **tokens)
        by_token = output.logits[..., : len(prompt.token_weights)].float().sigmoid()
        by_phrase = by_token @ prompt.token_weights
        scores = by_phrase.new_zeros(*by_phrase.shape[:2], label_count)
        scores.scatter_reduce_(-1, prompt.label_indices.expand_as(by_phrase), by_phrase, "amax")
        best = scores.amax(-1, keepdim=True).topk(min(_BOXES_PER_PASS, scores.shape[1]), 1).indices
        return output.pred_boxes.float().take_along_dim(best, 1), scores.take_along_dim(best, 1)

    def _split_into_prompts(self, phrases: list[tuple[str, int]]) -> Iterator[_Prompt]:
        """Each of `phrases` comes with the index of its label."""
        tokenizer, device = self._dino.tokenizer, self._dino.device
        lengths = torch.tensor([len(tokenizer.tokenize(phrase)) for phrase, _ in phrases])
        while phrases:
            # A full stop follows each phrase, and a special token stands at either end.
            stops = (lengths + 1).cumsum(0)
            count = max(1, int((stops + 2 <= self._dino.model.config.max_text_len).sum()))
            texts, label_indices = zip(*phrases[:count], strict=True)
            tokens = tokenizer(" . ".join(texts) + " .", return_tensors="pt").to(device)
            positions = torch.arange(tokens.input_ids.shape[1])[:, None]
            is_in_phrase = (positions >= (stops - lengths)[:count]) & (positions < stops[:count])
            token_weights = (is_in_phrase / lengths[:count]).to(device)
            yield _Prompt(tokens, token_weights, torch.tensor(label_indices, device=device))
            phrases, lengths = phrases[count:], lengths[count:]
