"""ROS messages in, captures out: the one path that live topics and bags share."""

from collections import defaultdict
from functools import partial

from s_agent_ros.errors import InputError
from s_agent_ros.limits import check_payload
from s_agent_ros.sensors.assembler import FrameAssembler
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.capture import EncodedImage
from s_agent_ros.sensors.codecs import images
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import Message, frame_name, stamp_ns
from s_agent_ros.sensors.tf.transforms import Transform
from s_agent_ros.sensors.topics import CameraTopics, Role, is_rectified
from s_agent_ros.sensors.traffic import TopicStats


class CameraStream:
    def __init__(self, config: InputConfig) -> None:
        self.assembler = FrameAssembler(config)
        self.topics: CameraTopics | None = None
        self.traffic: defaultdict[Role, TopicStats] = defaultdict(TopicStats)
        self._config = config

    def read(self, topics: CameraTopics) -> None:
        self.topics = topics
        self.assembler.has_depth = topics.depth is not None

    def receive(self, role: Role, message: Message, received_ns: int) -> None:
        """A message that cannot be used is noted in `traffic`, and changes nothing else."""
        traffic = self.traffic[role]
        is_tf = role in ("tf", "tf_static")
        for part in message.transforms[:1] if is_tf else [message]:
            traffic.note(received_ns, stamp_ns(part.header), frame_name(part.header.frame_id))
        try:
            self._use(role, message)
        except InputError as error:
            traffic.fault = str(error)
            if role == "color":
                self.assembler.drops.note(error)
        else:
            # Other publishers share TF, and their good messages do not mend this one's.
            traffic.fault = traffic.fault if is_tf else ""

    def _use(self, role: Role, message: Message) -> None:
        assembler = self.assembler
        match role:
            case "color" | "depth":
                check_payload(size := len(message.data))
                place = stamp_ns(message.header), frame_name(message.header.frame_id)
                if role == "color":
                    decode_color = partial(images.decode_color, message)
                    assembler.add_color(EncodedImage(*place, decode_color, size))
                else:
                    decode = partial(images.decode_depth, message, self._config.depth_counts_per_m)
                    assembler.add_depth(EncodedImage(*place, decode, size))
            case "camera_info" if self.topics:
                assembler.calibration = self._calibration(
                    message, self.topics.color, self.topics.camera_info
                )
            case "depth_info" if self.topics and self.topics.depth:
                assembler.depth_calibration = self._calibration(
                    message, self.topics.depth, self.topics.depth_info
                )
            case "path":
                assembler.odometry_log.on_path(message)
            case "tf" | "tf_static":
                transforms = map(Transform.from_message, message.transforms)
                assembler.transforms.add_all(transforms, static=role == "tf_static")

    def _calibration(self, info: Message, image_topic: str, info_topic: str | None) -> Calibration:
        said = self._config.images
        return Calibration.of(
            info,
            is_rectified=is_rectified(image_topic) if said == "auto" else said == "rectified",
            origin=f"CameraInfo on {info_topic}",
        )
