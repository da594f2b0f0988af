"""Reading and writing Scene Memory in a map file."""

import hashlib
import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.cloud import Cloud
from s_agent_ros.geometry.grid_index import GridIndex
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.keyframes import Keyframes, pose_from, pose_numbers
from s_agent_ros.memory.scene.object_list import ObjectRecord
from s_agent_ros.memory.scene.snapshot import Outline, Scene, SceneObject, SearchRecord
from s_agent_ros.memory.storage.map_file import (
    open_map,
    shadow_scene_tables,
    sole_writer,
    storage_errors,
)
from s_agent_ros.memory.tracking.history import Edits, TrackHistory
from s_agent_ros.memory.tracking.track import QueryLabels, Track, TrackedSighting
from s_agent_ros.memory.tracking.track_index import TrackIndex
from s_agent_ros.provenance import Provenance
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_LOOKUPS = TypeAdapter(dict[str, SearchRecord])
_REGIONS = TypeAdapter(dict[str, Outline])
_POINT_TYPE = "<f8"
_SIGHTING_COLUMNS = (
    "keyframe_id, number, track_id, bbox_json, is_cut_off, scores_json, second_opinion_json, "
    "quality, mask_png, depth_source"
)


def read_scene(path: Path) -> Scene:
    """A consistent snapshot, even while another process is mapping."""
    with closing(open_map(path)) as db, storage_errors(path):
        db.execute("BEGIN")
        return _scene(db, _objects(db))


