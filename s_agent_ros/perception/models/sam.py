"""Segmentation with SAM 2.1, which needs a GPU to keep up with a camera."""

from collections.abc import Sequence

import torch
import transformers
from torch.nn import functional

from s_agent_ros.geometry.arrays import Mask, Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.models.pretrained import Pretrained, inference


class SamSegmenter:
    """A Segmenter that prompts SAM with each box."""

    def __init__(self, config: ModelsConfig) -> None:
        types = ["sam2", "sam2_video"]
        self._sam = Pretrained(config.segmenter, transformers.Sam2Model, types, config)
        self._sam.compile_if_enabled(self._sam.model.vision_encoder)

    @inference()
    def __call__(self, color: Pixels, bboxes: Sequence[Bbox], shape: tuple[int, ...]) -> Mask:
        """Return a mask of `shape` for each box."""
        sam, (height, width, _) = self._sam, color.shape
        side_px = sam.model.config.prompt_encoder_config.image_size
        boxes = torch.tensor(bboxes) * side_px / torch.tensor([width, height] * 2)
        pixel_values = sam.pixel_values([color], side_px, side_px)
        with sam.autocast():
            output = sam.model(
                pixel_values, input_boxes=boxes[None].to(sam.device), multimask_output=False
            )
        logits = functional.interpolate(output.pred_masks[0].float(), shape, mode="bilinear")
        return (logits[:, 0] > 0).cpu().numpy()
