"""Captures: posed frames that are not decoded yet, so that dropping one costs nothing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors import registration
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.frame import Frame, Odometry
from s_agent_ros.support.stages import stage

Decoded = TypeVar("Decoded")


@dataclass(frozen=True)
class EncodedImage(Generic[Decoded]):
    """An image's stamp and TF frame, with the function that decodes its pixels."""

    stamp_ns: int
    frame_id: str
    decode: Callable[[], Decoded]
    size_bytes: int = 0


@dataclass(frozen=True)
class Capture:
    """A colour image with its depth, calibration and pose. `decode` turns it into a Frame."""

    color: EncodedImage[Pixels]
    depth: EncodedImage[Floats] | None
    calibration: Calibration
    fixed_frame: str
    pose: Pose
    odometry: Odometry | None = None
    depth_calibration: Calibration | None = None
    depth_pose: Pose | None = None
    """The depth sensor's pose in the colour camera's frame, if their TF frames differ."""
    notes: tuple[str, ...] = ()
    neighbours: Callable[[], Sequence["Capture"]] = tuple
    depth_is_range: bool = False
    """Whether depth is measured along each pixel's ray, and not along the camera's axis."""

    @stage("decode")
    def decode(self) -> Frame:
        """Decode and undistort the images, and align the depth to the colour image."""
        color = self.color.decode()
        height, width, _ = color.shape
        camera = self.calibration.scaled_to(width, height)
        notes = list(self.notes)
        if camera.size != self.calibration.size:
            notes.append(
                f"{camera.origin} is for {' x '.join(map(str, self.calibration.size))}, and was "
                f"scaled to the images' {width} x {height}. That is wrong if they are cropped."
            )
        if not self.depth:
            depth_m: Floats = np.full((height, width), np.nan, np.float32)
        else:
            depth_m = self._align_depth(camera, self.depth.decode())
            if np.isnan(depth_m).all():
                raise InputError("The depth image has no readings.")
        return Frame(
            self.color.stamp_ns,
            self.fixed_frame,
            self.pose,
            camera.intrinsics,
            registration.undistorted_color(color, camera),
            depth_m,
            self.odometry,
            tuple(notes),
            bool(self.depth),
            self._decode_neighbours,
        )

    def decode_depth(self) -> DepthView:
        """Decode only the depth, as its own sensor saw it. That is far quicker than `decode`."""
        if not self.depth:
            raise InputError("The capture has no depth image.")
        depth_m = self.depth.decode()
        sensor = self._depth_sensor(self.calibration, depth_m)
        pose = self.pose @ (self.depth_pose or Pose())
        return DepthView(pose, sensor.intrinsics, self._ideal_depth(depth_m, sensor))

    def _decode_neighbours(self) -> list[Frame]:
        frames = []
        for neighbour in self.neighbours():
            with suppress(InputError):
                frames.append(neighbour.decode())
        return frames

    def _depth_sensor(self, camera: Calibration, depth_m: Floats) -> Calibration:
        height, width = depth_m.shape
        calibration = self.depth_calibration
        if calibration and (self.depth_pose or calibration.has_aspect_ratio_of(width, height)):
            return calibration.scaled_to(width, height)
        if camera.has_aspect_ratio_of(width, height):
            return camera.scaled_to(width, height)
        raise InputError(
            f"Depth is {width} x {height} and colour {camera.size[0]} x {camera.size[1]}. "
            "Use the depth topic that is aligned to colour, or add the depth's own CameraInfo."
        )

    def _ideal_depth(self, depth_m: Floats, sensor: Calibration) -> Floats:
        depth_m = registration.undistorted_depth(depth_m, sensor)
        if self.depth_is_range:
            return registration.depth_from_range(depth_m, sensor.intrinsics)
        return depth_m

    def _align_depth(self, camera: Calibration, depth_m: Floats) -> Floats:
        sensor = self._depth_sensor(camera, depth_m)
        depth_m = self._ideal_depth(depth_m, sensor)
        resized = sensor.intrinsics.resized(*camera.size)
        if not self.depth_pose and np.allclose(resized.matrix, camera.intrinsics.matrix, atol=1):
            return registration.resized_depth(depth_m, camera.intrinsics)
        pose = self.depth_pose or Pose()
        return registration.registered_depth(depth_m, sensor.intrinsics, pose, camera.intrinsics)
