"""Timing a replay, whole and by stage."""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.mapping.replay import replay
from s_agent_ros.perception.models.loading import Models
from s_agent_ros.perception.observation import Classifier, LabelScores
from s_agent_ros.sensors.recording import Recording
from s_agent_ros.settings import Settings
from s_agent_ros.support.stages import StageTime, timing_stages

_REFERENCE_IMAGES = 4


@dataclass(frozen=True)
class MappingTimes:
    frames: int
    keyframes: int
    replay_s: float
    keyframe_s: float
    """Of a second replay, in which the label checks are remembered from the first."""
    peak_memory_mb: int
    stages: dict[str, StageTime]
    references_s: dict[str, float]

    @property
    def ratios(self) -> dict[str, float]:
        return {
            "keyframe_over_floor": self.keyframe_s / self.references_s["floor"],
            "stock_recipe_over_keyframe": self.references_s["stock_recipe"] / self.keyframe_s,
            "replay_in_stock_towers": self.replay_s / self.references_s["stock_tower"],
        }


def time_mapping(
    source: Callable[[], Recording], map_path: Path, settings: Settings, models: Models
) -> MappingTimes:
    """The references load only once the peak of memory has been read."""
    from s_agent_ros.evaluation.speed.references import References

    images = [frame.color for frame in islice(source().frames(), _REFERENCE_IMAGES)]
    images.insert(0, images[0])
    models.detector(images[0])
    models = models._replace(classifier=_remembering(models.classifier))
    with timing_stages() as stages:
        started_s = time.perf_counter()
        summary = replay(source(), map_path, settings, models)
        replay_s = time.perf_counter() - started_s
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    references = References(settings.models, settings.vocabulary())
    references.time(images)
    started_s = time.perf_counter()
    replay(source(), map_path.with_name(f"again_{map_path.name}"), settings, models)
    keyframe_s = (time.perf_counter() - started_s) / summary.keyframe_count
    references.time(images)
    return MappingTimes(
        summary.frame_count,
        summary.keyframe_count,
        replay_s,
        keyframe_s,
        peak // (2**20 if sys.platform == "darwin" else 2**10),
        stages,
        references.medians_s,
    )


def _remembering(classifier: Classifier) -> Classifier:
    opinions: dict[tuple[int, ...], list[LabelScores]] = {}

    def classify(crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        if (key := tuple(hash(crop.tobytes()) for crop in crops)) not in opinions:
            opinions[key] = classifier(crops, phrases)
        return opinions[key]

    return classify
