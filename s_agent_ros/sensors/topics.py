"""Finding a camera's topics among those that a bag or a robot offers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import takewhile

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.config import InputConfig

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
PATH = "nav_msgs/msg/Path"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"

_TRANSPORT = re.compile(r"/(compressed|compressedDepth)$")
_DEPTH = re.compile(r"(depth(?![^/]*cam)[^/]*|stereo)/[^/]*$|depth[^/]*$", re.IGNORECASE)
_ALIGNED = re.compile(r"aligned_depth_to_color|registered")
_COLOR = re.compile(r"colou?r|rgb", re.IGNORECASE)
_COLOR_LEVEL = re.compile(r"/(colou?r|rgb)/")
_RECTIFIED = re.compile(r"[/_]rect")
_NOT_FROM_SLAM = re.compile(r"plan|goal|local|truth|(^|[/_])gt([/_]|$)", re.IGNORECASE)
_NOT_COLOR = re.compile(r"infra|/ir/|gr[ae]y|mono|confidence|disparity|/zstd$|/compressedDepth$")


@dataclass(frozen=True)
class CameraTopics:
    color: str
    depth: str
    camera_info: str | None

    @property
    def is_rectified(self) -> bool:
        """No field of any message says so; the name is the convention."""
        return bool(_RECTIFIED.search(self.color))


def find_camera_topics(types: Mapping[str, str], config: InputConfig) -> CameraTopics:
    """Choose from `types`, which maps topic to message type. Two equal cameras are an error."""
    images = [topic for topic, kind in types.items() if kind in (IMAGE, COMPRESSED_IMAGE)]
    infos = [topic for topic, kind in types.items() if kind == CAMERA_INFO]
    depths = [topic for topic in images if _DEPTH.search(_base(topic))]
    colors = [topic for topic in images if topic not in depths and not _NOT_COLOR.search(topic)]

    color = _named(config.color_topic, "color_topic", images) or _best(
        "color_topic",
        colors,
        images,
        lambda topic: (
            _shared_levels(topic, config.depth_topic),
            bool(_COLOR.search(topic)) + bool(_COLOR_LEVEL.search(topic)),
            bool(_RECTIFIED.search(topic)),
            topic == _base(topic),
        ),
    )
    depth = _named(config.depth_topic, "depth_topic", images) or _best(
        "depth_topic",
        depths,
        images,
        lambda topic: (
            _shared_levels(topic, color),
            bool(_ALIGNED.search(topic)),
            topic == _base(topic),
            topic.endswith("compressedDepth"),
        ),
    )
    namespace = _base(color).rpartition("/")[0]
    info = _named(config.camera_info_topic, "camera_info_topic", infos) or max(
        sorted(infos, key=len),
        key=lambda topic: (_shared_levels(topic, namespace), bool(_COLOR.search(topic))),
        default=None,
    )
    return CameraTopics(color, depth, info)


def find_path_topic(types: Mapping[str, str], config: InputConfig) -> str | None:
    """Two that might be SLAM's would pull the map to and fro, so neither is taken."""
    if config.path_topic == "none":
        return None
    paths = [topic for topic, kind in types.items() if kind == PATH]
    likely = [topic for topic in paths if not _NOT_FROM_SLAM.search(topic)]
    return _named(config.path_topic, "path_topic", paths) or (
        likely[0] if len(likely) == 1 else None
    )


def is_static_tf(topic: str) -> bool:
    return topic.endswith("tf_static")


def _named(topic: str, key: str, offered: list[str]) -> str | None:
    if not topic:
        return None
    for candidate in offered:
        if candidate.removeprefix("/") == topic.removeprefix("/"):
            return candidate
    raise InputError(f"input.{key} is '{topic}', but the topics of that kind are {_list(offered)}.")


def _best(
    key: str, candidates: list[str], images: list[str], rank: Callable[[str], tuple[int, ...]]
) -> str:
    if not candidates:
        kind = "colour" if key == "color_topic" else "depth"
        raise InputError(
            f"Found no {kind} topic; the image topics are {_list(images)}. Name it in input.{key}."
        )
    top_rank = max(map(rank, candidates))
    best = [topic for topic in candidates if rank(topic) == top_rank]
    if len(best) > 1:
        raise InputError(f"Several topics fit: {_list(best)}. Name one in input.{key}.")
    return best[0]


def _base(topic: str) -> str:
    return _TRANSPORT.sub("", topic)


def _shared_levels(topic: str, other: str) -> int:
    pairs = zip(topic.strip("/").split("/"), other.strip("/").split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _list(topics: list[str]) -> str:
    return ", ".join(sorted(topics)) or "none"
