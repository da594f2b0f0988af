"""A bag as a stream of frames."""

from collections.abc import Iterator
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
    """Feeds a bag's camera, TF and path messages to a CameraStream.

    A bag without TF or CameraInfo still opens, so that `s-agent doctor` can examine it.
    """

    def __init__(self, path: Path, config: InputConfig, pinhole: Pinhole | None = None) -> None:
        self.bag = BagReader(path)
        self.stream = CameraStream(config)
        self.topics = find_camera_topics(self.bag.types, config)
        if pinhole:
            self.topics = self.topics._replace(camera_info=None)
        self.stream.set_topics(self.topics)
        self.tf_topics = find_tf_topics(self.bag.types, self.topics.color)
        self._roles: dict[str, Role] = {
            topic: role for role, topic in self.topics.by_role().items()
        }
        self._roles |= self.tf_topics
        path_topic = find_path_topic(self.bag.types, config)
        if path_topic:
            self._roles[path_topic] = "path"
        self.camera_frame = self._read_first_image(pinhole)
        self._read_static_tf_and_calibrations(self.topics)
        self.stream.assembler.fixed_frame = self._find_fixed_frame(config)

    def feed(self) -> Iterator[int]:
        """Pass each message to the stream, and then yield its time of receipt."""
        topics = [topic for topic, role in self._roles.items() if role != "tf_static"]
        for topic, received_ns, message in self.bag.messages(topics):
            self.stream.receive(self._roles[topic], message, received_ns)
            yield received_ns

    def _read_first_image(self, pinhole: Pinhole | None) -> str:
        """Return the camera's TF frame, and size any given intrinsics by the first image."""
        assembler = self.stream.assembler
        for _, _, image in self.bag.messages([self.topics.color]):
            if pinhole:
                try:
                    height, width, _ = decode_color(image).shape
                except InputError:
                    continue
                assembler.calibration = given_calibration(pinhole, width, height)
            return assembler.camera_frame(frame_name(image.header.frame_id))
        raise InputError(f"No image on {self.topics.color} can be read.")

    def _read_static_tf_and_calibrations(self, topics: CameraTopics) -> None:
        """Read these first, since they apply from the start wherever they were recorded."""
        static = [topic for topic, role in self.tf_topics.items() if role == "tf_static"]
        for _, received_ns, message in self.bag.messages(static):
            self.stream.receive("tf_static", message, received_ns)
        for topic in filter(None, (topics.camera_info, topics.depth_info)):
            role = self._roles[topic]
            for _, received_ns, message in self.bag.messages([topic]):
                self.stream.receive(role, message, received_ns)
                if not self.stream.topic_stats[role].error:
                    break

    def _find_fixed_frame(self, config: InputConfig) -> str:
        """Return the fixed frame, or an empty string if TF links the camera to none.

        This reads ahead through TF, since localisation may start long after the camera.
        """
        named, camera = frame_name(config.fixed_frame), self.camera_frame
        lookahead = CameraStream(config)
        tree = self.tf_tree = lookahead.assembler.transforms
        for topic, received_ns, message in self.bag.messages(self.tf_topics):
            lookahead.receive(self.tf_topics[topic], message, received_ns)
            if named and tree.connects(camera, named):
                return named
            if not named and tree.fixed_frame_of(camera) == "map":
                return "map"
        return named or tree.fixed_frame_of(camera) or ""


class BagRecording(AssembledRecording):
    """A bag as a recording. Opening it fails if it lacks the calibration or TF that it needs."""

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
                stream.topic_stats["camera_info"].error
                or f"The bag {path} has no CameraInfo. Pass --intrinsics FX FY CX CY."
            )

    @property
    def warnings(self) -> list[str]:
        errors = (self._feed.stream.topic_stats[role].error for role in ("tf", "tf_static"))
        return [*self._feed.bag.warnings, *filter(None, errors)]

    def _check_tf(self) -> None:
        feed, fixed_frame = self._feed, self.fixed_frame
        if not feed.tf_topics:
            raise InputError(
                f"The bag {self.path} has no TF, so the camera's poses are unknown. "
                "Record /tf and /tf_static, or replay with --poses estimate."
            )
        if not (fixed_frame and feed.tf_tree.connects(feed.camera_frame, fixed_frame)):
            reason = feed.tf_tree.explain_missing_link(feed.camera_frame, fixed_frame)
            raise InputError(f"In {self.path}, {reason} {' '.join(self.warnings)}".strip())

    def _feed_assembler(self) -> Iterator[object]:
        return self._feed.feed()
