"""Detection with a model that knows a fixed list of labels, such as DETR, RT-DETR or D-FINE."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import boxes_in_pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.models.label_mapping import map_labels
from s_agent_ros.perception.models.pretrained import autocast, choose_device, inference, loading
from s_agent_ros.perception.models.timm_resnet import options_without_timm
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_LABELS_QUOTED = 5


class ClosedSetDetector:
    """Detects with any model that transformers loads for object detection.

    These models differ in how they size and normalise an image, so each uses its own processor.
    """

    def __init__(self, name: str, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        self._config = config
        self._device = choose_device(config.device)
        with loading(name):
            model, report = transformers.AutoModelForObjectDetection.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, **options_without_timm(name)
            )
            # transformers would leave these random, and the model would find nothing.
            if report["missing_keys"]:
                raise ValueError(f"it lacks weights, such as {min(report['missing_keys'])}.")
            self._model = model.to(self._device).eval()
            self._processor = transformers.AutoImageProcessor.from_pretrained(name)
        self.use_vocabulary(vocabulary)
        if not any(self._mapping.label_ids[name] for name in vocabulary.things):
            labels = ", ".join(list(model.config.id2label.values())[:_LABELS_QUOTED])
            raise ModelError(
                f"The vocabulary has none of the labels of '{name}', such as {labels}. Add those "
                "that you want to detection.extra_things."
            )

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._mapping = map_labels(self._model.config.id2label, vocabulary)

    @inference()
    def detect(self, images: Sequence[Pixels]) -> list[DetectorOutput]:
        """Detect in a batch of images, which must all have the same size."""
        label_ids, searched_labels = self._mapping
        inputs = self._processor(
            images=list(images), input_data_format="channels_last", return_tensors="pt"
        )
        with autocast(self._device, self._config):
            output = self._model(pixel_values=inputs["pixel_values"].to(self._device))

        # A model that was trained with a softmax has one more column, for 'no object'.
        logits = output.logits.float().cpu()
        has_no_object = logits.shape[-1] > self._model.config.num_labels
        by_label = (logits.softmax(-1) if has_no_object else logits.sigmoid()).numpy()
        by_class = [by_label[..., ids].max(axis=-1, initial=0) for ids in label_ids.values()]

        # Boxes are shares of the model's input, which includes any padding.
        size_px = images[0].shape[1::-1]
        input_px = np.array(size_px, float)
        if "pixel_mask" in inputs:
            is_image = inputs["pixel_mask"][0].numpy()
            input_px /= is_image[0].mean(), is_image[:, 0].mean()
        boxes = boxes_in_pixels(output.pred_boxes.float().cpu().numpy(), input_px, size_px)
        return [
            DetectorOutput(image_boxes, scores, list(label_ids), searched_labels=searched_labels)
            for image_boxes, scores in zip(boxes, np.stack(by_class, axis=-1), strict=True)
        ]
