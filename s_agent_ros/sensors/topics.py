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
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
NONE = "none"
"""As a topic's name in the settings: do without."""

Role = Literal["color", "depth", "camera_info", "depth_info", "tf", "tf_static", "path"]

_TRANSPORT = re.compile(r"/(compressed|compressedDepth|zstd)$")
_DEPTH = re.compile(
    r"/depth/(?!.*(colou?r|rgb))|(depth(?![^/]*cam)[^/]*|stereo)/[^/]*$|depth[^/]*$", re.IGNORECASE
)
_ALIGNED = re.compile(r"aligned_depth_to_color|registered")
_COLOR = re.compile(r"colou?r|rgb", re.IGNORECASE)
_COLOR_LEVEL = re.compile(r"/(colou?r|rgb)/")
_RECTIFIED = re.compile(r"[/_]rect(?!a)|registered")
_NOT_FROM_SLAM = re.compile(r"plan|goal|local|truth|(^|[/_])gt([/_]|$)", re.IGNORECASE)
_NOT_COLOR = re.compile(r"infra|/ir/|gr[ae]y|mono|confidence|disparity|/compressedDepth$")
_OWN_OUTPUT = "s_agent/keyframe_image"


class NoCameraError(InputError):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause = cause
        self.fix = fix


class CameraTopics(NamedTuple):
    """Its fields are named after their roles."""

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
    """Choose from `types`, which maps topic to message type. Two equal cameras are an error."""
    images = [it for it in _of_type(types, IMAGE, COMPRESSED_IMAGE) if _OWN_OUTPUT not in it]
    depths = [topic for topic in images if _DEPTH.search(_base(topic))]
    colors = [topic for topic in images if topic not in depths and not _NOT_COLOR.search(topic)]
    preset = PRESETS[config.camera]
    beside = namespace if config.depth_topic in ("", NONE) else config.depth_topic

    color = _named(config.color_topic, "color_topic", images) or _best(
        "color_topic",
        [topic for topic in colors if _preference(topic, preset.color)],
        images,
        config,
        lambda topic: (
            _shared_levels(topic, beside),
            _preference(topic, preset.color),
            bool(_COLOR.search(topic)) + bool(_COLOR_LEVEL.search(topic)),
            is_rectified(topic),
            topic == _base(topic),
            topic.endswith("compressed"),
        ),
    )
    # A preset is of a depth camera, so that its depth going missing is an error.
    if config.depth_topic == NONE or not (depths or config.depth_topic or config.camera):
        return CameraTopics(color, None, _color_info(color, types, config))
    depth = _named(config.depth_topic, "depth_topic", images) or _best(
        "depth_topic",
        [topic for topic in depths if _preference(topic, preset.depth)],
        images,
        config,
        lambda topic: (
            _shared_levels(topic, color),
            _preference(topic, preset.depth),
            bool(_ALIGNED.search(topic)),
            "to_infra" not in topic,
            topic == _base(topic),
            topic.endswith("compressedDepth"),
            topic.endswith("zstd"),
        ),
    )
    return CameraTopics(color, depth, *_find_infos(color, depth, types, config))


def find_path_topic(types: Mapping[str, str], config: InputConfig) -> str | None:
    """Two that might be SLAM's would pull the map to and fro, so neither is taken."""
    if config.path_topic == NONE:
        return None
    paths = _of_type(types, PATH)
    likely = [topic for topic in paths if not _NOT_FROM_SLAM.search(topic)]
    return _named(config.path_topic, "path_topic", paths) or (
        likely[0] if len(likely) == 1 else None
    )


def find_tf_topics(types: Mapping[str, str], color_topic: str) -> dict[str, Role]:
    """Robots that share a bag may each have a TF of their own, with the same frame names."""
    offered = _of_type(types, TF_MESSAGE)
    above = [it for it in offered if color_topic.startswith(f"{_folder(it)}/")]
    is_namespaced = any(map(_folder, above))
    return {
        topic: "tf_static" if is_static_tf(topic) else "tf"
        for topic in (above if is_namespaced else offered)
    }


def is_static_tf(topic: str) -> bool:
    return topic.endswith("tf_static")


def is_rectified(image_topic: str) -> bool:
    """No field of any message says so; the name is the convention."""
    return bool(_RECTIFIED.search(image_topic))


def _color_info(color: str, types: Mapping[str, str], config: InputConfig) -> str | None:
    infos = sorted(_of_type(types, CAMERA_INFO), key=len)
    return _named(config.camera_info_topic, "camera_info_topic", infos) or max(
        infos,
        key=lambda it: (_shared_levels(it, _folder(_base(color))), bool(_COLOR.search(it))),
        default=None,
    )


def _find_infos(
    color: str, depth: str, types: Mapping[str, str], config: InputConfig
) -> tuple[str | None, str | None]:
    infos = sorted(_of_type(types, CAMERA_INFO), key=len)
    beside_depth = [
        topic
        for topic in infos
        if _folder(topic) in (_folder(_base(depth)), _base(depth))
        and (_DEPTH.search(topic) or _folder(topic) != _folder(_base(color)))
    ]
    of_color = _color_info(color, types, config)
    of_depth = _named(config.depth_info_topic, "depth_info_topic", infos) or next(
        (topic for topic in beside_depth if topic != of_color), None
    )
    return of_color, of_depth


def _named(topic: str, key: str, offered: list[str]) -> str | None:
    """A bag often holds only the compressed form of the topic that a config file names."""
    if not topic:
        return None
    transport = "/compressedDepth" if key == "depth_topic" else "/compressed"
    by_name = {candidate.strip("/"): candidate for candidate in offered}
    for ending in ("", transport, "/compressed", "/zstd"):
        if candidate := by_name.get(topic.strip("/") + ending):
            return candidate
    raise NoCameraError(
        f"input.{key} is '{topic}', but the topics of that kind are {_list(offered)}.",
        "Name one of those, or start what publishes it.",
    )


def _best(
    key: str,
    candidates: list[str],
    images: list[str],
    config: InputConfig,
    rank: Callable[[str], tuple[int, ...]],
) -> str:
    if not candidates:
        kind = f"{config.camera} {'colour' if key == 'color_topic' else 'depth'}".strip()
        fix = f"Name it in input.{key}." if images else "Start the camera's driver, or record it."
        raise NoCameraError(
            f"Found no {kind} topic; the image topics are {_list(images)}.",
            f"{fix} {PRESETS[config.camera].advice}".strip(),
        )
    top_rank = max(map(rank, candidates))
    best = [topic for topic in candidates if rank(topic) == top_rank]
    if len(best) > 1:
        raise NoCameraError(f"Several topics fit: {_list(best)}.", f"Name one in input.{key}.")
    return best[0]


def _preference(topic: str, endings: tuple[str, ...]) -> int:
    """0 for a topic that the preset does not have."""
    fits = [f"/{_base(topic)}".endswith(f"/{ending}") for ending in endings]
    return len(fits) - fits.index(True) if any(fits) else int(not endings)


def _of_type(types: Mapping[str, str], *kinds: str) -> list[str]:
    return [topic for topic, kind in types.items() if kind in kinds]


def _base(topic: str) -> str:
    return _TRANSPORT.sub("", topic)


def _folder(topic: str) -> str:
    return topic.rpartition("/")[0]


def _shared_levels(topic: str, other: str) -> int:
    pairs = zip(topic.strip("/").split("/"), other.strip("/").split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _list(topics: list[str]) -> str:
    return ", ".join(sorted(topics)) or "none"
