"""Mapping on a worker thread, with a snapshot that questions can read at any time."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from rclpy.node import Node

from s_agent_ros.errors import InputError, ModelError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.editor import Edit, Editor
from s_agent_ros.memory.mapper import Mapper
from s_agent_ros.memory.poses.origin import OriginCheck, OriginError
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.storage.store import SceneStore
from s_agent_ros.memory.storage.stored_map import Change
from s_agent_ros.nodes.link.cameras import Cameras, Viewpoint
from s_agent_ros.nodes.link.remote_vision import RemoteVision
from s_agent_ros.nodes.worker import Worker
from s_agent_ros.perception.observation import Observation
from s_agent_ros.sensors.tf.odometry import Revision
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_MAX_WAITING_OBSERVATIONS = 100
_POLL_S = 0.1
_AT_REST_AFTER_S = 4.0


class LiveMap:
    def __init__(
        self,
        node: Node,
        path: Path,
        vision: RemoteVision,
        cameras: Cameras,
        vocabulary: Vocabulary,
        config: MemoryConfig,
    ) -> None:
        self._log = node.get_logger()
        self._store = SceneStore(path)
        self._mapper = Mapper(self._store, vocabulary, config)
        self.path = path
        self._vision = vision
        self._cameras = cameras
        self._vocabulary = vocabulary
        self._config = config
        self._changes: queue.SimpleQueue[tuple[Change, Future[None]]] = queue.SimpleQueue()
        self._is_closed = False
        self._origin = OriginCheck(self._store)
        self._disagreement = ""
        self._observations: queue.Queue[Callable[[], None]] = queue.Queue(_MAX_WAITING_OBSERVATIONS)
        """With the revisions, in their order of arrival."""
        self._last_observation_s = time.monotonic()
        self._failed_checks = 0
        self._corrected_at_ns: int | None = None
        """The viewpoint of this stamp is from before a loop closure."""
        self._saved_camera_pose: Pose | None = None
        self.snapshot = self._store.scene()
        """Replaced whenever the objects change."""
        self._worker = Worker(node, self._step)

    @property
    def waiting_count(self) -> int:
        return self._observations.qsize()

    def scene(self) -> Scene:
        scene = replace(self.snapshot, disagreement=self._disagreement)
        if not (viewpoint := self._viewpoint()):
            return scene
        latest_ns = scene.latest_ns and viewpoint.stamp_ns
        return replace(scene, camera_pose=viewpoint.pose, latest_ns=latest_ns)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._changes.put((lambda _: self._mapper.use_vocabulary(vocabulary), Future()))

    def edit(self, edit: Edit) -> str:
        """What was done."""
        said: list[str] = []
        self.apply(lambda it: said.append(Editor(it, self._vocabulary, self._config).apply(edit)))
        return said[0]

    def apply(self, change: Change) -> None:
        """The worker makes it, between two observations."""
        made: Future[None] = Future()
        self._changes.put((change, made))
        while not wait([made], _POLL_S).done:
            if self._is_closed:
                raise ModelError("The agent node is stopping.")
        made.result()

    def enqueue(self, work: Callable[[], None]) -> bool:
        """For `observe` and `revise`, which only the worker may call. False if it is behind."""
        with suppress(queue.Full):
            self._observations.put_nowait(work)
            return True
        return False

    def observe(self, observation: Observation) -> None:
        self._store.check_frame(observation.fixed_frame, "the camera")
        self._add(partial(self._origin.admit, observation))

    def revise(self, revision: Revision) -> None:
        self._mapper.revise(revision)
        if (scene := self._store.scene()).correction_count != self.snapshot.correction_count:
            viewpoint = self._cameras.viewpoint(scene.frame)
            self.snapshot, self._corrected_at_ns = scene, viewpoint and viewpoint.stamp_ns

    def close(self) -> None:
        self._worker.stop()
        self._is_closed = True
        try:
            while not self._observations.empty():
                with suppress(InputError):
                    self._observations.get()()
            self._add(self._origin.release)
            self._save_camera_pose()
        except InputError as error:
            self._log.error(f"Could not save the last observations. {error}")
        self._store.close()

    def _step(self) -> None:
        if not self._changes.empty():
            self._make_change(*self._changes.get())
        try:
            work = self._observations.get(timeout=_POLL_S)
        except queue.Empty:
            self._use_idle_time()
        else:
            work()

    def _viewpoint(self) -> Viewpoint | None:
        viewpoint = self._cameras.viewpoint(self.snapshot.frame)
        return None if viewpoint and viewpoint.stamp_ns == self._corrected_at_ns else viewpoint

    def _add(self, admit: Callable[[], list[Observation]]) -> None:
        self._last_observation_s = time.monotonic()
        try:
            observations = admit()
        except OriginError as error:
            self._disagreement = str(error)
            raise
        for observation in observations:
            self._disagreement = ""
            self._mapper.add(observation)
            self.snapshot = self._store.scene()
            self._saved_camera_pose = self.snapshot.camera_pose

    def _make_change(self, change: Change, made: Future[None]) -> None:
        try:
            change(self._store)
            self.snapshot = self._store.scene()
        except Exception as error:
            made.set_exception(error)
        else:
            made.set_result(None)

    def _use_idle_time(self) -> None:
        is_at_rest = time.monotonic() - self._last_observation_s > _AT_REST_AFTER_S
        if is_at_rest and self._origin.is_holding and not self._disagreement:
            self._add(self._origin.release)
        elif self._vision.is_available and (
            unchecked := self._mapper.unchecked_tracks(camera_at_rest=is_at_rest)
        ):
            # After a failure another track has its turn, so that one cannot block the rest.
            track = unchecked[self._failed_checks % len(unchecked)]
            self._failed_checks += 1
            self._mapper.check_label(track, self._vision.classifier)
            self._failed_checks = 0
            self.snapshot = self._store.scene()
        elif is_at_rest:
            self._save_camera_pose()

    def _save_camera_pose(self) -> None:
        if self._origin.is_holding:
            return
        viewpoint, saved = self._viewpoint(), self._saved_camera_pose
        pose = viewpoint and viewpoint.pose
        # A parked robot's pose jitters, which is no reason to keep writing to its disk.
        if pose and (not saved or pose.distance_m(saved) > 0.01 or pose.angle_deg(saved) > 1):
            self._mapper.move_camera(pose)
            self._saved_camera_pose = pose
