"""Loading the vision models."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.perception.batcher import Batcher
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection import Candidates, Detector, Segmenter
from s_agent_ros.perception.features import Embedding, Encoder
from s_agent_ros.perception.observation import Classifier, LabelScores
from s_agent_ros.perception.tensors import ToDevice
from s_agent_ros.perception.vocabulary import Vocabulary


class Models(NamedTuple):
    """Several threads may call the detector, the classifier and the segmenter at once."""

    detector: Detector
    classifier: Classifier
    encoder: Encoder
    use_vocabulary: Callable[[Vocabulary], None] = lambda vocabulary: None
    segmenter: Segmenter | None = None
    to_device: ToDevice = np.asarray
    side_by_side: Callable[[], AbstractContextManager[None]] = nullcontext
    """Within it, each call leaves cores for another."""


def load_models(config: ModelsConfig, vocabulary: Vocabulary) -> Models:
    # torch takes seconds to import, and most commands never need it.
    import torch

    from s_agent_ros.perception.grounding_dino import DINO_TYPE, DinoDetector
    from s_agent_ros.perception.owl import OWL_TYPES, OwlDetector
    from s_agent_ros.perception.pretrained import choose_device, model_type_of, on_half_the_cores
    from s_agent_ros.perception.sam import SamSegmenter
    from s_agent_ros.perception.siglip import SiglipClassifier

    device = choose_device(config.device)
    detector = (
        DinoDetector(config, vocabulary)
        if model_type_of(config.detector, [*OWL_TYPES, DINO_TYPE]) == DINO_TYPE
        else OwlDetector(config.detector, config, vocabulary)
    )
    classifier = SiglipClassifier(config, vocabulary)

    def detect_alone(color: Pixels) -> Candidates:
        return detector.detect([color])[0]

    def use_vocabulary(other: Vocabulary) -> None:
        detector.use_vocabulary(other)
        classifier.use_vocabulary(other)

    return Models(
        Batcher(detector.detect, config.batch_size) if config.batch_size > 1 else detect_alone,
        classifier,
        detector.embed,
        use_vocabulary,
        SamSegmenter(config) if config.segmenter else None,
        np.asarray if device.type == "cpu" else partial(torch.tensor, device=device),
        on_half_the_cores,
    )


class ModelsOnDemand:
    """The models as a question uses them: loaded by the first call that needs one."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        needed = config.model_copy(update={"segmenter": "", "compile": False})
        self._models = cache(lambda: load_models(needed, vocabulary))

    def encoder(self, phrase: str) -> Embedding:
        return self._models().encoder(phrase)

    def classifier(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        return self._models().classifier(crops, phrases)
