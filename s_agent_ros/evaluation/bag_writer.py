"""Writes RGB-D frames as the rosbag2 recording of a RealSense camera on a localised robot."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError
from rosbags.typesys import Stores, get_typestore

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.codecs.images import encode_depth_png, encode_jpeg
from s_agent_ros.sensors.tf.axes import OPTICAL_IN_BODY

COLOR_TOPIC = "/camera/camera/color/image_raw/compressed"
DEPTH_TOPIC = "/camera/camera/aligned_depth_to_color/image_raw/compressedDepth"
CAMERA_INFO_TOPIC = "/camera/camera/color/camera_info"
PATH_TOPIC = "/slam/path"
FIXED_FRAME = "map"
OPTICAL_FRAME = "camera_color_optical_frame"

# The header's two quantisation floats mean nothing for 16-bit depth.
_COMPRESSED_DEPTH_HEADER = bytes(12)
_INFINITE_DURATION = QosTime(*divmod(2**63 - 1, 10**9))


class BagWriter:
    """A context manager that creates the MCAP bag folder `path`, which must not exist."""

    def __init__(self, path: Path, jpeg_quality: int = 90) -> None:
        try:
            self._writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
        except WriterError as error:
            raise InputError(str(error)) from error
        self._jpeg_quality = jpeg_quality
        self._typestore = get_typestore(Stores.ROS2_JAZZY)
        self._connections: dict[str, Connection] = {}

    def __enter__(self) -> BagWriter:
        self._writer.open()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._writer.close()

    def write(
        self, rgb: Pixels, depth_m: Floats, intrinsics: Intrinsics, pose: Pose, stamp_ns: int
    ) -> None:
        """Add a frame whose optical frame has `pose` in `map`. NaN or 0 is missing depth."""
        self.write_tf(pose, stamp_ns)
        header = self._header(OPTICAL_FRAME, stamp_ns)
        self._record(CAMERA_INFO_TOPIC, stamp_ns, self._camera_info(header, intrinsics))
        for topic, image_format, payload in (
            (COLOR_TOPIC, "rgb8; jpeg compressed bgr8", encode_jpeg(rgb, self._jpeg_quality)),
            (
                DEPTH_TOPIC,
                "16UC1; compressedDepth png",
                _COMPRESSED_DEPTH_HEADER + encode_depth_png(depth_m),
            ),
        ):
            data = np.frombuffer(payload, np.uint8)
            image = self._message("sensor_msgs/CompressedImage", header, image_format, data)
            self._record(topic, stamp_ns, image)

    def write_tf(
        self,
        pose_in_odom: Pose,
        stamp_ns: int,
        odom_in_map: Pose | None = None,
        optical_frame: str = OPTICAL_FRAME,
    ) -> None:
        """Write map > odom > camera_link, and on the first call the camera's static mount."""
        if "/tf_static" not in self._connections:
            mount = self._transform("camera_link", optical_frame, OPTICAL_IN_BODY, stamp_ns)
            self._record("/tf_static", stamp_ns, self._message("tf2_msgs/TFMessage", [mount]))
        link = pose_in_odom @ OPTICAL_IN_BODY.inverse()
        transforms = [
            self._transform(FIXED_FRAME, "odom", odom_in_map or Pose(), stamp_ns),
            self._transform("odom", "camera_link", link, stamp_ns),
        ]
        self._record("/tf", stamp_ns, self._message("tf2_msgs/TFMessage", transforms))

    def write_path(self, poses: Mapping[int, Pose], stamp_ns: int) -> None:
        """Write SLAM's path of camera_link. `poses` holds the optical frame's poses by stamp."""
        stamped = [
            self._message(
                "geometry_msgs/PoseStamped",
                self._header(FIXED_FRAME, at_ns),
                self._pose("Pose", "Point", pose @ OPTICAL_IN_BODY.inverse()),
            )
            for at_ns, pose in poses.items()
        ]
        path = self._message("nav_msgs/Path", self._header(FIXED_FRAME, stamp_ns), stamped)
        self._record(PATH_TOPIC, stamp_ns, path)

    def write_serialized(self, topic: str, message_type: str, stamp_ns: int, data: bytes) -> None:
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                message_type,
                typestore=self._typestore,
                offered_qos_profiles=[_reliable_qos(latched=topic == "/tf_static")],
            )
        self._writer.write(self._connections[topic], stamp_ns, data)

    def _record(self, topic: str, stamp_ns: int, message: Any) -> None:
        data = bytes(self._typestore.serialize_cdr(message, message.__msgtype__))
        self.write_serialized(topic, message.__msgtype__, stamp_ns, data)

    def _message(self, type_name: str, *fields: Any, **named_fields: Any) -> Any:
        return self._typestore.types[type_name.replace("/", "/msg/")](*fields, **named_fields)

    def _header(self, frame_id: str, stamp_ns: int) -> Any:
        stamp = self._message("builtin_interfaces/Time", *divmod(stamp_ns, 10**9))
        return self._message("std_msgs/Header", stamp, frame_id)

    def _pose(self, type_name: str, position_type: str, pose: Pose) -> Any:
        return self._message(
            f"geometry_msgs/{type_name}",
            self._message(f"geometry_msgs/{position_type}", *pose.position),
            self._message("geometry_msgs/Quaternion", *pose.quaternion_xyzw),
        )

    def _transform(self, parent: str, child: str, pose: Pose, stamp_ns: int) -> Any:
        transform = self._pose("Transform", "Vector3", pose)
        header = self._header(parent, stamp_ns)
        return self._message("geometry_msgs/TransformStamped", header, child, transform)

    def _camera_info(self, header: Any, intrinsics: Intrinsics) -> Any:
        return self._message(
            "sensor_msgs/CameraInfo",
            header=header,
            height=intrinsics.height,
            width=intrinsics.width,
            distortion_model="plumb_bob",
            d=np.zeros(5),
            k=intrinsics.matrix.astype(np.float64).ravel(),
            r=np.eye(3).ravel(),
            p=(intrinsics.matrix @ np.eye(3, 4)).ravel(),
            binning_x=0,
            binning_y=0,
            roi=self._message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
        )


def _reliable_qos(*, latched: bool) -> Qos:
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=10,
        reliability=QosReliability.RELIABLE,
        durability=QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE,
        deadline=_INFINITE_DURATION,
        lifespan=_INFINITE_DURATION,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_INFINITE_DURATION,
        avoid_ros_namespace_conventions=False,
    )
