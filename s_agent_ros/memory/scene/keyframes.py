"""The stored keyframes of a map."""

import hashlib
import json
import math
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property, lru_cache

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.grid_index import GridIndex
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.detection.crops import crop
from s_agent_ros.perception.detection.features import BoxFeatures
from s_agent_ros.perception.observation import Observation, View
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.codecs.images import decode_color_file, decode_depth_file, encode_depth_png
from s_agent_ros.sensors.frame import Odometry

_DEPTH_GRIDS_CACHED = 200
_IMAGES_REMEMBERED = 20_000
_MIN_DEPTH_SHARE = 0.05


class EvictedError(InputError):
    """Only a reader that works beside the mapper meets this."""

    def __init__(self) -> None:
        super().__init__("Mapping has replaced a keyframe that the question needed. Ask again.")


class Keyframes:
    """Holds every pose in memory, and reads images from the file when they are needed."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        query = (
            "SELECT id, stamp_ns, pose_json, intrinsics_json, floor_z_m, odometry_json, "
            "depth_source FROM keyframes ORDER BY id"
        )
        self.views = {keyframe_id: _view_from(*row) for keyframe_id, *row in db.execute(query)}
        """In the order in which they were taken."""
        self._depth_m = lru_cache(_DEPTH_GRIDS_CACHED)(self._read_depth)

    @property
    def latest_id(self) -> int:
        """The latest keyframe is never evicted, so no id is given out twice."""
        return next(reversed(self.views), 0)

    def add(self, observation: Observation) -> int:
        view, keyframe_id = observation.view, self.latest_id + 1
        odometry = view.odometry and [view.odometry.run_ns, pose_numbers(view.odometry.pose)]
        self._db.execute(
            "INSERT INTO keyframes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                keyframe_id,
                view.stamp_ns,
                json.dumps(pose_numbers(view.pose)),
                json.dumps(asdict(view.intrinsics)),
                view.floor_z_m,
                observation.color_jpeg,
                observation.depth_png,
                json.dumps(odometry),
                view.depth_source,
            ),
        )
        if features := observation.features:
            row = keyframe_id, features.model, features.to_bytes()
            self._db.execute("INSERT INTO features VALUES (?, ?, ?)", row)
        self._db.execute(
            "INSERT INTO mapped_images VALUES (?, ?)", (keyframe_id, _digest(observation))
        )
        oldest_id = keyframe_id - _IMAGES_REMEMBERED
        self._db.execute("DELETE FROM mapped_images WHERE keyframe_id <= ?", (oldest_id,))
        self.views[keyframe_id] = view
        self._places.put(keyframe_id, view.pose.position)
        return keyframe_id

    def has_mapped(self, observation: Observation) -> bool:
        """Whether this very image, with this stamp and pose, became a keyframe, evicted or not."""
        query = "SELECT 1 FROM mapped_images WHERE digest = ?"
        return bool(self._db.execute(query, (_digest(observation),)).fetchone())

    def move(self, keyframe_id: int, pose: Pose) -> None:
        view = self.views[keyframe_id] = self.views[keyframe_id].at(pose)
        self._places.put(keyframe_id, pose.position)
        self._db.execute(
            "UPDATE keyframes SET pose_json = ?, floor_z_m = ? WHERE id = ?",
            (json.dumps(pose_numbers(pose)), view.floor_z_m, keyframe_id),
        )

    def rescale(self, factor: float) -> None:
        for keyframe_id, view in self.views.items():
            pose = view.pose.stretched(factor)
            floor_z_m = view.floor_z_m and view.floor_z_m * factor
            self.views[keyframe_id] = replace(view, pose=pose, floor_z_m=floor_z_m)
            self.move(keyframe_id, pose)
            depth_png = encode_depth_png(self._read_depth(keyframe_id) * factor)
            query = "UPDATE keyframes SET depth_png = ? WHERE id = ?"
            self._db.execute(query, (depth_png, keyframe_id))
        self._depth_m.cache_clear()

    def remove(self, keyframe_id: int) -> None:
        for table, key in (
            ("sightings", "keyframe_id"),
            ("features", "keyframe_id"),
            ("keyframes", "id"),
        ):
            self._db.execute(f"DELETE FROM {table} WHERE {key} = ?", (keyframe_id,))
        del self.views[keyframe_id]
        self._places.discard(keyframe_id)

    def near(self, place: Floats, reach_m: float) -> list[int]:
        """At least those taken within `reach_m` of it, in order."""
        return sorted(self._places.near(place, reach_m))

    def latest_of_run(self, run_ns: int, before_ns: float = math.inf) -> View | None:
        earlier = (it for it in reversed(self.views.values()) if it.stamp_ns < before_ns)
        return next((it for it in earlier if it.odometry and it.odometry.run_ns == run_ns), None)

    def of_run(self, run_ns: int) -> list[int]:
        """Those that one run of odometry posed."""
        return [
            keyframe_id
            for keyframe_id, view in self.views.items()
            if view.odometry and view.odometry.run_ns == run_ns
        ]

    def depth(self, keyframe_id: int) -> DepthView:
        return self.views[keyframe_id].with_depth(self._depth_m(keyframe_id))

    def shows_enough(self, keyframe_id: int) -> bool:
        """Whether it has the depth for finding nothing in it to mean anything."""
        return bool(np.isfinite(self._depth_m(keyframe_id)).mean() >= _MIN_DEPTH_SHARE)

    def view(self, keyframe_id: int) -> View:
        return self.views[keyframe_id]

    def color(self, keyframe_id: int) -> Pixels:
        return decode_color_file(self._file("color_jpeg", keyframe_id))

    def crop(self, keyframe_id: int, bbox: Bbox) -> Pixels:
        return crop(self.color(keyframe_id), bbox, self.views[keyframe_id].pose)

    def features(self, model: str) -> Iterator[tuple[int, BoxFeatures]]:
        """Of each keyframe that this detector looked at."""
        query = "SELECT keyframe_id, arrays_npz FROM features WHERE model = ? AND keyframe_id <= ?"
        for keyframe_id, data in self._db.execute(query, (model, self.latest_id)):
            yield keyframe_id, BoxFeatures.from_bytes(data)

    @cached_property
    def _places(self) -> GridIndex[int]:
        places: GridIndex[int] = GridIndex()
        for keyframe_id, view in self.views.items():
            places.put(keyframe_id, view.pose.position)
        return places

    def _read_depth(self, keyframe_id: int) -> Floats:
        return decode_depth_file(self._file("depth_png", keyframe_id))

    def _file(self, column: str, keyframe_id: int) -> bytes:
        query = f"SELECT {column} FROM keyframes WHERE id = ?"
        if (row := self._db.execute(query, (keyframe_id,)).fetchone()) is None:
            raise EvictedError
        return row[0]


def _view_from(
    stamp_ns: int,
    pose: str,
    intrinsics: str,
    floor_z_m: float | None,
    odometry: str,
    depth_source: DepthSource,
) -> View:
    run = json.loads(odometry)
    return View(
        stamp_ns,
        pose_from(json.loads(pose)),
        Intrinsics(**json.loads(intrinsics)),
        floor_z_m,
        run and Odometry(run[0], pose_from(run[1])),
        depth_source,
    )


def _digest(observation: Observation) -> int:
    view = observation.view
    where = repr((view.stamp_ns, np.round(view.pose.position, 3).tolist()))
    digest = hashlib.blake2b(where.encode() + observation.color_jpeg, digest_size=7)
    return int.from_bytes(digest.digest(), "big")


def pose_numbers(pose: Pose) -> list[float]:
    """x, y, z, then the quaternion's x, y, z, w."""
    return [*pose.position.tolist(), *pose.quaternion_xyzw]


def pose_from(numbers: list[float]) -> Pose:
    return Pose.from_quaternion(numbers[:3], numbers[3:])
