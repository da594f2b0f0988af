"""A paired and posed frame that is not yet decoded, so that dropping it costs nothing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors import registration
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.frame import Frame, Odometry
from s_agent_ros.support.stages import stage

Decoded = TypeVar("Decoded")


@dataclass(frozen=True)
class EncodedImage(Generic[Decoded]):
    stamp_ns: int
    frame_id: str
    decode: Callable[[], Decoded]
    size_bytes: int = 0


@dataclass(frozen=True)
class Capture:
    color: EncodedImage[Pixels]
    depth: EncodedImage[Floats] | None
    calibration: Calibration
    fixed_frame: str
    pose: Pose
    odometry: Odometry | None = None
    depth_calibration: Calibration | None = None
    depth_pose: Pose | None = None
    """The depth sensor in the colour camera's frame, where the two have different frames."""
    notes: tuple[str, ...] = ()
    neighbours: Callable[[], Sequence["Capture"]] = tuple

    @stage("decode")
    def decode(self) -> Frame:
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
        elif np.isnan(depth_m := self._as_seen_by(camera, self.depth.decode())).all():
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

    def _decode_neighbours(self) -> list[Frame]:
        frames = []
        for neighbour in self.neighbours():
            with suppress(InputError):
                frames.append(neighbour.decode())
        return frames

    def _as_seen_by(self, camera: Calibration, depth_m: Floats) -> Floats:
        height, width = depth_m.shape
        own = self.depth_calibration
        if own and (self.depth_pose or own.suits(width, height)):
            sensor = own.scaled_to(width, height)
        elif camera.suits(width, height):
            sensor = camera.scaled_to(width, height)
        else:
            raise InputError(
                f"Depth is {width} x {height} and colour {camera.size[0]} x {camera.size[1]}. "
                "Use the depth topic that is aligned to colour, or add the depth's own CameraInfo."
            )
        depth_m = registration.undistorted_depth(depth_m, sensor)
        stretched = sensor.intrinsics.resized(*camera.size)
        if not self.depth_pose and np.allclose(stretched.matrix, camera.intrinsics.matrix, atol=1):
            return registration.resized_depth(depth_m, camera.intrinsics)
        pose = self.depth_pose or Pose()
        return registration.registered(depth_m, sensor.intrinsics, pose, camera.intrinsics)
