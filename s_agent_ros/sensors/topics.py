"""Finding a camera's topics among those that a bag or a robot offers."""

import re
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Literal, NamedTuple

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.presets import PRESETS

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
PATH = "nav_msgs/msg/Path"
MAP_GRAPH = "rtabmap_msgs/msg/MapGraph"
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
NONE = "none"
"""A topic setting with this value means that no such topic is read."""

Role = Literal["color", "depth", "camera_info", "depth_info", "tf", "tf_static", "path"]

_TRANSPORT = re.compile(r"/(compressed|compressedDepth|zstd)$")
_DEPTH = re.compile(
    r"/depth/(?!.*(colou?r|rgb))|(depth(?![^/]*cam)[^/]*|stereo)/[^/]*$|depth[^/]*$", re.IGNORECASE
)
_ALIGNED = re.compile(r"aligned_depth_to_color|registered")
_COLOR = re.compile(r"colou?r|rgb", re.IGNORECASE)
_COLOR_LEVEL = re.compile(r"/(colou?r|rgb)/")
_RECTIFIED = re.compile(r"[/_]rect(?!a)|registered")
# These are navigation's paths, ground truth, paths that only record odometry, and RTAB-Map's paths
# that have one stamp for all their poses.
_NOT_FROM_SLAM = re.compile(
    r"plan|goal|local|global_path|lookahead|collision|optimal|dock|smooth|route|coverage|teb_"
    r"|predict|truth|(^|[/_])(gt|vo)([/_]|$)|odom[^/]*$|mapPath",
    re.IGNORECASE,
)
_NOT_COLOR = re.compile(r"infra|/ir/|gr[ae]y|mono|confidence|disparity|/compressedDepth$")
_OWN_OUTPUT = "s_agent/keyframe_image"


class NoCameraError(InputError):
    """A camera's topic is missing or ambiguous."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause = cause
        self.fix = fix


class CameraTopics(NamedTuple):
    """One camera's topics. Each field is named after its Role."""

    color: str
    depth: str | None
    camera_info: str | None
    depth_info: str | None = None

    def by_role(self) -> dict[Role, str]:
        roles: tuple[Role, ...] = ("color", "depth", "camera_info", "depth_info")
        return {role: topic for role, topic in zip(roles, self, strict=True) if topic}


def find_camera_topics(
    types: Mapping[str, str], config: InputConfig, namespace: str = "/"
) -> CameraTopics:
    """Choose from `types`, which maps topic to message type. A tie between cameras is an error."""
    images = [
        topic for topic in _of_type(types, IMAGE, COMPRESSED_IMAGE) if _OWN_OUTPUT not in topic
    ]
    depths = [topic for topic in images if _DEPTH.search(_base_topic(topic))]
    colors = [topic for topic in images if topic not in depths and not _NOT_COLOR.search(topic)]
    preset = PRESETS[config.camera]
    # The colour topic should be near a configured depth topic, or else in the node's namespace.
    nearby = namespace if config.depth_topic in ("", NONE) else config.depth_topic

    color = _configured_topic(config.color_topic, "color_topic", images) or _best_topic(
        "color_topic",
        [topic for topic in colors if _preference(topic, preset.color)],
        images,
        config,
        lambda topic: (
            _shared_levels(topic, nearby),
            _preference(topic, preset.color),
            bool(_COLOR.search(topic)) + bool(_COLOR_LEVEL.search(topic)),
            is_rectified(topic),
            topic == _base_topic(topic),
            topic.endswith("compressed"),
        ),
    )
    # Every preset is for a depth camera, so with a preset a missing depth topic is an error.
    if config.depth_topic == NONE or not (depths or config.depth_topic or config.camera):
        return CameraTopics(color, None, _find_color_info(color, types, config))
    depth = _configured_topic(config.depth_topic, "depth_topic", images) or _best_topic(
        "depth_topic",
        [topic for topic in depths if _preference(topic, preset.depth)],
        images,
        config,
        lambda topic: (
            _shared_levels(topic, color),
            _preference(topic, preset.depth),
            bool(_ALIGNED.search(topic)),
            "to_infra" not in topic,
            topic == _base_topic(topic),
            topic.endswith("compressedDepth"),
            topic.endswith("zstd"),
        ),
    )
    return CameraTopics(color, depth, *_find_infos(color, depth, types, config))


def find_path_topic(types: Mapping[str, str], config: InputConfig) -> str | None:
    """Return the topic of SLAM's path, if it is configured or only one topic is likely.

    Two paths would move the map back and forth, so if two are likely, neither is used.
    """
    if config.path_topic == NONE:
        return None
    paths = _of_type(types, PATH, MAP_GRAPH)
    if config.path_topic:
        return _configured_topic(config.path_topic, "path_topic", paths)
    # RTAB-Map has a second graph, mapOdomCache, which is not its map.
    likely = [topic for topic in _of_type(types, MAP_GRAPH) if topic.endswith("mapGraph")] or [
        topic for topic in _of_type(types, PATH) if not _NOT_FROM_SLAM.search(topic)
    ]
    return likely[0] if len(likely) == 1 else None


