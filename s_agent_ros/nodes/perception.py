"""The perception node: one camera in, Observations out, and the models as a service."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from std_msgs.msg import String

from s_agent_ros.doctor.examination import view_check
from s_agent_ros.doctor.finding import Finding
from s_agent_ros.doctor.streams import check_streams
from s_agent_ros.errors import InputError
from s_agent_ros.msg import CameraStatus
from s_agent_ros.nodes import interfaces
from s_agent_ros.nodes.camera_input import CameraInput
from s_agent_ros.nodes.diagnostics import Diagnostics, DropReport, Report
from s_agent_ros.nodes.geometry_messages import header, pose_to_message
from s_agent_ros.nodes.model_services import ModelServices
from s_agent_ros.nodes.observation_messages import observation_to_message, revision_to_message
from s_agent_ros.nodes.outbox import Outbox
from s_agent_ros.nodes.parameters import ConfiguredNode
from s_agent_ros.nodes.running import every, run_node
from s_agent_ros.nodes.worker import Worker
from s_agent_ros.perception.keyframes import KeyframeSelector
from s_agent_ros.perception.models import load_models
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.frame import NS_PER_S, Frame, Message

DETECTOR_IS_BEHIND = "the detector is behind"

_MAX_WAITING_FRAMES = 30
_POLL_S = 0.2
_STATUS_PERIOD_S, _REVISION_PERIOD_S = 0.1, 1.0
_FIRST_VIEW_CHECK_S, _VIEW_CHECK_PERIOD_S = 10.0, 30.0
_RATE_WINDOW_NS = 10 * NS_PER_S


class PerceptionNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("perception")
        settings = self.settings
        self._vocabulary = settings.vocabulary()
        self._camera = CameraInput(self, settings.input, self._on_capture)
        self.get_logger().info("Loading the models.")
        self._models = load_models(settings.models, self._vocabulary)
        # Two models at once would only fight over the same cores.
        self._model_turn = threading.Lock()
        self._selector = KeyframeSelector(settings.keyframes)
        self._perceiver = Perceiver(self._models.detector, self._vocabulary, settings.detection)
        self._captures: queue.Queue[Capture] = queue.Queue(_MAX_WAITING_FRAMES)
        self._latest: Capture | None = None
        self._drops = self._camera.stream.assembler.drops
        self._drop_report = DropReport(self._drops, "frames")
        self._frame_count = self._keyframe_count = 0
        self._detection_s = 0.0
        self._views = view_check(settings)
        self._view_findings: list[Finding] = []
        self._next_view_check_s = float("inf")

        self._outbox = Outbox(self)
        self._model_services = ModelServices(self, self._models, self._model_turn)
        self._statuses = self.create_publisher(CameraStatus, interfaces.CAMERAS_TOPIC, 1)
        self.create_subscription(
            String, interfaces.VOCABULARY_TOPIC, self._on_vocabulary, interfaces.LATCHED
        )
        every(self, _STATUS_PERIOD_S, self._publish_status)
        every(self, _REVISION_PERIOD_S, self._pass_on_revisions)
        Diagnostics(self, self._reports)
        self._worker = Worker(self, self._work)

    def close(self) -> None:
        self._worker.stop()
        self._model_services.close()

    def _on_capture(self, capture: Capture) -> None:
        self._latest = capture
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

    def _work(self) -> None:
        if (vocabulary := self._vocabulary) is not self._perceiver.vocabulary:
            self._adopt(vocabulary)
        if time.monotonic() > self._next_view_check_s:
            self._view_findings = self._views.findings()
            self._next_view_check_s = time.monotonic() + _VIEW_CHECK_PERIOD_S
        try:
            self._perceive(self._captures.get(timeout=_POLL_S).decode())
        except queue.Empty:
            pass
        except InputError as error:
            self._drops.note(error)
        except Exception as error:
            self._drops.note(f"the node failed on them with {type(error).__name__}")
            raise

    def _adopt(self, vocabulary: Vocabulary) -> None:
        if vocabulary != self._perceiver.vocabulary:
            with self._model_turn:
                self._models.use_vocabulary(vocabulary)
            count = len(vocabulary.things)
            self.get_logger().info(f"Now looking for the agent node's {count} things.")
        self._perceiver.vocabulary = vocabulary

    def _perceive(self, frame: Frame) -> None:
        self._views.add(frame)
        self._frame_count += 1
        if self._frame_count == 1:
            self._next_view_check_s = time.monotonic() + _FIRST_VIEW_CHECK_S
            depth_m = self._views.median_depth_m
            text = f"Mapping in '{frame.fixed_frame}'. The median depth is {depth_m:.3g} m."
            self.get_logger().info(" ".join([text, *frame.notes]))
        if self._selector.accepts(frame):
            with self._model_turn:
                started_s = time.monotonic()
                observation = self._perceiver.observe(frame)
                self._detection_s = time.monotonic() - started_s
            self._keyframe_count += 1
            self._outbox.add(observation_to_message(observation))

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
            "examined": self._frame_count,
            "keyframes": self._keyframe_count,
            "waiting": self._captures.qsize(),
            "latest keyframe took (s)": round(self._detection_s, 2),
            "things looked for": len(self._perceiver.vocabulary.things),
        }
        yield self._drop_report("frames", [], values)
        yield self._outbox.report()


def main() -> None:
    run_node(PerceptionNode)


if __name__ == "__main__":
    main()
