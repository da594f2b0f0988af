"""Open-vocabulary detection with Grounding DINO."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
import transformers

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import boxes_in_pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.candidates import Candidates
from s_agent_ros.perception.models.owl import OwlDetector
from s_agent_ros.perception.models.pretrained import Pretrained, inference, left_on_gpu
from s_agent_ros.vocabulary.vocabulary import Vocabulary

DINO_TYPE = "grounding-dino"

_SHORT_SIDE_PX, _MAX_LONG_SIDE_PX = 800, 1333
_BOXES_A_PASS = 150


class _Text(NamedTuple):
    """As much of the vocabulary as the model reads at once."""

    tokens: Any
    shares: torch.Tensor
    """Tokens x phrases: what averages each phrase's tokens."""
    label_numbers: torch.Tensor


class DinoDetector:
    """Its image features depend on the text. So a long vocabulary takes several passes, and an OWL
    model runs beside it for the features that later words are looked for in."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        auto_class = transformers.AutoModelForZeroShotObjectDetection
        self._dino = Pretrained(config.detector, auto_class, [DINO_TYPE], config)
        self._owl = OwlDetector(config.word_finder, config, vocabulary)
        self.embed = self._owl.embed
        self.use_vocabulary(vocabulary)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        groups = vocabulary.phrases()
        phrases = [(it, number) for number, group in enumerate(groups.values()) for it in group]
        self._prompts = list(groups), list(self._texts(phrases))

    @inference()
    def detect(self, images: Sequence[Pixels]) -> list[Candidates]:
        """The images are all of one size."""
        (labels, texts), size_px = self._prompts, images[0].shape[1::-1]
        scale = min(_SHORT_SIDE_PX / min(size_px), _MAX_LONG_SIDE_PX / max(size_px))
        pixel_values = self._dino.pixel_values(images, *(round(scale * px) for px in size_px))
        passes = [self._pass(pixel_values, text, len(labels)) for text in texts]
        shares, scores = (torch.cat(parts, dim=1) for parts in zip(*passes, strict=True))
        boxes = boxes_in_pixels(shares.cpu().numpy(), size_px, size_px)
        return [
            replace(owl, boxes=its_boxes, scores=left_on_gpu(its_scores), labels=labels)
            for owl, its_boxes, its_scores in zip(
                self._owl.detect(images), boxes, scores, strict=True
            )
        ]

    def _pass(
        self, pixel_values: torch.Tensor, text: _Text, label_count: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        tokens = {name: it.expand(len(pixel_values), -1) for name, it in text.tokens.items()}
        with self._dino.precision():
            output = self._dino.model(pixel_values=pixel_values, **tokens)
        by_phrase = output.logits[..., : len(text.shares)].float().sigmoid() @ text.shares
        scores = by_phrase.new_zeros(*by_phrase.shape[:2], label_count)
        scores.scatter_reduce_(-1, text.label_numbers.expand_as(by_phrase), by_phrase, "amax")
        best = scores.amax(-1, keepdim=True).topk(min(_BOXES_A_PASS, scores.shape[1]), 1).indices
        return output.pred_boxes.float().take_along_dim(best, 1), scores.take_along_dim(best, 1)

    def _texts(self, phrases: list[tuple[str, int]]) -> Iterator[_Text]:
        tokenizer, device = self._dino.tokenizer, self._dino.device
        lengths = torch.tensor([len(tokenizer.tokenize(phrase)) for phrase, _ in phrases])
        while phrases:
            # A full stop follows each phrase, and a special token stands at either end.
            stops = (lengths + 1).cumsum(0)
            count = max(1, int((stops + 2 <= self._dino.model.config.max_text_len).sum()))
            words, numbers = zip(*phrases[:count], strict=True)
            tokens = tokenizer(" . ".join(words) + " .", return_tensors="pt").to(device)
            places = torch.arange(tokens.input_ids.shape[1])[:, None]
            is_own = (places >= (stops - lengths)[:count]) & (places < stops[:count])
            shares = (is_own / lengths[:count]).to(device)
            yield _Text(tokens, shares, torch.tensor(numbers, device=device))
            phrases, lengths = phrases[count:], lengths[count:]
