"""A monocular depth model from transformers."""

from typing import Any

import torch
import transformers
from torch.nn import functional

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.depth.estimation import DepthModel
from s_agent_ros.perception.models.pretrained import Pretrained, inference

# Depth Anything was trained at this size.
_SHORT_SIDE_PATCHES = 37


def load_depth_model(config: ModelsConfig) -> DepthModel:
    types = ["depth_anything"]
    model = Pretrained(config.depth, transformers.AutoModelForDepthEstimation, types, config)
    settings: Any = model.model.config
    is_metric = settings.depth_estimation_type == "metric"

    @inference()
    def inverse_depth(color: Pixels) -> Floats:
        size = color.shape[:2]
        height, width = (
            settings.patch_size * round(_SHORT_SIDE_PATCHES * side / min(size)) for side in size
        )
        with model.autocast():
            output = model.model(model.pixel_values([color], width, height)).predicted_depth
        values = functional.interpolate(output[None].float(), size, mode="nearest-exact")[0, 0]
        if is_metric:
            values = torch.where(values > 0, 1 / values, torch.nan)
        return values.cpu().numpy()

    return DepthModel(inverse_depth, is_metric)
