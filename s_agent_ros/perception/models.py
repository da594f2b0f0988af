"""Loading the vision models."""

from typing import NamedTuple

from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection import Detector
from s_agent_ros.perception.observation import Classifier
from s_agent_ros.perception.vocabulary import Vocabulary


class Models(NamedTuple):
    detector: Detector
    classifier: Classifier


def load_models(config: ModelsConfig, vocabulary: Vocabulary) -> Models:
    # torch takes seconds to import, and most commands never need it.
    from s_agent_ros.perception.owl import OwlDetector
    from s_agent_ros.perception.siglip import SiglipClassifier

    return Models(OwlDetector(config, vocabulary), SiglipClassifier(config, vocabulary))
