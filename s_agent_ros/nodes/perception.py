"""The perception node: one camera in, Observations out, and the models as a service."""

import queue
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from geometry_msgs.msg import PoseStamped

from s_agent_ros.errors import InputError
from s_agent_ros.msg import Observation as ObservationMessage, Revision as RevisionMessage
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.camera_input import CameraInput
from s_agent_ros.nodes.geometry_messages import header, pose_to_message
from s_agent_ros.nodes.observation_messages import (
    observation_to_message,
    revision_to_message,
    scores_to_message,
)
from s_agent_ros.nodes.parameters import ConfiguredNode
from s_agent_ros.nodes.running import run_node
from s_agent_ros.nodes.services import serve_on
from s_agent_ros.nodes.worker import Worker
from s_agent_ros.perception.keyframes import KeyframeSelector
from s_agent_ros.perception.models import load_models
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.sensors.codecs import decode_color
from s_agent_ros.sensors.frame import Capture, Message
from s_agent_ros.srv import Classify, Embed

_MAX_WAITING_FRAMES = 30
_MAX_CROPS, _MAX_PHRASES = 16, 64
_POLL_S = 0.2
_REPORT_PERIOD_S = 10.0
_REVISION_PERIOD_S = 1.0


class PerceptionNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("perception")
        vocabulary = self.settings.vocabulary()
        self.get_logger().info("Loading the models.")
        self._models = load_models(self.settings.models, vocabulary)
        # Two models at once would only fight over the same cores.
        self._model_turn = threading.Lock()
        self._selector = KeyframeSelector(self.settings.keyframes)
        self._perceiver = Perceiver(self._models.detector, vocabulary, self.settings.detection)
        self._captures: queue.Queue[Capture] = queue.Queue(_MAX_WAITING_FRAMES)
        self._reported_drops: Counter[str] = Counter()

        self._observations = self.create_publisher(
            ObservationMessage, interfaces.OBSERVATIONS_TOPIC, interfaces.OBSERVATIONS_QOS
        )
        self._revisions = self.create_publisher(
            RevisionMessage, interfaces.REVISIONS_TOPIC, interfaces.OBSERVATIONS_QOS
        )
        self._camera_poses = self.create_publisher(PoseStamped, interfaces.CAMERA_POSE_TOPIC, 1)
        self._camera = CameraInput(self, self.settings.input, self._on_capture)
        self._service_thread = ThreadPoolExecutor(max_workers=1)
        serve_on(self._service_thread, self, Classify, interfaces.CLASSIFY_SERVICE, self._classify)
        serve_on(self._service_thread, self, Embed, interfaces.EMBED_SERVICE, self._embed)
        self.create_timer(_REPORT_PERIOD_S, self._report_drops)
        self.create_timer(_REVISION_PERIOD_S, self._pass_on_revisions)
        self._worker = Worker(self, self._perceive_next)

    def close(self) -> None:
        self._worker.stop()
        self._service_thread.shutdown(cancel_futures=True)

    def _on_capture(self, capture: Capture) -> None:
        self._camera_poses.publish(
            PoseStamped(
                header=header(capture.fixed_frame, capture.color.stamp_ns),
                pose=pose_to_message(capture.pose),
            )
        )
        if not self._observations.get_subscription_count():
            self._camera.drops["no agent node is listening"] += 1
            return
        if self._captures.full():
            with suppress(queue.Empty):
                self._captures.get_nowait()
                self._camera.drops["the detector is behind"] += 1
        self._captures.put_nowait(capture)

    def _pass_on_revisions(self) -> None:
        for revision in self._camera.take_revisions():
            self._revisions.publish(revision_to_message(revision))

    def _perceive_next(self) -> None:
        try:
            frame = self._captures.get(timeout=_POLL_S).decode()
        except queue.Empty:
            return
        if self._selector.accepts(frame):
            with self._model_turn:
                observation = self._perceiver.observe(frame)
            self._observations.publish(observation_to_message(observation))

    def _classify(self, request: Message, response: Message) -> None:
        with self._models_for(response):
            if not 0 < len(request.crops) <= _MAX_CROPS or len(request.phrases) > _MAX_PHRASES:
                raise InputError(
                    f"A request takes 1 to {_MAX_CROPS} crops and up to {_MAX_PHRASES} phrases."
                )
            crops = [decode_color(crop) for crop in request.crops]
            opinions = self._models.classifier(crops, request.phrases)
            response.opinions = [scores_to_message(opinion) for opinion in opinions]

    def _embed(self, request: Message, response: Message) -> None:
        with self._models_for(response):
            embedding = self._models.encoder(request.phrase)
            response.model, response.vector = embedding.model, embedding.vector.tolist()

    @contextmanager
    def _models_for(self, response: Message) -> Iterator[None]:
        try:
            with self._model_turn:
                yield
        # The caller must get a reply whatever went wrong.
        except Exception as error:
            response.error = str(error) or type(error).__name__

    def _report_drops(self) -> None:
        for reason, count in (self._camera.drops - self._reported_drops).items():
            self.get_logger().warning(f"Dropped {count} frames: {reason}.")
        self._reported_drops = self._camera.drops.copy()


def main() -> None:
    run_node(PerceptionNode)


if __name__ == "__main__":
    main()