def check_writable(path: Path, frame: str, origin: str) -> None:
    """Refuse early, and without creating it, a map that could not take data in `frame`."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot create the map {path}: its folder does not exist.")
    if path.exists():
        with closing(open_map(path, create=True)) as db, storage_errors(path), sole_writer(path):
            _check_frame(db, path, frame, origin)
            check_has_scale(path, _provenance(db))


def check_has_scale(path: Path, provenance: Provenance) -> None:
    if not provenance.has_scale:
        raise InputError(f"{path} has no scale, so metres would not fit it. See `s-agent scale`.")


def id_stem(class_name: str) -> str:
    return "_".join(class_name.lower().split())


class SceneStore:
    """The one writer of a map's Scene Memory. It creates the map if there is none."""

    def __init__(self, path: Path, *, draft: bool = False) -> None:
        """A `draft` starts from the map but never writes to it, so it works beside the writer."""
        self.path = path
        with ExitStack() as resources, storage_errors(path):
            self._db = resources.enter_context(closing(open_map(path, create=not draft)))
            if draft:
                shadow_scene_tables(self._db)
            else:
                resources.enter_context(sole_writer(path))
            self._load()
            self.close = resources.pop_all().close

    @classmethod
    def existing(cls, path: Path) -> "SceneStore":
        """It does not create the map that a mistyped path names."""
        open_map(path).close()
        return cls(path)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it reaches the file, or none of it does and the store is as it was."""
        with storage_errors(self.path):
            try:
                with self._db:
                    yield
            except BaseException:
                self._load()
                raise

    def scene(self) -> Scene:
        with storage_errors(self.path):
            return _scene(self._db, self.objects)

    def check_frame(self, frame: str, origin: str) -> None:
        _check_frame(self._db, self.path, frame, origin)

    def set_frame(self, frame: str) -> None:
        self._set_property("frame", frame)

    def set_provenance(self, provenance: Provenance) -> None:
        self._set_property("provenance", asdict(provenance))
        self.provenance = provenance

    def usable(self, vocabulary: Vocabulary) -> Vocabulary:
        """A map without scale cannot hold a label against a thing's size."""
        return vocabulary if self.provenance.has_scale else vocabulary.without_sizes()

    def set_camera_pose(self, pose: Pose) -> None:
        self._set_property("camera_pose", pose_numbers(pose))

    def set_floor(self, floor_z_m: float) -> None:
        self._set_property("floor_z_m", floor_z_m)

    def move_keyframes(self, poses: Mapping[int, Pose]) -> None:
        """The camera's latest pose goes along with the latest keyframe."""
        if pose := poses.get(latest_id := self.keyframes.latest_id):
            shift = pose @ self.keyframes.view(latest_id).pose.inverse()
            self.set_camera_pose(shift @ pose_from(_property(self._db, "camera_pose", None)))
        for keyframe_id, pose in poses.items():
            self.keyframes.move(keyframe_id, pose)
        self._next_number("correction")

    def rescale(self, factor: float) -> None:
        """The caller describes the tracks anew, which saves them."""
        scene = self.scene()
        self.keyframes.rescale(factor)
        for track in self.tracks.values():
            track.surface, track.fringe = (
                Cloud(track.surface.points * factor),
                track.fringe * factor,
            )
        if pose := scene.camera_pose:
            self.set_camera_pose(pose.stretched(factor))
        if scene.floor_z_m is not None:
            self.set_floor(scene.floor_z_m * factor)
        regions = scene.regions.items()
        self.set_regions(
            {it: tuple((x * factor, y * factor) for x, y in own) for it, own in regions}
        )
        # What was glimpsed is placed in the old unit, and a search may fare otherwise with sizes.
        self._set_property("lookups", {})
        self._next_number("correction")

    def start_visit(self, stamp_ns: int) -> None:
        self._set_property("visit_start_ns", stamp_ns)

    def set_regions(self, regions: Mapping[str, Outline]) -> None:
        self._set_property("regions", regions)

    def tracks_seen_in(self, keyframe_id: int) -> list[Track]:
        """As they were last saved."""
        query = "SELECT DISTINCT track_id FROM sightings WHERE keyframe_id = ?"
        return [self.tracks[track_id] for (track_id,) in self._db.execute(query, (keyframe_id,))]

    def imports_near(self, place: Floats, reach_m: float) -> list[SceneObject]:
        return [self.objects[name] for name in sorted(self._imports.near(place, reach_m))]

    def new_sighting_number(self, keyframe_id: int) -> int:
        """For a sighting that is added to a keyframe afterwards."""
        query = "SELECT coalesce(max(number), 0) FROM sightings WHERE keyframe_id = ?"
        highest = self._db.execute(query, (keyframe_id,)).fetchone()[0]
        return highest + self._next_number("added sighting")

    def note_lookup(self, words: str, lookup: SearchRecord) -> None:
        self._set_property("lookups", _property(self._db, "lookups", {}) | {words: asdict(lookup)})

    def count_search(self, labels: tuple[str, ...], glimpsed: tuple[str, ...]) -> None:
        """Note that one more keyframe was searched for these, and showed those without depth."""
        for key, seen in (("searches", labels), ("glimpses", glimpsed)):
            self._set_property(key, Counter(_property(self._db, key, {})) + Counter(seen))

    def new_object_id(self, class_name: str) -> str:
        """Such as 'coffee_machine_2'. No number is given out twice."""
        stem = id_stem(class_name)
        while True:
            object_id = f"{stem}_{self._next_number(f'id of {stem}')}"
            if object_id not in self.objects and object_id not in self._former_ids:
                return object_id

    def new_track_id(self) -> int:
        return self._next_number("track")

    def save_object(self, item: SceneObject, track: Track | None = None) -> None:
        if track:
            self.forget_object_of(track)
            self._save_track(track)
            self.tracks.note_saved(track, item.class_name if item.confirmed else None)
        is_listed = not (track and (track.edits.deleted_as or track.life.is_superseded))
        record_json = ObjectRecord.of(item).model_dump_json(by_alias=True)
        self._db.execute(
            "INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?)",
            (item.object_id, track and track.id, record_json, is_listed),
        )
        # As rounded in the file, so that answers are the same after a restart.
        self._hold(_object_from(record_json))

    def remove_track(self, track: Track) -> None:
        self.forget_object_of(track)
        self._db.execute("DELETE FROM sightings WHERE track_id = ?", (track.id,))
        self._db.execute("DELETE FROM tracks WHERE id = ?", (track.id,))
        self.tracks.pop(track.id, None)

    def _load(self) -> None:
        self.provenance = _provenance(self._db)
        self.keyframes = Keyframes(self._db)
        self.objects: dict[str, SceneObject] = {}
        self.tracks = TrackIndex()
        self._imports: GridIndex[str] = GridIndex()
        self._former_ids: set[str] = set()
        for item in _objects(self._db).values():
            self._hold(item)
        for track in read_tracks(self._db):
            item = self.objects[track.object_id]
            self.tracks.note_saved(track, item.class_name if item.confirmed else None)

    def _hold(self, item: SceneObject) -> None:
        self.objects[item.object_id] = item
        self._former_ids.update(item.former_ids)
        self._imports.discard(item.object_id)
        if item.source == "import":
            self._imports.put(item.object_id, item.box.bounds)

    def _save_track(self, track: Track) -> None:
        points = (it.astype(_POINT_TYPE).tobytes() for it in (track.surface.points, track.fringe))
        records = (it.model_dump_json() for it in (track.query_labels, track.life, track.edits))
        row = track.id, *points, *records
        self._db.execute("INSERT OR REPLACE INTO tracks VALUES (?, ?, ?, ?, ?, ?)", row)
        self._db.execute("DELETE FROM sightings WHERE track_id = ?", (track.id,))
        self._db.executemany(
            f"INSERT OR REPLACE INTO sightings ({_SIGHTING_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?)",
            (_sighting_row(sighting, track.id) for sighting in track.sightings),
        )

    def forget_object_of(self, track: Track) -> None:
        query = "SELECT object_id FROM objects WHERE track_id = ?"
        for (object_id,) in self._db.execute(query, (track.id,)).fetchall():
            self.remove_object(object_id)

    def remove_object(self, object_id: str) -> None:
        self._db.execute("DELETE FROM objects WHERE object_id = ?", (object_id,))
        del self.objects[object_id]
        self._imports.discard(object_id)

    def _next_number(self, counter: str) -> int:
        number = _property(self._db, f"last {counter}", 0) + 1
        self._set_property(f"last {counter}", number)
        return number

    def _set_property(self, key: str, value: object) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO properties VALUES (?, ?)", (key, json.dumps(value))
        )


