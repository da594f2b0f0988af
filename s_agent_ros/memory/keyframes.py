"""The stored keyframes of a map."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.crops import crop
from s_agent_ros.perception.features import BoxFeatures
from s_agent_ros.perception.observation import Observation, View
from s_agent_ros.sensors.codecs import decode_color_file, decode_depth_file

_DEPTH_GRIDS_CACHED = 400


class Keyframes:
    """Holds every pose in memory, and reads images from the file when they are needed."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        rows = db.execute(
            "SELECT id, stamp_ns, pose_json, intrinsics_json, floor_z_m FROM keyframes"
        )
        self.views = {
            keyframe_id: View(
                at_ns, pose_from(json.loads(pose)), Intrinsics(**json.loads(k)), floor
            )
            for keyframe_id, at_ns, pose, k, floor in rows
        }
        self.depth = lru_cache(_DEPTH_GRIDS_CACHED)(self._read_depth)

    def add(self, observation: Observation) -> int:
        view, keyframe_id = observation.view, max(self.views, default=0) + 1
        self._db.execute(
            "INSERT INTO keyframes VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                keyframe_id,
                view.stamp_ns,
                json.dumps(pose_numbers(view.pose)),
                json.dumps(asdict(view.intrinsics)),
                view.floor_z_m,
                observation.color_jpeg,
                observation.depth_png,
            ),
        )
        if features := observation.features:
            row = keyframe_id, features.model, features.to_bytes()
            self._db.execute("INSERT INTO features VALUES (?, ?, ?)", row)
        self.views[keyframe_id] = view
        return keyframe_id

    def view(self, keyframe_id: int) -> View:
        return self.views[keyframe_id]

    def color(self, keyframe_id: int) -> Pixels:
        query = "SELECT color_jpeg FROM keyframes WHERE id = ?"
        return decode_color_file(self._db.execute(query, (keyframe_id,)).fetchone()[0])

    def crop(self, keyframe_id: int, bbox: Bbox) -> Pixels:
        return crop(self.color(keyframe_id), bbox, self.views[keyframe_id].pose)

    def features(self, model: str) -> Iterator[tuple[int, BoxFeatures]]:
        """Of each keyframe that this detector looked at."""
        query = "SELECT keyframe_id, arrays_npz FROM features WHERE model = ? AND keyframe_id <= ?"
        for keyframe_id, data in self._db.execute(query, (model, max(self.views, default=0))):
            yield keyframe_id, BoxFeatures.from_bytes(data)

    def _read_depth(self, keyframe_id: int) -> DepthView:
        query = "SELECT depth_png FROM keyframes WHERE id = ?"
        depth_m = decode_depth_file(self._db.execute(query, (keyframe_id,)).fetchone()[0])
        view = self.views[keyframe_id]
        return DepthView(view.pose, view.intrinsics, depth_m)


def pose_numbers(pose: Pose) -> list[float]:
    """x, y, z, then the quaternion's x, y, z, w."""
    return [*pose.position.tolist(), *pose.quaternion_xyzw]


def pose_from(numbers: list[float]) -> Pose:
    return Pose.from_quaternion(numbers[:3], numbers[3:])
