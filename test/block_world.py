"""A room of coloured blocks with exact depth, and stand-in models that know them by colour.

It tests the logic of masks, fusion and replay quickly. test_recordings.py has the real thing.
"""

from typing import NamedTuple

import numpy as np

from s_agent_ros.evaluation.bag_writer import BagWriter
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.detection import Candidates
from s_agent_ros.perception.models import Models
from s_agent_ros.sensors.frame import Frame

CAMERA = Intrinsics(150, 150, 99.5, 74.5, 200, 150)
COLORS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0), (255, 0, 255)]


class Block(NamedTuple):
    label: str
    low: tuple
    high: tuple


def orbit(center, radius_m=2.0, count=10):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False) + 0.1
    offsets = np.column_stack([radius_m * np.cos(angles), radius_m * np.sin(angles), [1.1] * count])
    return [Pose.looking_at(center + offset, center) for offset in offsets]


class BlockWorld:
    def __init__(self, *blocks, floor_z_m=0.0):
        self.blocks = blocks
        self.floor_z_m = floor_z_m
        self.classified_crops = 0
        self.models = Models(self.detect, self.classify)

    def frame(self, pose, stamp_ns=0):
        shape = CAMERA.height, CAMERA.width
        rays = CAMERA.back_project(np.ones(shape)) @ pose.rotation.T
        color = np.full((*shape, 3), 128, np.uint8)
        with np.errstate(all="ignore"):
            depth_m = (self.floor_z_m - pose.position[2]) / rays[..., 2]
            depth_m[depth_m <= 0] = np.inf
            for block, paint in zip(self.blocks, COLORS, strict=False):
                to_low, to_high = ((side - pose.position) / rays for side in block[1:])
                enters = np.minimum(to_low, to_high).max(axis=2)
                hit = (enters < np.maximum(to_low, to_high).min(axis=2)) & (enters > 0)
                hit &= enters < depth_m
                depth_m[hit], color[hit] = enters[hit], paint
        depth_m[depth_m > 20] = np.nan
        return Frame(stamp_ns, "map", pose, CAMERA, color, depth_m.astype(np.float32))

    def record(self, path, poses):
        with BagWriter(path, jpeg_quality=100) as bag:
            for number, pose in enumerate(poses, start=1):
                frame = self.frame(pose)
                bag.write(frame.color, frame.depth_m, CAMERA, pose, number * 200_000_000)
        return path

    def detect(self, color):
        labels = sorted({block.label for block in self.blocks})
        boxes, scores = [], []
        for block, painted in zip(self.blocks, self._painted(color), strict=True):
            rows, columns = np.nonzero(painted)
            if len(rows) > 30:
                boxes.append([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
                scores.append([0.6 * (label == block.label) for label in labels])
        return Candidates(np.reshape(boxes, (-1, 4)), np.reshape(scores, (-1, len(labels))), labels)

    def classify(self, crops):
        self.classified_crops += len(crops)
        shown = [np.argmax([painted.sum() for painted in self._painted(crop)]) for crop in crops]
        return [{self.blocks[index].label: 0.5} for index in shown]

    def _painted(self, image):
        paints = COLORS[: len(self.blocks)]
        return [np.abs(image.astype(int) - paint).max(axis=2) < 60 for paint in paints]
