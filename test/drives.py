"""Drives along a 21 m hall of blocks, with the errors that odometry and localisers make."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from block_world import CAMERA, Block, BlockWorld
from support import of_class

from s_agent_ros.evaluation.bag_writer import BagWriter
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.replay import replay
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.settings import Settings

HALL = BlockWorld(
    Block("chair", (1.5, 1.5, 0), (2.0, 2.0, 0.8)),
    Block("backpack", (5.5, 1.7, 0), (5.85, 2.05, 0.45)),
    Block("sofa", (8.5, 1.4, 0), (10.5, 2.3, 0.8)),
    Block("suitcase", (13.5, 1.7, 0), (14.0, 2.0, 0.6)),
    Block("cabinet", (16.5, 1.7, 0), (17.3, 2.2, 1.0)),
    walls=((-1.5, -1.0), (19.5, 2.6)),
)
PERIOD_NS = 500_000_000
STEP_M = 0.5


def shift(x_m=0.0, y_m=0.0, z_m=0.0, turn_deg=0.0, about=(0, 0, 0)):
    pivot = Pose(np.array(about, float))
    return pivot @ Pose.from_yaw((x_m, y_m, z_m), np.radians(turn_deg)) @ pivot.inverse()


def camera_at(x_m, heading_deg):
    angle = np.radians(heading_deg)
    return Pose.looking_at((x_m, 0, 1.1), (x_m + 2 * np.cos(angle), 2 * np.sin(angle), 0.45))


class Moment(NamedTuple):
    true: Pose
    in_odom: Pose
    odom_in_map: Pose


@dataclass
class Drive:
    """A camera that looks ahead and to the blocks' side. Each method adds moments, or an error."""

    x_m: float = 0.0
    heading_deg: float = 60.0
    odometry_error: Pose = field(default_factory=Pose)
    odom_in_map: Pose = field(default_factory=Pose)
    moments: list = field(default_factory=list)

    @property
    def pose(self):
        return camera_at(self.x_m, self.heading_deg)

    def stand(self, seconds):
        moment = Moment(self.pose, self.odometry_error @ self.pose, self.odom_in_map)
        self.moments += [moment] * round(seconds * 1e9 / PERIOD_NS)
        return self

    def to(self, x_m, drift=(0, 0, 0)):
        """Drive there. `drift` is the error in x, y and degrees that odometry gains on the way."""
        count = round(abs(x_m - self.x_m) / STEP_M)
        self.heading_deg = 60.0 if x_m > self.x_m else 120.0
        x_drift, y_drift, turn_deg = np.array(drift) / count
        for self.x_m in np.linspace(self.x_m, x_m, count + 1)[1:]:  # noqa: B020
            step = shift(x_drift, y_drift, 0, turn_deg, about=self.pose.position)
            self.odometry_error = self.odometry_error @ step
            self.stand(0.5)
        return self

    def carried(self, x_m, seconds=0.0):
        """Move by `x_m` while odometry stands still. The camera is dark unless it takes time."""
        count = max(1, round(seconds * 1e9 / PERIOD_NS))
        for _ in range(count):
            self.x_m += x_m / count
            self.odometry_error = self.odometry_error @ shift(-x_m / count)
            self.stand(seconds / count)
        return self

    def slipped(self, error):
        self.odom_in_map = error @ self.odom_in_map
        return self

    def localised(self):
        self.odom_in_map = self.odometry_error.inverse()
        return self

    def record(self, path, start_ns=0, world=HALL, has_odom=True, publish=lambda bag, stamp_ns: 0):
        with BagWriter(path, jpeg_quality=100) as bag:
            write_tf = bag.write_tf
            for number, (true, in_odom, odom_in_map) in enumerate(self.moments, start=1):
                frame, stamp_ns = world.frame(true), start_ns + number * PERIOD_NS
                odom = odom_in_map if has_odom else Pose()
                bag.write_tf = lambda pose, at_ns, odom=odom: write_tf(pose, at_ns, odom)
                given = in_odom if has_odom else odom_in_map @ in_odom
                bag.write(frame.color, frame.depth_m, CAMERA, given, stamp_ns)
                publish(bag, stamp_ns)
        return path


def replayed(bag, map_path, world=HALL, **settings):
    settings = Settings(**settings)
    return replay(open_recording(bag, settings.input), map_path, settings, world.models)


def errors_m(scene, world=HALL):
    """Return how far each block's object is from its place. It must be there once, unchanged."""
    errors = []
    for block in world.blocks:
        found = of_class(scene, block.label)
        assert len(found) == 1, (block.label, [item.box.center for item in found])
        errors.append(np.linalg.norm(found[0].box.center - np.add(block.low, block.high) / 2))
    assert [item.object_id for item in scene.objects if item.confirmed and item.history] == []
    return np.array(errors)