def find_tf_topics(types: Mapping[str, str], color_topic: str) -> dict[str, Role]:
    """Return the TF topics of the camera's robot, with their roles.

    Robots that share a bag may each have their own TF topics, with the same frame names.
    """
    offered = _of_type(types, TF_MESSAGE)
    above = [topic for topic in offered if color_topic.startswith(f"{_namespace_of(topic)}/")]
    is_namespaced = any(map(_namespace_of, above))
    return {
        topic: "tf_static" if is_static_tf(topic) else "tf"
        for topic in (above if is_namespaced else offered)
    }


def is_static_tf(topic: str) -> bool:
    return topic.endswith("tf_static")


def is_rectified(image_topic: str) -> bool:
    """Judge by the topic's name, as is the convention, since no message field says so."""
    return bool(_RECTIFIED.search(image_topic))


def _find_color_info(color: str, types: Mapping[str, str], config: InputConfig) -> str | None:
    infos = sorted(_of_type(types, CAMERA_INFO), key=len)
    return _configured_topic(config.camera_info_topic, "camera_info_topic", infos) or max(
        infos,
        key=lambda topic: (
            _shared_levels(topic, _namespace_of(_base_topic(color))),
            bool(_COLOR.search(topic)),
        ),
        default=None,
    )


def _find_infos(
    color: str, depth: str, types: Mapping[str, str], config: InputConfig
) -> tuple[str | None, str | None]:
    """Return the CameraInfo topics of the colour camera and of the depth sensor."""
    infos = sorted(_of_type(types, CAMERA_INFO), key=len)
    beside_depth = [
        topic
        for topic in infos
        if _namespace_of(topic) in (_namespace_of(_base_topic(depth)), _base_topic(depth))
        and (_DEPTH.search(topic) or _namespace_of(topic) != _namespace_of(_base_topic(color)))
    ]
    color_info = _find_color_info(color, types, config)
    if config.depth_info_topic:
        return color_info, _configured_topic(config.depth_info_topic, "depth_info_topic", infos)
    depth_infos = [topic for topic in beside_depth if topic != color_info]
    return color_info, depth_infos[0] if depth_infos else None


def _configured_topic(topic: str, key: str, offered: list[str]) -> str | None:
    """Return the offered topic that the setting `key` names, or None if the setting is empty.

    A compressed form also matches, since a bag often holds only that form.
    """
    if not topic:
        return None
    transport = "/compressedDepth" if key == "depth_topic" else "/compressed"
    by_name = {name.strip("/"): name for name in offered}
    for ending in ("", transport, "/compressed", "/zstd"):
        match = by_name.get(topic.strip("/") + ending)
        if match:
            return match
    raise NoCameraError(
        f"input.{key} is '{topic}', but the topics of that kind are {_join_names(offered)}.",
        "Name one of those, or start what publishes it.",
    )


def _best_topic(
    key: str,
    topics: list[str],
    images: list[str],
    config: InputConfig,
    rank: Callable[[str], tuple[int, ...]],
) -> str:
    """Return the topic of the highest rank, or raise NoCameraError if there is not exactly one."""
    if not topics:
        kind = f"{config.camera} {'colour' if key == 'color_topic' else 'depth'}".strip()
        fix = f"Name it in input.{key}." if images else "Start the camera's driver, or record it."
        raise NoCameraError(
            f"Found no {kind} topic; the image topics are {_join_names(images)}.",
            f"{fix} {PRESETS[config.camera].advice}".strip(),
        )
    top_rank = max(map(rank, topics))
    best = [topic for topic in topics if rank(topic) == top_rank]
    if len(best) > 1:
        raise NoCameraError(
            f"Several topics fit: {_join_names(best)}.", f"Name one in input.{key}."
        )
    return best[0]


def _preference(topic: str, endings: tuple[str, ...]) -> int:
    """Score a topic by a preset's endings: higher is better, and 0 means that none matches."""
    if not endings:
        return 1
    for index, ending in enumerate(endings):
        if f"/{_base_topic(topic)}".endswith(f"/{ending}"):
            return len(endings) - index
    return 0


def _of_type(types: Mapping[str, str], *kinds: str) -> list[str]:
    return [topic for topic, kind in types.items() if kind in kinds]


def _base_topic(topic: str) -> str:
    """Remove an image transport's suffix, such as /compressed."""
    return _TRANSPORT.sub("", topic)


def _namespace_of(topic: str) -> str:
    return topic.rpartition("/")[0]


def _shared_levels(topic: str, other: str) -> int:
    """Count the leading levels that two names have in common."""
    pairs = zip(topic.strip("/").split("/"), other.strip("/").split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _join_names(topics: list[str]) -> str:
    return ", ".join(sorted(topics)) or "none"
