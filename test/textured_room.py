"""The block world with a pattern on every surface, so that images can be matched."""

import cv2
import numpy as np
from block_world import Block, BlockWorld, rays_of

from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.capture import Capture, EncodedImage
from s_agent_ros.sensors.neighbours import NeighbourBuffer

CAMERA = Intrinsics(300, 300, 199.5, 149.5, 400, 300)
PINHOLE = (300, 300, 199.5, 149.5)
SOFA = Block("sofa", (-0.9, -0.35, 0), (0.7, 0.35, 0.8))
CHAIR = Block("chair", (1.0, -0.7, 0), (1.5, -0.2, 0.9))
PERIOD_NS = 200_000_000

_PATTERN = np.random.default_rng(0).uniform(0, 55, (64, 64, 64))


class TexturedWorld(BlockWorld):
    def render(self, pose, rays):
        color, depth_m = super().render(pose, rays)
        points = pose.apply(rays * depth_m[..., None])
        shades = [
            _PATTERN[tuple(np.moveaxis(np.floor(points / cell_m + 0.37).astype(int) % 64, -1, 0))]
            for cell_m in (0.07, 0.19)
        ]
        shade = cv2.GaussianBlur(np.mean(shades, axis=0), (0, 0), 0.7)
        return (0.78 * color + shade[..., None]).astype(np.uint8), depth_m

    def view(self, pose):
        return self.render(pose, rays_of(CAMERA))


WORLD = TexturedWorld(SOFA, CHAIR, walls=((-2.8, -3.2), (3.2, 1.4)))


def arc(count=30, sweep_deg=80):
    """A walk past the sofa and the chair, at 1.5 m."""
    angles = np.radians(np.linspace(-sweep_deg / 2, sweep_deg / 2, count) - 90)
    eyes = np.column_stack([0.3 + 2.4 * np.cos(angles), 2.4 * np.sin(angles), [1.5] * count])
    return [Pose.looking_at(eye, (0.3 + 0.2 * eye[0], 0, 0.3)) for eye in eyes]


def pan(count=20):
    return [Pose.looking_at((0, -2.4, 1.5), (x, 0, 0.3)) for x in np.linspace(-1.2, 1.2, count)]


def capture(color, pose, stamp_ns, depth_m=None):
    depth = None if depth_m is None else EncodedImage(stamp_ns, "", depth_m.copy)
    return Capture(EncodedImage(stamp_ns, "", color.copy), depth, Calibration(CAMERA), "map", pose)


def frames(poses, told=lambda pose: pose, sensed=lambda color, depth_m: None):
    """With their neighbours. `told` alters a pose, and `sensed` gives a sensor's depth."""
    captures = [
        capture(color, told(pose), number * PERIOD_NS, sensed(color, depth_m))
        for number, pose in enumerate(poses)
        for color, depth_m in [WORLD.view(pose)]
    ]
    return [it.decode() for it in NeighbourBuffer().with_neighbours(captures)]
