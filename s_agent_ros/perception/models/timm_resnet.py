"""Loading a DETR checkpoint that asks for timm's ResNet into transformers' own ResNet.

The two networks are the same, and timm would bring torchvision with it.
"""

from typing import Any

import transformers

_BLOCKS_PER_STAGE = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


def options_without_timm(name: str) -> dict[str, Any]:
    """Return the arguments with which `from_pretrained` needs no timm for this model, if any."""
    config = transformers.AutoConfig.from_pretrained(name)
    backbone = getattr(config, "backbone_config", None)
    if backbone is None or backbone.model_type != "timm_backbone":
        return {}
    # transformers' ResNet has no dilated last stage.
    if backbone.backbone not in _BLOCKS_PER_STAGE or getattr(config, "dilation", False):
        return {}
    config.backbone_config = transformers.ResNetConfig(
        depths=_BLOCKS_PER_STAGE[backbone.backbone], out_indices=list(backbone.out_indices)
    )
    return {"config": config, "key_mapping": _weight_renamings()}


def _weight_renamings() -> dict[str, str]:
    """Return patterns for timm's names of the weights, each with transformers' name."""
    renamings = {
        r"\.model\.conv1\.": ".model.embedder.embedder.convolution.",
        r"\.model\.bn1\.": ".model.embedder.embedder.normalization.",
    }
    parts = {"downsample.0": "shortcut.convolution", "downsample.1": "shortcut.normalization"}
    for index in range(3):
        parts[f"conv{index + 1}"] = f"layer.{index}.convolution"
        parts[f"bn{index + 1}"] = f"layer.{index}.normalization"
    for stage in range(4):
        for timm_part, part in parts.items():
            pattern = rf"\.layer{stage + 1}\.(\d+)\.{timm_part}\."
            renamings[pattern] = rf".encoder.stages.{stage}.layers.\1.{part}."
    return renamings
