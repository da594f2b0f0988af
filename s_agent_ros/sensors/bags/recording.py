"""A bag as a stream of frames."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.bags.reader import BagReader
from s_agent_ros.sensors.camera_stream import CameraStream
from s_agent_ros.sensors.codecs.images import decode_color
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import frame_name
from s_agent_ros.sensors.recording import AssembledRecording, Pinhole, given_calibration
from s_agent_ros.sensors.topics import (
    CameraTopics,
    Role,
    find_camera_topics,
    find_path_topic,
    find_tf_topics,
)


class BagFeed:
    """A bag's camera, TF and path as a CameraStream. It opens whatever else is lacking."""

    def __init__(self, path: Path, config: InputConfig, pinhole: Pinhole | None = None) -> None:
        self.bag = BagReader(path)
        self.stream = CameraStream(config)
        self.topics = find_camera_topics(self.bag.types, config)
        if pinhole:
            self.topics = self.topics._replace(camera_info=None)
        self.stream.read(self.topics)
        self.tf_topics = find_tf_topics(self.bag.types, self.topics.color)
        self._roles: dict[str, Role] = {topic: it for it, topic in self.topics.by_role().items()}
        self._roles |= self.tf_topics
        if path_topic := find_path_topic(self.bag.types, config):
            self._roles[path_topic] = "path"
        self.camera_frame = self._read_first_image(pinhole)
        self._read_what_holds_from_the_start(self.topics)
        self.stream.assembler.fixed_frame = self._find_fixed_frame(config)

    def feed(self) -> Iterator[int]:
        """Hand the messages to the stream, pausing after each with its time of receipt."""
        topics = [topic for topic, role in self._roles.items() if role != "tf_static"]
        for topic, received_ns, message in self.bag.messages(topics):
            self.stream.receive(self._roles[topic], message, received_ns)
            yield received_ns

    def _read_first_image(self, pinhole: Pinhole | None) -> str:
        assembler = self.stream.assembler
        for _, _, image in self.bag.messages([self.topics.color]):
            if pinhole:
                size = None
                with suppress(InputError):
                    size = decode_color(image).shape[1::-1]
                if not size:
                    continue
                assembler.calibration = given_calibration(pinhole, *size)
            return assembler.camera_frame(frame_name(image.header.frame_id))
        raise InputError(f"No image on {self.topics.color} can be read.")

    def _read_what_holds_from_the_start(self, topics: CameraTopics) -> None:
        """Static transforms and calibrations, wherever in the bag they were recorded."""
        static = [topic for topic, role in self.tf_topics.items() if role == "tf_static"]
        for _, received_ns, message in self.bag.messages(static):
            self.stream.receive("tf_static", message, received_ns)
        for topic in filter(None, (topics.camera_info, topics.depth_info)):
            for _, received_ns, message in self.bag.messages([topic]):
                self.stream.receive(role := self._roles[topic], message, received_ns)
                if not self.stream.traffic[role].fault:
                    break

    def _find_fixed_frame(self, config: InputConfig) -> str:
        """Read TF ahead, since localisation may start long after the camera. Empty: no link."""
        named, camera = frame_name(config.fixed_frame), self.camera_frame
        lookahead = CameraStream(config)
        tree = self.tf_tree = lookahead.assembler.transforms
        for topic, received_ns, message in self.bag.messages(self.tf_topics):
            lookahead.receive(self.tf_topics[topic], message, received_ns)
            if tree.connects(camera, named) if named else tree.fixed_frame_of(camera) == "map":
                return named or "map"
        return named or tree.fixed_frame_of(camera) or ""


class BagRecording(AssembledRecording):
    def __init__(
        self, path: Path, config: InputConfig, pinhole: Pinhole | None = None, *, posed: bool = True
    ) -> None:
        feed = self._feed = BagFeed(path, config, pinhole)
        stream = feed.stream
        stream.assembler.has_poses = posed
        super().__init__(path, stream.assembler, feed.bag.topics[feed.topics.color].message_count)
        if posed:
            self._check_tf()
        if not stream.assembler.calibration:
            raise InputError(
                stream.traffic["camera_info"].fault
                or f"The bag {path} has no CameraInfo. Pass --intrinsics FX FY CX CY."
            )

    @property
    def warnings(self) -> list[str]:
        faults = (self._feed.stream.traffic[role].fault for role in ("tf", "tf_static"))
        return [*self._feed.bag.warnings, *filter(None, faults)]

    def _check_tf(self) -> None:
        feed, fixed_frame = self._feed, self.fixed_frame
        if not feed.tf_topics:
            raise InputError(
                f"The bag {self.path} has no TF, so the camera's poses are unknown. "
                "Record /tf and /tf_static, or replay with --poses estimate."
            )
        if not (fixed_frame and feed.tf_tree.connects(feed.camera_frame, fixed_frame)):
            lack = feed.tf_tree.describe_break(feed.camera_frame, fixed_frame)
            raise InputError(f"In {self.path}, {lack} {' '.join(self.warnings)}".strip())

    def _feed_assembler(self) -> Iterator[object]:
        return self._feed.feed()
