"""A rosbag2 recording as a stream of frames."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.bag_reader import BagReader
from s_agent_ros.sensors.camera_stream import CameraStream
from s_agent_ros.sensors.codecs import decode_color
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import Message, frame_name
from s_agent_ros.sensors.recording import Pinhole, Recording, given_intrinsics
from s_agent_ros.sensors.topics import TF_MESSAGE, find_camera_topics, find_path_topic, is_static_tf


class BagRecording(Recording):
    def __init__(self, path: Path, config: InputConfig, pinhole: Pinhole | None = None) -> None:
        self._bag = BagReader(path)
        types = {name: topic.message_type for name, topic in self._bag.topics.items()}
        topics = find_camera_topics(types, config)
        stream = CameraStream(config)
        stream.is_rectified = topics.is_rectified
        super().__init__(path, stream.assembler, self._bag.topics[topics.color].message_count)

        tf_topics = [name for name, kind in types.items() if kind == TF_MESSAGE]
        if not tf_topics:
            raise InputError(
                f"The bag {path} has no TF, so the camera's poses are unknown. "
                "Record /tf and /tf_static."
            )
        first_image = self._first(topics.color)
        self._assembler.fixed_frame = self._find_fixed_frame(
            frame_name(first_image.header.frame_id), tf_topics, config
        )
        # Static transforms hold from the start, wherever in the bag they were recorded.
        for _, message in self._bag.messages(list(filter(is_static_tf, tf_topics))):
            stream.on_tf(message, static=True)

        self._handlers: dict[str, Callable[[Message], None]] = {
            topics.color: stream.on_color,
            topics.depth: stream.on_depth,
            **{topic: stream.on_tf for topic in tf_topics if not is_static_tf(topic)},
        }
        if path_topic := find_path_topic(types, config):
            self._handlers[path_topic] = self._assembler.trail.on_path
        if pinhole:
            height, width, _ = decode_color(first_image).shape
            self._assembler.intrinsics = given_intrinsics(pinhole, width, height)
        elif topics.camera_info:
            stream.on_camera_info(self._first(topics.camera_info))
            self._handlers[topics.camera_info] = stream.on_camera_info
        else:
            raise InputError(f"The bag {path} has no CameraInfo. Pass --intrinsics FX FY CX CY.")

    def _feed_assembler(self) -> Iterator[None]:
        for topic, message in self._bag.messages(self._handlers):
            # A faulty CameraInfo among good ones leaves the last calibration in force.
            with suppress(InputError):
                self._handlers[topic](message)
            yield

    def _first(self, topic: str) -> Message:
        for _, message in self._bag.messages([topic]):
            return message
        raise InputError(f"The bag {self.path} lists {topic}, but holds none of its messages.")

    def _find_fixed_frame(self, camera: str, tf_topics: list[str], config: InputConfig) -> str:
        """Read TF ahead, since localisation may start long after the camera."""
        named = frame_name(config.fixed_frame)
        lookahead = CameraStream(config)
        tree = lookahead.assembler.transforms
        for topic, message in self._bag.messages(tf_topics):
            lookahead.on_tf(message, static=is_static_tf(topic))
            if tree.connects(camera, named) if named else tree.fixed_frame_of(camera) == "map":
                return named or "map"
        if not named and (root := tree.fixed_frame_of(camera)):
            return root
        wanted = f"'{named}'" if named else "a fixed frame"
        raise InputError(
            f"TF in {self.path} does not link the camera frame '{camera}' to {wanted}. "
            f"Its frames are {', '.join(sorted(tree.frames)) or 'none'}. "
            "Record /tf and /tf_static, or set input.fixed_frame."
        )
