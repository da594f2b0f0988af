"""Driving a camera through a flat, and mapping what it sees."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import shapely

from s_agent_ros.api.arrays import capture_from_arrays
from s_agent_ros.api.frame_feed import FrameFeed
from s_agent_ros.evaluation.flats.layout import Block, TrueStorey, shortest_way
from s_agent_ros.evaluation.flats.seeded_flat import Flat
from s_agent_ros.evaluation.sensor_noise import SensorNoise
from s_agent_ros.geometry.arrays import Floats, Ints, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.geometry.roadmap import points_along
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.perception.detection.features import BoxFeatures, Embedding
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.models.loading import Models
from s_agent_ros.perception.observation import LabelScores
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.settings import Settings

_CAMERA = Intrinsics(150, 150, 119.5, 89.5, 240, 180)
_TILT_DEG = 8.0
_STEP_M = 0.5
_TURN_DEG = 30.0
_CARRIER_RADIUS_M = 0.25
_MAX_RANGE_M = 8.0
_GREY = 128
_MIN_DETECTED_PIXELS = 150


def tour(storey: TrueStorey, camera_height_m: float) -> Iterator[Pose]:
    """Yield the poses of a drive into each room, with a turn there, and along the corridor."""
    free = storey.free_floor(_CARRIER_RADIUS_M)
    corridor, *rooms = (room.floor for room in storey.rooms)
    corners = shapely.get_coordinates(corridor.buffer(-0.5, join_style="mitre"))
    along = corners.sum(axis=1)
    middles = sorted(room.centroid.coords[0] for room in rooms)
    stops = np.array([corners[along.argmin()], *middles, corners[along.argmax()]])
    eye_z_m, yaw_rad = storey.floor_z_m + camera_height_m, 0.0
    turn_rad = np.radians(_TURN_DEG)
    for start, goal in pairwise([stops[0], *stops]):
        way = shortest_way(free, start, goal)
        places = points_along(way, _STEP_M) if way is not None else np.zeros((0, 2))
        for place, ahead in pairwise(places):
            wanted_rad = np.arctan2(*(ahead - place)[::-1])
            while True:
                rest_rad = (wanted_rad - yaw_rad + np.pi) % (2 * np.pi) - np.pi
                yaw_rad += np.clip(rest_rad, -turn_rad, turn_rad)
                yield _camera_pose(place, eye_z_m, yaw_rad)
                if abs(rest_rad) <= turn_rad:
                    break
        for _ in range(round(360 / _TURN_DEG)):
            yaw_rad += turn_rad
            yield _camera_pose(goal, eye_z_m, yaw_rad)


def _camera_pose(place: Floats, z_m: float, yaw_rad: float) -> Pose:
    eye = np.array([*place, z_m])
    ahead = np.cos(yaw_rad), np.sin(yaw_rad), -np.tan(np.radians(_TILT_DEG))
    return Pose.looking_at(eye, eye + ahead)


class BlockCamera:
    """Renders blocks in flat colours, and stands in for the models, which know each by its colour.

    Finding rooms and routes takes only depth, so the benchmark leaves out what the real models
    would miss.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._corners = np.array([(block.low, block.high) for block in blocks], np.float32)
        self._labels = sorted({block.label or "wall" for block in blocks})
        self._labelled = [number for number, block in enumerate(blocks) if block.label]
        self._palette = np.full((len(blocks), 3), _GREY, np.uint8)
        for order, number in enumerate(self._labelled):
            self._palette[number] = 255, 20 + 30 * (order % 8), 20 + 30 * (order // 8 % 8)
        rows, columns = np.indices((_CAMERA.height, _CAMERA.width))
        self._rays = _CAMERA.unproject(columns, rows, np.ones(rows.shape))
        self.models = Models(self._detect, self._classify, self._encode)

    def render(self, pose: Pose) -> tuple[Pixels, Floats, Floats]:
        """Return the colour, the depth, and the cosine at which each ray meets its surface."""
        rays = np.ascontiguousarray((self._rays @ pose.rotation.T).transpose(2, 0, 1), np.float32)
        steps = 1 / np.where(rays == 0, np.float32(1e-9), rays)
        offsets = self._corners - pose.position.astype(np.float32)
        gaps_m = np.linalg.norm(np.maximum(offsets[:, 0], -offsets[:, 1]).clip(0), axis=1)
        is_ahead = (offsets * pose.rotation[:, 2]).max(axis=1).sum(axis=1) > 0
        depth_m = np.full(rays.shape[1:], np.inf, np.float32)
        numbers, axes = np.zeros((2, *depth_m.shape), int)
        for number in np.flatnonzero(is_ahead & (gaps_m < _MAX_RANGE_M)):
            to_low, to_high = offsets[number][..., None, None] * steps
            entries = np.minimum(to_low, to_high)
            enters = entries.max(axis=0)
            hit = (enters > 0) & (enters < depth_m)
            hit &= enters < np.maximum(to_low, to_high).min(axis=0)
            depth_m[hit], numbers[hit], axes[hit] = enters[hit], number, entries[:, hit].argmax(0)
        cosines = np.abs(np.take_along_axis(rays, axes[None], 0)[0]) / np.linalg.norm(rays, axis=0)
        return self._palette[numbers], depth_m.clip(max=2 * _MAX_RANGE_M), cosines

    def _shown(self, color: Pixels) -> Ints:
        """Return the number of the labelled block in each pixel, or -1."""
        steps = np.rint((color[..., 1:].astype(int) - 20) / 30).astype(int).clip(0, 7)
        numbers = np.array([*self._labelled, *[-1] * 64])[steps @ (1, 8)]
        return np.where(color[..., 0] > (_GREY + 255) // 2, numbers, -1)

    def _detect(self, color: Pixels) -> DetectorOutput:
        shown, boxes, scores = self._shown(color), [], []
        numbers, counts = np.unique(shown[shown >= 0], return_counts=True)
        for number in numbers[counts >= _MIN_DETECTED_PIXELS]:
            left, top, width, height = cv2.boundingRect((shown == number).view(np.uint8))
            boxes.append((left, top, left + width, top + height))
            scores.append([0.6 * (label == self._blocks[number].label) for label in self._labels])
        corners = np.reshape(boxes, (-1, 4)).astype(float)
        features = BoxFeatures.of(
            "blocks", corners, np.ones(corners.shape), np.full(len(corners), -10.0)
        )
        table = np.reshape(scores, (len(corners), len(self._labels)))
        return DetectorOutput(corners, table, self._labels, features)

    def _classify(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        all_scores = []
        for crop in crops:
            number = int(np.bincount(self._shown(crop).ravel() + 1).argmax()) - 1
            label = self._blocks[number].label if number >= 0 else "wall"
            all_scores.append(dict.fromkeys(phrases, 0.001) | {label: 0.5})
        return all_scores

    def _encode(self, phrase: str) -> Embedding:
        return Embedding("blocks", np.zeros(4))


def map_flat(flat: Flat, path: Path, settings: Settings, start_ns: int = 0) -> Models:
    """Map each storey through the whole pipeline, with a sensor's noise. Return the models."""
    camera = BlockCamera([block for storey in flat.storeys for block in storey.blocks()])
    poses = (pose for storey in flat.storeys for pose in tour(storey, flat.camera_height_m))
    pinhole = _CAMERA.fx, _CAMERA.fy, _CAMERA.cx, _CAMERA.cy
    noise = SensorNoise(0)
    with open_map(path, create=True) as scene_map:
        feed = FrameFeed(scene_map, camera.models, settings.vocabulary(), settings)
        for number, pose in enumerate(poses):
            color, depth_m, cosines = camera.render(pose)
            depth_m = noise.apply_to_depth(depth_m, color, cosines)
            # A view out of an open door may show nothing at all.
            if not (depth_m > 0).any():
                continue
            noisy_pose, stamp_ns = (
                noise.apply_to_pose(flat.pose @ pose),
                start_ns + number * NS_PER_S,
            )
            feed.add(capture_from_arrays(color, depth_m, noisy_pose, pinhole, stamp_ns, "map"))
        feed.finish()
    return camera.models
