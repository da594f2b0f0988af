"""One map, with the models that add to it and the agent that answers from it."""

import json
import time
from contextlib import ExitStack, closing
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.offline import agent_on
from s_agent_ros.api.arrays import capture_from_arrays, validated_observer
from s_agent_ros.api.frame_feed import FrameFeed
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.replay import ReplaySummary, replay
from s_agent_ros.mapping.sources import Poses, open_source
from s_agent_ros.memory.edits.scaling import Side, set_scale
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.structure import Storey
from s_agent_ros.memory.storage.stored_map import StoredMap
from s_agent_ros.memory.storage.writer import check_extendable, open_map
from s_agent_ros.perception.models.loading import LazyModels
from s_agent_ros.perception.models.own_detector import OwnDetector
from s_agent_ros.provenance import MapUnit
from s_agent_ros.sensors.recording import Pinhole
from s_agent_ros.settings import Settings


class SpatialMemory:
    """A map file that you can add frames and recordings to, and ask questions about.

    Use it from one thread, and close it when you are done. Bad input raises InputError. The first
    addition creates the file, and each model is loaded only when it is needed.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        settings: Settings | None = None,
        *,
        detector: OwnDetector | None = None,
    ) -> None:
        self.path = Path(path).expanduser()
        self._settings = settings or Settings()
        if detector:
            self._settings = _settings_for(detector, self._settings)
        self._vocabulary = self._settings.vocabulary()
        self._settings.check_judge_file()
        self._models = LazyModels(
            self._settings.models, self._vocabulary, detector, for_mapping=True
        )
        self._resources = ExitStack()
        self._feed: FrameFeed | None = None

    def __enter__(self) -> "SpatialMemory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def replay(
        self,
        source: str | PathLike[str],
        *,
        intrinsics: Pinhole | None = None,
        poses: Poses = "recorded",
    ) -> ReplaySummary:
        """Add a bag, a TUM folder, a video or a folder of photos."""
        recording = open_source(Path(source).expanduser(), self._settings, intrinsics, poses)
        self.close()
        return replay(recording, self.path, self._settings, self._models.loaded())

    def add_frame(
        self,
        color: ArrayLike,
        depth_m: ArrayLike | None,
        pose: Pose | ArrayLike,
        intrinsics: Pinhole,
        *,
        stamp_ns: int | None = None,
        frame: str = "map",
    ) -> None:
        """Add a camera frame. Pass every frame, in order: only keyframes reach the detector.

        `pose` is the pose of the camera's optical frame in the fixed frame `frame`, which has z up.
        """
        stamp_ns = time.time_ns() if stamp_ns is None else stamp_ns
        capture = capture_from_arrays(color, depth_m, pose, intrinsics, stamp_ns, frame)
        # A frame with no depth readings is skipped, since the sensor may be covered for a moment.
        if capture.depth and np.isnan(capture.depth.decode()).all():
            return
        if self._feed is None:
            self.close()
            check_extendable(self.path, frame, "the camera")
            models = self._models.loaded()
            scene_map = self._resources.enter_context(open_map(self.path, create=True))
            self._map = StoredMap(self.path, scene_map)
            self._feed = FrameFeed(scene_map, models, self._vocabulary, self._settings)
        self._feed.add(capture)

    def ask(
        self, question: str, *, observer: Observer | None = None, conversation_id: str = ""
    ) -> Answer:
        """Answer a question.

        Questions that share a `conversation_id` may refer back to each other.
        """
        return self._updated_agent().ask(question, _validated(observer), conversation_id)

    def route(
        self,
        destination: str,
        *,
        start: str | None = None,
        width_m: float | None = None,
        height_m: float | None = None,
        observer: Observer | None = None,
    ) -> Answer:
        """Plan the way to an object, a room or a point. The answer has its `goal` and `route`."""
        agent = self._updated_agent()
        return agent.route(destination, start, width_m, height_m, _validated(observer))

    def call_tool(self, name: str, *, observer: Observer | None = None, **arguments: Any) -> Answer:
        """Call one tool, after grounding the objects that its arguments name."""
        return self._updated_agent().call(name, json.dumps(arguments), _validated(observer))

    def storeys(self) -> tuple[Storey, ...]:
        """Return the storeys, the lowest first, with their rooms, walls and doorways."""
        return self._updated_agent().storeys()

    def objects(self) -> tuple[SceneObject, ...]:
        """Return the confirmed objects that are present."""
        self._update_map()
        return self._map.scene().confirmed_objects

    @property
    def unit(self) -> MapUnit:
        """The unit of the lengths in `objects`: 'm', or 'map units' until a video has its scale."""
        return self._map.scene().provenance.unit

    def set_scale(self, thing: str, side: Side, length_m: float) -> float:
        """Scale the map of a video or photos, given the true length of one side of an object.

        Return the fraction by which the map's lengths may be off.
        """
        self.close()
        return set_scale(
            self.path, thing, side, length_m, self._vocabulary, self._settings.memory
        ).scale_error

    def close(self) -> None:
        """Finish mapping and release the file. Any later use opens the file again."""
        try:
            if self._feed:
                self._feed.finish()
        finally:
            self._feed = None
            # This resets the cached properties.
            for name in ("_agent", "_map"):
                vars(self).pop(name, None)
            self._resources.close()

    @cached_property
    def _map(self) -> StoredMap:
        return self._resources.enter_context(closing(StoredMap(self.path)))

    @cached_property
    def _agent(self) -> Agent:
        agent = agent_on(self._map, self._settings, self._models, vocabulary=self._vocabulary)
        return self._resources.enter_context(closing(agent))

    def _updated_agent(self) -> Agent:
        self._update_map()
        return self._agent

    def _update_map(self) -> None:
        if self._feed:
            self._feed.pause()


def _validated(observer: Observer | None) -> Observer | None:
    return validated_observer(observer) if observer else None


def _settings_for(detector: OwnDetector, settings: Settings) -> Settings:
    """Add the detector's labels, and convert `detection.min_score` from the detector's scale."""
    min_score = detector.common_score(settings.detection.min_score, settings.models)
    detection = settings.detection.model_copy(update={"min_score": min_score})
    return settings.model_copy(update={"detection": detection}).with_classes(detector.labels)
