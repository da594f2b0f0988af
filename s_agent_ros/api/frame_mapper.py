"""Mapping frames one by one, on the caller's thread."""

import logging
from collections.abc import Iterable

from s_agent_ros.doctor.examination import view_check
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.mapper import Mapper
from s_agent_ros.memory.poses.origin import OriginCheck
from s_agent_ros.memory.storage.store import SceneStore
from s_agent_ros.perception.keyframe_selection import KeyframeSelector
from s_agent_ros.perception.models.loading import Models
from s_agent_ros.perception.observation import Observation
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.neighbours import NeighbourBuffer
from s_agent_ros.settings import Settings
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_log = logging.getLogger(__name__)


class FrameMapper:
    def __init__(
        self, store: SceneStore, models: Models, vocabulary: Vocabulary, settings: Settings
    ) -> None:
        self._store = store
        self._classifier = models.classifier
        self._neighbourhood = NeighbourBuffer()
        self._selector = KeyframeSelector(settings.keyframes)
        self._perceiver = models.perceiver(vocabulary, settings.detection)
        self._origin = OriginCheck(store)
        self._mapper = Mapper(store, vocabulary, settings.memory)
        self._views, self._warned = view_check(settings), set[str]()
        self._unsettled_pose: Pose | None = None

    def add(self, capture: Capture) -> None:
        self._store.check_frame(capture.fixed_frame, "the camera")
        self._unsettled_pose = capture.pose
        self._perceive(self._neighbourhood.add(capture))

    def settle(self) -> bool:
        """Finish what waits for more frames. Returns whether any came since the last call."""
        pose, self._unsettled_pose = self._unsettled_pose, None
        if pose is None:
            return False
        self._perceive(self._neighbourhood.flush())
        self._fuse(self._origin.release())
        self._mapper.move_camera(pose)
        self._mapper.check_labels(self._classifier, camera_at_rest=True)
        for finding in self._views.findings():
            if finding.level == "error" and finding.check not in self._warned:
                self._warned.add(finding.check)
                _log.warning("%s", finding)
        return True

    def _perceive(self, captures: Iterable[Capture]) -> None:
        selector = self._selector
        for capture in captures:
            if selector.is_worth_decoding(capture.color.stamp_ns, capture.pose):
                self._views.add(frame := capture.decode())
                if selector.accepts(frame):
                    self._fuse(self._origin.admit(self._perceiver.observe(frame)))

    def _fuse(self, observations: Iterable[Observation]) -> None:
        for observation in observations:
            self._mapper.add(observation)
            self._mapper.check_labels(self._classifier)
