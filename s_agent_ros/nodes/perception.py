"""The perception node: one camera in, Observations out, and the models as a service."""

import queue
import re
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress

from rclpy.utilities import remove_ros_args
from std_msgs.msg import String

from s_agent_ros.doctor.examination import view_check
from s_agent_ros.doctor.finding import Finding
from s_agent_ros.doctor.streams import check_streams
from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.msg import CameraStatus
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.camera.camera_input import CameraInput
from s_agent_ros.nodes.diagnostics import Diagnostics, DropReport, Report
from s_agent_ros.nodes.link.model_services import ModelServices
from s_agent_ros.nodes.link.outbox import Outbox
from s_agent_ros.nodes.messages.geometry_messages import header, pose_to_message
from s_agent_ros.nodes.messages.observation_messages import (
    observation_to_message,
    revision_to_message,
)
from s_agent_ros.nodes.parameters import ConfiguredNode
from s_agent_ros.nodes.running import every, run_nodes
from s_agent_ros.nodes.worker import Worker
from s_agent_ros.perception.detection.candidates import Candidates
from s_agent_ros.perception.keyframe_selection import KeyframeSelector, repeats
from s_agent_ros.perception.models.loading import load_models
from s_agent_ros.perception.observation import Observation
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.frame import NS_PER_S, Message
from s_agent_ros.sensors.neighbours import NeighbourBuffer
from s_agent_ros.settings import Settings
from s_agent_ros.vocabulary.vocabulary import Vocabulary

DETECTOR_IS_BEHIND = "the detector is behind"

_NODE_NAME = re.compile(r"[A-Za-z_]\w{0,200}", re.ASCII)
_MAX_WAITING_FRAMES = 30
_POLL_S = 0.2
_STATUS_PERIOD_S, _REVISION_PERIOD_S = 0.1, 1.0
_FIRST_VIEW_CHECK_S, _VIEW_CHECK_PERIOD_S = 10.0, 30.0
_RATE_WINDOW_NS = 10 * NS_PER_S


class SharedModels:
    """The models of the cameras in one process."""

    def __init__(self, settings: Settings) -> None:
        self.config, self.first_vocabulary = settings.models, settings.vocabulary()
        self.models = load_models(self.config, self.first_vocabulary)
        self.turn = threading.Lock()
        """Two models at once would only fight over the same cores."""

    def detect(self, color: Pixels) -> Candidates:
        # Only calls that overlap can share a batch.
        with self.turn if self.config.batch_size == 1 else nullcontext():
            return self.models.detector(color)


