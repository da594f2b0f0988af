"""Mapping a recording in one process: what the two nodes do together on a robot."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from s_agent_ros.doctor.examination import view_check
from s_agent_ros.memory.mapper import Mapper
from s_agent_ros.memory.poses.origin import OriginCheck
from s_agent_ros.memory.scene import Scene
from s_agent_ros.memory.store import SceneStore, check_writable, read_scene
from s_agent_ros.perception.keyframes import KeyframeSelector
from s_agent_ros.perception.models import Models, load_models
from s_agent_ros.perception.observation import Observation
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.sensors.recording import Recording
from s_agent_ros.settings import Settings
from s_agent_ros.tools.times import FIRST_DATE_NS, time_text

_log = logging.getLogger(__name__)

_SAME_OUTING_NS = 3600 * NS_PER_S

Progress = Callable[[str, int, int], None]
"""Takes a stage's name, how much of it is done and how much there is."""


@dataclass(frozen=True)
class ReplaySummary:
    frame_count: int
    keyframe_count: int
    drops: dict[str, int]
    scene: Scene
    median_depth_m: float
    warnings: tuple[str, ...]
    """What could not be read, had to be assumed or does not add up, each with its remedy."""


def replay(
    recording: Recording,
    map_path: Path,
    settings: Settings,
    models: Models | None = None,
    progress: Progress = lambda stage, done, total: None,
) -> ReplaySummary:
    """Add `recording` to the map. The map is not touched until the input and models are good."""
    vocabulary = settings.vocabulary()
    check_writable(map_path, recording.fixed_frame, str(recording.path))
    frames = recording.frames()
    first_frame = next(frames)
    if map_path.exists() and map_path.stat().st_size:
        _check_order(first_frame.stamp_ns, recording.path, map_path)
    models = models or load_models(settings.models, vocabulary)
    views = view_check(settings, recording.usual_counts_per_m)
    selector = KeyframeSelector(settings.keyframes)
    perceiver = Perceiver(models.detector, vocabulary, settings.detection)

    with closing(SceneStore(map_path)) as store:
        mapper = Mapper(store, vocabulary, settings.memory)
        origin = OriginCheck(store)

        def add(observations: list[Observation]) -> None:
            for observation in observations:
                mapper.add(observation)
                while unchecked := mapper.unchecked_tracks():
                    mapper.check_label(unchecked[0], models.classifier)

        frame_count = keyframe_count = 0
        for frame in chain([first_frame], frames):
            frame_count += 1
            views.add(frame)
            if selector.accepts(frame):
                keyframe_count += 1
                add(origin.admit(perceiver.observe(frame)))
                for revision in recording.take_revisions():
                    mapper.revise(revision)
            progress("Mapping", frame_count + recording.drops.total(), recording.image_count)
        add(origin.release())
        mapper.move_camera(frame.pose)
        for revision in recording.take_revisions(has_ended=True):
            mapper.revise(revision)

        checked_count = 0
        while unchecked := mapper.unchecked_tracks(camera_at_rest=True):
            mapper.check_label(unchecked[0], models.classifier)
            checked_count += 1
            progress("Checking labels", checked_count, checked_count + len(unchecked) - 1)
        return ReplaySummary(
            frame_count,
            keyframe_count,
            dict(recording.drops),
            store.scene(),
            views.median_depth_m,
            (*recording.warnings, *(str(it) for it in views.findings() if it.level != "ok")),
        )


def _check_order(start_ns: int, source: Path, map_path: Path) -> None:
    """Whatever is mapped last is taken to be the present. A simulator's clock tells no date."""
    latest_ns = read_scene(map_path).latest_ns or 0
    if FIRST_DATE_NS <= start_ns < latest_ns - _SAME_OUTING_NS:
        _log.warning(
            "%s starts at %s, before the map's latest view at %s. It will be taken for the "
            "present all the same, so replay recordings in the order in which they were made.",
            source,
            time_text(start_ns),
            time_text(latest_ns),
        )
