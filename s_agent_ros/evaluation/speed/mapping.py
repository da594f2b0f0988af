"""Times a replay, as a whole and by stage."""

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
    """The cost of a replay, with the references that were timed in the same run."""

    frames: int
    keyframes: int
    replay_s: float
    keyframe_s: float
    """The time per keyframe in a second replay, which reuses the classifier scores of the first."""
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
    """Replay twice and time the references, whose models load after the peak memory is read."""
    from s_agent_ros.evaluation.speed.references import References

    images = [frame.color for frame in islice(source().frames(), _REFERENCE_IMAGES)]
    images.insert(0, images[0])  # The references use the first image only to warm up.
    models.detector(images[0])
    models = models._replace(classifier=_cached(models.classifier))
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


def _cached(classifier: Classifier) -> Classifier:
    """Wrap the classifier so that it scores the same crops only once."""
    scores_by_crops: dict[tuple[int, ...], list[LabelScores]] = {}

    def classify(crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        key = tuple(hash(crop.tobytes()) for crop in crops)
        if key not in scores_by_crops:
            scores_by_crops[key] = classifier(crops, phrases)
        return scores_by_crops[key]

    return classify
