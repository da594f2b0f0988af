"""The map in memory: its keyframes, tracks and objects. It emits what each transaction changes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.grid_index import GridIndex
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.keyframe_set import KeyframeSet
from s_agent_ros.memory.map_changes import MapChanges, MapListener, ObjectEntry
from s_agent_ros.memory.properties import CORRECTION_COUNTER, TRACK_COUNTER, MapProperties
from s_agent_ros.memory.scene.keyframes import ImageSource
from s_agent_ros.memory.scene.object_list import ObjectRecord
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene, SearchRecord
from s_agent_ros.memory.snapshots import Snapshots
from s_agent_ros.memory.structure.identity import moved_anchors
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.memory.tracking.track_index import TrackIndex
from s_agent_ros.perception.observation import View
from s_agent_ros.support.user_files import validation_errors
from s_agent_ros.vocabulary.vocabulary import Vocabulary

# A difference in height counts this many times, so that another storey's keyframes are far away.
_ANCHOR_HEIGHT_WEIGHT = 10


class MapSource(ImageSource, Protocol):
    """Where a map is loaded from, at the start and again after a failed transaction."""

    path: Path

    def load(self) -> MapChanges: ...


def _floor_or_camera_z_m(view: View) -> float:
    return view.pose.position[2] if view.floor_z_m is None else view.floor_z_m


def id_stem(class_name: str) -> str:
    """Return the part of an object id that comes before its number."""
    return "_".join(class_name.lower().split())


class SceneMap:
    """Change it from one thread, and only inside `transaction`. Other threads read snapshots."""

    def __init__(self, source: MapSource, writer: MapListener | None = None) -> None:
        """`writer` stores each transaction. Without one, changes stay in this process."""
        self.path = source.path
        self._source = source
        # The writer comes first, so that no other listener hears of a change that was not stored.
        self._listeners = [writer] if writer else []
        self._changes = MapChanges()
        self.properties = MapProperties()
        self._load()

    def subscribe(self, listener: MapListener) -> None:
        """Give `listener` the whole map now, and the changes of every later transaction."""
        listener(self._contents())
        self._listeners.append(listener)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Emit the block's changes together. If it or the writer fails, undo all of them."""
        try:
            yield
            changes, self._changes = self._changes, MapChanges()
            if changes:
                for listener in self._listeners:
                    listener(changes)
        except BaseException:
            self._changes = MapChanges()
            self._load()
            raise

    def snapshot(self) -> Scene:
        """Build a read-only copy from scratch. A subscribed `Snapshots` keeps one up to date."""
        snapshots = Snapshots()
        snapshots.update(self._contents())
        return snapshots.latest

    # The map as a whole

    def set_properties(self, **values: Any) -> None:
        self.properties = self._changes.properties = replace(self.properties, **values)

    def check_frame(self, frame: str, source: str) -> None:
        self.properties.check_frame(frame, source, self.path)

    def usable_vocabulary(self, vocabulary: Vocabulary) -> Vocabulary:
        """Drop the classes' usual sizes if the map has no scale to compare them with."""
        return vocabulary if self.properties.provenance.has_scale else vocabulary.without_sizes()

    def count_searched_keyframe(self, searched: Iterable[str], glimpsed: Iterable[str]) -> None:
        """Count a keyframe for the labels looked for in it, and for those seen without depth."""
        self.set_properties(
            detector_pass_counts=dict(
                Counter(self.properties.detector_pass_counts) + Counter(searched)
            ),
            glimpse_counts=dict(Counter(self.properties.glimpse_counts) + Counter(glimpsed)),
        )

    def record_search(self, phrase: str, record: SearchRecord) -> None:
        self.set_properties(word_searches={**self.properties.word_searches, phrase: record})

    def move_keyframes(self, poses: Mapping[int, Pose]) -> None:
        """Give keyframes corrected poses. The camera's pose moves with the latest keyframe."""
        latest_id, camera_pose = self.keyframes.latest_id, self.properties.camera_pose
        if camera_pose and latest_id in poses:
            shift = poses[latest_id] @ self.keyframes.view(latest_id).pose.inverse()
            self.set_properties(camera_pose=shift @ camera_pose)
        self._move_anchors(poses)
        for keyframe_id, pose in poses.items():
            self.keyframes.move(keyframe_id, pose)
        self.next_number(CORRECTION_COUNTER)

    def _move_anchors(self, poses: Mapping[int, Pose]) -> None:
        """Move each anchor as the nearest keyframe of its storey is about to move."""
        views = self.keyframes.views
        if not (views and self.properties.anchors):
            return
        keyframe_ids = list(views)
        feet = np.array(
            [(*view.pose.position[:2], _floor_or_camera_z_m(view)) for view in views.values()]
        )

        def move(point: Floats) -> Floats:
            offsets = (feet - point) * (1, 1, _ANCHOR_HEIGHT_WEIGHT)
            nearest_id = keyframe_ids[np.linalg.norm(offsets, axis=1).argmin()]
            old = views[nearest_id].pose
            return (poses.get(nearest_id, old) @ old.inverse()).apply(point)

        self.set_properties(anchors=moved_anchors(self.properties.anchors, move))

    # Ids

    def next_number(self, counter: str) -> int:
        number = self.properties.counters.get(counter, 0) + 1
        self.set_properties(counters={**self.properties.counters, counter: number})
        return number

    def new_track_id(self) -> int:
        return self.next_number(TRACK_COUNTER)

    def new_object_id(self, class_name: str) -> str:
        """Return an id such as 'coffee_machine_2' that the map has never used."""
        stem = id_stem(class_name)
        while True:
            object_id = f"{stem}_{self.next_number(f'id of {stem}')}"
            if object_id not in self.objects and object_id not in self._former_ids:
                return object_id

    def new_sighting_number(self, keyframe_id: int) -> int:
        """Return a free number for a sighting that is added to an existing keyframe."""
        return self.tracks.highest_sighting_number(keyframe_id) + self.next_number("added sighting")

    # Objects and tracks

    def imports_near(self, position: Floats, reach_m: float) -> list[SceneObject]:
        object_ids = sorted(self._imports.near(position, reach_m))
        return [self.objects[object_id] for object_id in object_ids]

    def save_object(self, item: SceneObject, track: Track | None = None) -> None:
        """Add or replace an object, together with the track that it describes."""
        is_listed = True
        if track:
            self.remove_object_of(track)
            self.tracks.save(track, item.class_name if item.confirmed else None)
            self._changes.tracks[track.id] = track
            is_listed = not (track.edits.deleted_as or track.history.is_superseded)
        # The object is rounded as it will be in the file, so that a restart changes no answer.
        with validation_errors(f"The object {item.object_id}"):
            record_json = ObjectRecord.of(item).model_dump_json(by_alias=True)
        entry = ObjectEntry.parse(record_json, track.id if track else None, is_listed)
        self._index_object(entry)
        self._changes.objects[item.object_id] = entry

    def remove_object(self, object_id: str) -> None:
        del self.objects[object_id]
        self._object_ids_by_track.pop(self._entries.pop(object_id).track_id, None)
        self._imports.discard(object_id)
        self._changes.objects[object_id] = None

    def remove_object_of(self, track: Track) -> None:
        if track.id in self._object_ids_by_track:
            self.remove_object(self._object_ids_by_track[track.id])

    def remove_track(self, track: Track) -> None:
        self.remove_object_of(track)
        self.tracks.pop(track.id, None)
        self._changes.tracks[track.id] = None

    def _index_object(self, entry: ObjectEntry) -> None:
        item = entry.item
        if item.object_id in self._entries:
            self._object_ids_by_track.pop(self._entries[item.object_id].track_id, None)
        self._entries[item.object_id], self.objects[item.object_id] = entry, item
        if entry.track_id is not None:
            self._object_ids_by_track[entry.track_id] = item.object_id
        self._former_ids.update(item.former_ids)
        self._imports.discard(item.object_id)
        if item.source == "import":
            self._imports.put(item.object_id, item.box.bounds)

    def _contents(self) -> MapChanges:
        return MapChanges(
            self.properties,
            keyframes=dict(self.keyframes.views),
            tracks=dict(self.tracks),
            objects=dict(self._entries),
        )

    def _load(self) -> None:
        contents = self._source.load()
        self.properties = contents.properties or MapProperties()
        self.keyframes = KeyframeSet(contents, self._source, lambda: self._changes)
        self.tracks = TrackIndex()
        self.objects: dict[str, SceneObject] = {}
        self._entries: dict[str, ObjectEntry] = {}
        self._object_ids_by_track: dict[int | None, str] = {}
        self._former_ids: set[str] = set()
        self._imports: GridIndex[str] = GridIndex()
        for entry in filter(None, contents.objects.values()):
            self._index_object(entry)
        for track in filter(None, contents.tracks.values()):
            item = self.objects[track.object_id]
            self.tracks.save(track, item.class_name if item.confirmed else None)