class PerceptionNode(ConfiguredNode):
    def __init__(self, name: str = "perception", shared: SharedModels | None = None) -> None:
        super().__init__(name)
        settings = self.settings
        self._vocabulary = settings.vocabulary()
        self._camera = CameraInput(self, settings.input, self._on_capture)
        if shared is None:
            self.get_logger().info("Loading the models.")
        elif (shared.config, shared.first_vocabulary) != (settings.models, self._vocabulary):
            raise InputError(
                f"{name} must have the models and vocabulary of its process's first node."
            )
        self.shared = shared = shared or SharedModels(settings)
        models = shared.models
        self._selector = KeyframeSelector(settings.keyframes)
        in_turn = models._replace(detector=shared.detect)
        self._perceiver = in_turn.perceiver(self._vocabulary, settings.detection)
        self._lanes = ThreadPoolExecutor(settings.models.batch_size)
        self._free_lanes = threading.Semaphore(settings.models.batch_size)
        self._begun: queue.SimpleQueue[tuple[float, Future[Observation]]] = queue.SimpleQueue()
        self._neighbourhood = NeighbourBuffer()
        self._queued: Capture | None = None
        self._captures: queue.Queue[Capture] = queue.Queue(_MAX_WAITING_FRAMES)
        self._latest: Capture | None = None
        self._drops = self._camera.stream.assembler.drops
        self._drop_report = DropReport(self._drops, "frames")
        self._frame_count = self._passed_over_count = self._keyframe_count = 0
        self._detection_s = 0.0
        self._views = view_check(settings)
        self._view_findings: list[Finding] = []
        self._next_view_check_s = float("inf")

        self._outbox = Outbox(self)
        self._model_services = ModelServices(self, models, shared.turn)
        self._statuses = self.create_publisher(CameraStatus, interfaces.CAMERAS_TOPIC, 1)
        self.create_subscription(
            String, interfaces.VOCABULARY_TOPIC, self._on_vocabulary, interfaces.LATCHED
        )
        every(self, _STATUS_PERIOD_S, self._publish_status)
        every(self, _REVISION_PERIOD_S, self._pass_on_revisions)
        every(self, _REVISION_PERIOD_S, self._release_if_silent)
        Diagnostics(self, self._reports)
        self._workers = [Worker(self, self._select), Worker(self, self._send)]

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._lanes.shutdown()
        self._model_services.close()

    def _on_capture(self, capture: Capture) -> None:
        self._latest = capture
        if self._queued and repeats(capture, self._queued, self.settings.keyframes):
            self._passed_over_count += 1
            return
        self._queued = capture
        for ready in self._neighbourhood.add(capture):
            self._enqueue(ready)

    def _release_if_silent(self) -> None:
        for ready in self._neighbourhood.flush() if self._camera.is_silent else ():
            self._enqueue(ready)

    def _enqueue(self, capture: Capture) -> None:
        if self._captures.full():
            with suppress(queue.Empty):
                self._captures.get_nowait()
                self._drops.note(DETECTOR_IS_BEHIND)
        self._captures.put_nowait(capture)

    def _on_vocabulary(self, message: Message) -> None:
        self._vocabulary = Vocabulary.from_json(message.data)

    def _publish_status(self) -> None:
        status = CameraStatus(node=self.get_fully_qualified_name(), instance=self._outbox.instance)
        if capture := self._latest:
            status.header = header(capture.fixed_frame, capture.color.stamp_ns)
            status.camera_pose = pose_to_message(capture.pose)
            if body := self._camera.stream.assembler.body_pose(capture):
                status.has_body, status.body_pose = True, pose_to_message(body)
        self._statuses.publish(status)

    def _pass_on_revisions(self) -> None:
        for revision in self._camera.take_revisions():
            self._outbox.add(revision_to_message(revision))

    def _select(self) -> None:
        if (vocabulary := self._vocabulary) is not self._perceiver.vocabulary:
            self._adopt(vocabulary)
        if time.monotonic() > self._next_view_check_s:
            self._view_findings = self._views.findings()
            self._next_view_check_s = time.monotonic() + _VIEW_CHECK_PERIOD_S
        with self._counting_faults():
            self._perceive(self._captures.get(timeout=_POLL_S))

    def _send(self) -> None:
        with self._counting_faults():
            started_s, begun = self._begun.get(timeout=_POLL_S)
            self._outbox.add(observation_to_message(begun.result()))
            self._detection_s = time.monotonic() - started_s
            self._keyframe_count += 1

    @contextmanager
    def _counting_faults(self) -> Iterator[None]:
        try:
            yield
        except queue.Empty:
            pass
        except InputError as error:
            self._drops.note(error)
        except Exception as error:
            self._drops.note(f"the node failed on them with {type(error).__name__}")
            raise

    def _adopt(self, vocabulary: Vocabulary) -> None:
        if vocabulary != self._perceiver.vocabulary:
            with self.shared.turn:
                self.shared.models.use_vocabulary(vocabulary)
            count = len(vocabulary.things)
            self.get_logger().info(f"Now looking for the agent node's {count} things.")
        self._perceiver.vocabulary = vocabulary

    def _perceive(self, capture: Capture) -> None:
        if not self._selector.is_worth_decoding(capture.color.stamp_ns, capture.pose):
            self._frame_count += 1
            return
        self._views.add(frame := capture.decode())
        self._frame_count += 1
        if self._frame_count == 1:
            self._next_view_check_s = time.monotonic() + _FIRST_VIEW_CHECK_S
            depth_m = self._views.median_depth_m
            text = f"Mapping in '{frame.fixed_frame}'."
            text += f" The median depth is {depth_m:.3g} m." * frame.has_sensor_depth
            self.get_logger().info(" ".join([text, *frame.notes]))
        if self._selector.accepts(frame):
            lifted = self._perceiver.lift(frame)
            self._free_lanes.acquire()
            begun = self._lanes.submit(self._perceiver.examine, lifted)
            begun.add_done_callback(lambda _: self._free_lanes.release())
            self._begun.put((time.monotonic(), begun))

    def _reports(self) -> Iterator[Report]:
        camera, now_ns = self._camera, time.time_ns()
        findings = [*camera.findings(), *check_streams(camera.stream, camera.config, now_ns)]
        rates = {
            f"{role} rate (Hz)": round(traffic.rate_hz(now_ns - _RATE_WINDOW_NS), 1)
            for role, traffic in camera.stream.traffic.items()
            if role != "tf_static"
        }
        yield Report("camera", [*findings, *self._view_findings], rates)
        values = {
            "examined": self._frame_count + self._passed_over_count,
            "keyframes": self._keyframe_count,
            "waiting": self._captures.qsize(),
            "latest keyframe took (s)": round(self._detection_s, 2),
            "things looked for": len(self._perceiver.vocabulary.things),
        }
        yield self._drop_report("frames", [], values)
        yield self._outbox.report()


def main() -> None:
    """Its arguments name a node for each camera. With none, there is one."""

    def create() -> Iterator[PerceptionNode]:
        first_name, *other_names = names = remove_ros_args(sys.argv)[1:] or ["perception"]
        if len(set(names)) < len(names) or not all(map(_NODE_NAME.fullmatch, names)):
            raise InputError("The arguments must be different node names, one for each camera.")
        yield (first := PerceptionNode(first_name))
        for name in other_names:
            yield PerceptionNode(name, first.shared)

    run_nodes(create)


if __name__ == "__main__":
    main()
