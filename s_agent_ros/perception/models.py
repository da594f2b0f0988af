"""Loading the vision models."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection import Detector
from s_agent_ros.perception.features import Embedding, Encoder
from s_agent_ros.perception.observation import Classifier, LabelScores
from s_agent_ros.perception.vocabulary import Vocabulary


class Models(NamedTuple):
    detector: Detector
    classifier: Classifier
    encoder: Encoder
    use_vocabulary: Callable[[Vocabulary], None] = lambda vocabulary: None


def load_models(config: ModelsConfig, vocabulary: Vocabulary) -> Models:
    # torch takes seconds to import, and most commands never need it.
    from s_agent_ros.perception.owl import OwlDetector
    from s_agent_ros.perception.siglip import SiglipClassifier

    detector, classifier = OwlDetector(config, vocabulary), SiglipClassifier(config, vocabulary)

    def use_vocabulary(other: Vocabulary) -> None:
        detector.use_vocabulary(other)
        classifier.use_vocabulary(other)

    return Models(detector, classifier, detector.embed, use_vocabulary)


class ModelsOnDemand:
    """The models as a question uses them: loaded by the first call that needs one."""

    def __init__(self, config: ModelsConfig, vocabulary: Vocabulary) -> None:
        self._models = cache(lambda: load_models(config, vocabulary))

    def encoder(self, phrase: str) -> Embedding:
        return self._models().encoder(phrase)

    def classifier(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        return self._models().classifier(crops, phrases)
