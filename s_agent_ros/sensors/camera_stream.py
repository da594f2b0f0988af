"""ROS messages in, captures out: the one path that live topics and bags share."""

from dataclasses import replace
from functools import partial

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.sensors import codecs
from s_agent_ros.sensors.assembler import FrameAssembler
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import EncodedImage, Message, frame_name, stamp_ns
from s_agent_ros.sensors.transforms import Transform


class CameraStream:
    def __init__(self, config: InputConfig) -> None:
        self.assembler = FrameAssembler(config)
        self.is_rectified = False
        self._is_info_named = bool(config.camera_info_topic)
        self._counts_per_m = config.depth_counts_per_m or codecs.MILLIMETRES_PER_M

    def on_color(self, message: Message) -> None:
        header, decode = message.header, partial(codecs.decode_color, message)
        self.assembler.add_color(
            EncodedImage(stamp_ns(header), frame_name(header.frame_id), decode)
        )

    def on_depth(self, message: Message) -> None:
        header, decode = message.header, partial(codecs.decode_depth, message, self._counts_per_m)
        self.assembler.add_depth(
            EncodedImage(stamp_ns(header), frame_name(header.frame_id), decode)
        )

    def on_camera_info(self, message: Message) -> None:
        self.assembler.intrinsics = intrinsics_from(message, is_rectified=self.is_rectified)
        if not self._is_info_named:
            self.assembler.intrinsics_frame = frame_name(message.header.frame_id)

    def on_tf(self, message: Message, *, static: bool = False) -> None:
        for transform in message.transforms:
            self.assembler.transforms.add(Transform.from_message(transform), static=static)


def intrinsics_from(info: Message, *, is_rectified: bool) -> Intrinsics:
    """The calibration of the published image: after the region of interest, before binning."""
    matrix = (
        np.reshape(info.p, (3, 4)) if is_rectified and info.p[0] else np.reshape(info.k, (3, 3))
    )
    (fx, _, cx), (_, fy, cy) = matrix[:2, :3].tolist()
    full = Intrinsics(fx, fy, cx, cy, int(info.width), int(info.height))
    check_intrinsics(full, "CameraInfo")
    roi = info.roi
    if not (roi.width and roi.height):
        return full
    return replace(
        full, cx=cx - roi.x_offset, cy=cy - roi.y_offset, width=roi.width, height=roi.height
    )


def check_intrinsics(intrinsics: Intrinsics, origin: str) -> None:
    positive = (intrinsics.fx, intrinsics.fy, intrinsics.width, intrinsics.height)
    if not (np.isfinite(intrinsics.matrix).all() and min(positive) > 0):
        raise InputError(
            f"{origin} holds no usable calibration: fx {intrinsics.fx}, fy {intrinsics.fy}, "
            f"cx {intrinsics.cx}, cy {intrinsics.cy}, {intrinsics.width} x {intrinsics.height}."
        )