def _check_frame(db: sqlite3.Connection, path: Path, frame: str, origin: str) -> None:
    if (own := _property(db, "frame", frame)) != frame:
        raise InputError(
            f"{path} is mapped in the frame '{own}', but {origin} is in '{frame}'. "
            "Use another map file."
        )


def _property(db: sqlite3.Connection, key: str, default: Any) -> Any:
    row = db.execute("SELECT value_json FROM properties WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else default


def _provenance(db: sqlite3.Connection) -> Provenance:
    return Provenance(**_property(db, "provenance", {}))


def _objects(db: sqlite3.Connection) -> dict[str, SceneObject]:
    rows = db.execute("SELECT object_id, record_json FROM objects")
    return {name: _object_from(record_json) for name, record_json in rows}


def _object_from(record_json: str) -> SceneObject:
    digest = hashlib.blake2b(record_json.encode(), digest_size=8).digest()
    return ObjectRecord.model_validate_json(record_json).to_object(digest)


def _scene(db: sqlite3.Connection, objects: dict[str, SceneObject]) -> Scene:
    camera_pose = _property(db, "camera_pose", None)
    query = "SELECT id, stamp_ns, depth_source FROM keyframes ORDER BY id DESC LIMIT 1"
    depth_source: Any
    latest_id, latest_ns, depth_source = db.execute(query).fetchone() or (0, None, "sensor")
    unlisted = {name for (name,) in db.execute("SELECT object_id FROM objects WHERE NOT is_listed")}
    listed = (item for name, item in objects.items() if name not in unlisted)
    return Scene(
        frame=_property(db, "frame", ""),
        # By length first, so that chair_2 comes before chair_10.
        objects=tuple(
            sorted(listed, key=lambda it: (it.class_name, len(it.object_id), it.object_id))
        ),
        keyframe_count=db.execute("SELECT count(*) FROM keyframes").fetchone()[0],
        searches=_property(db, "searches", {}),
        camera_pose=camera_pose and pose_from(camera_pose),
        glimpses=_property(db, "glimpses", {}),
        floor_z_m=_property(db, "floor_z_m", None),
        lookups=_LOOKUPS.validate_python(_property(db, "lookups", {})),
        regions=_REGIONS.validate_python(_property(db, "regions", {})),
        keyframes_taken=latest_id,
        correction_count=_property(db, "last correction", 0),
        latest_ns=latest_ns,
        depth_source=depth_source,
        visit_start_ns=_property(db, "visit_start_ns", 0),
        provenance=_provenance(db),
    )


def _sighting_row(sighting: TrackedSighting, track_id: int) -> tuple[object, ...]:
    return (
        sighting.keyframe_id,
        sighting.number,
        track_id,
        json.dumps(sighting.bbox),
        sighting.is_cut_off,
        json.dumps(sighting.scores),
        json.dumps(sighting.classifier_scores),
        sighting.quality,
        sighting.mask_png,
        sighting.depth_source,
    )


def read_surfaces(db: sqlite3.Connection, object_ids: Collection[str]) -> dict[str, Floats]:
    rows = db.execute("SELECT object_id, surface FROM objects JOIN tracks ON id = track_id")
    return {name: _points(blob) for name, blob in rows.fetchall() if name in object_ids}


def _points(blob: bytes) -> Floats:
    return np.frombuffer(blob, _POINT_TYPE).reshape(-1, 3)


def read_tracks(db: sqlite3.Connection, object_id: str | None = None) -> Iterator[Track]:
    """All of them, or that of one object."""
    wanted = "JOIN objects USING (track_id) WHERE :id IS NULL OR object_id = :id"
    sightings = defaultdict(list)
    for row in db.execute(
        f"SELECT {_SIGHTING_COLUMNS} FROM sightings {wanted} ORDER BY keyframe_id, number",
        {"id": object_id},
    ):
        keyframe_id, number, track_id, bbox, is_cut_off, scores, opinion, quality, mask, source = (
            row
        )
        sightings[track_id].append(
            TrackedSighting(
                keyframe_id,
                number,
                tuple(json.loads(bbox)),
                bool(is_cut_off),
                json.loads(scores),
                quality,
                mask,
                json.loads(opinion),
                source,
            )
        )
    tracks = (
        "(SELECT id AS track_id, lessons_json, life_json, edits_json, surface, fringe FROM tracks)"
    )
    query = f"SELECT object_id, t.* FROM {tracks} AS t {wanted} ORDER BY track_id"
    for name, track_id, query_labels, life, edits, *blobs in db.execute(query, {"id": object_id}):
        surface, fringe = map(_points, blobs)
        track = Track(track_id, sightings[track_id], surface, fringe, name)
        track.query_labels = QueryLabels.model_validate_json(query_labels)
        track.life, track.edits = (
            TrackHistory.model_validate_json(life),
            Edits.model_validate_json(edits),
        )
        yield track
