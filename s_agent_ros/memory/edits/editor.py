"""Users' corrections to a map. Later mapping does not undo them."""

from dataclasses import replace

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.cloud import Cloud
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.edit import Edit
from s_agent_ros.memory.edits.places import PlaceEditor
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.vocabulary.vocabulary import Vocabulary


class Editor:
    """Applies users' edits to a map."""

    def __init__(self, scene_map: SceneMap, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._map = scene_map
        self._vocabulary = vocabulary
        self._objects = ObjectUpdater(scene_map, vocabulary, config)
        self._places = PlaceEditor(scene_map, vocabulary)

    def apply(self, edit: Edit) -> str:
        """Apply the edit in one transaction, and return a sentence that says what was done."""
        self._places.number_rooms_for(edit)
        with self._map.transaction():
            if edit.action.endswith("region"):
                return self._places.edit_region(edit)
            if edit.action == "rename" and self._places.is_room_id(edit.object_ids[0]):
                return self._places.name_room(edit.object_ids[0], edit.name)
            find = self._find_deleted if edit.action == "restore" else self._find_listed
            current_ids = [find(given_id).object_id for given_id in edit.object_ids]
            object_ids = list(dict.fromkeys(current_ids))
            match edit.action:
                case "rename":
                    return self._rename(object_ids[0], self._vocabulary.class_typed_as(edit.name))
                case "merge":
                    # The first object gives its class to the whole, unless it has none.
                    object_ids.sort(key=lambda object_id: self._map.objects[object_id].is_unknown)
                    return self._merge(*object_ids)
            change, verb = {
                "delete": (self._delete, "Deleted"),
                "restore": (self._restore, "Restored"),
                "pin": (self._pin, "Pinned"),
                "unpin": (self._unpin, "Unpinned"),
            }[edit.action]
            changed_ids = [change(self._map.objects[object_id]) for object_id in object_ids]
            return f"{verb} {', '.join(changed_ids)}."

    def _rename(self, object_id: str, class_name: str) -> str:
        item = self._map.objects[object_id]
        track = self._track_of(item)
        if track:
            track.edits.label = class_name
        else:
            self._delete_suppressed_tracks(item)
        new_id = self._save(replace(item, class_name=class_name, confirmed=True, rival_class=None))
        return f"{object_id} is now of the class '{class_name}', with the id {new_id}."

    def _merge(self, kept_id: str, *other_ids: str) -> str:
        if not other_ids:
            raise InputError(f"Those ids all mean {kept_id} already.")
        kept = self._map.objects[kept_id]
        track = self._track_of(kept)
        for other in [self._map.objects[other_id] for other_id in other_ids]:
            part = self._track_of(other)
            if track and part:
                _merge_tracks(track, part, kept.class_name, self._map)
            else:
                self._delete(other, spared=track)
            former_ids = *kept.former_ids, other.object_id, *other.former_ids
            kept = replace(kept, former_ids=tuple(dict.fromkeys(former_ids)))
        if track:
            track.history.former_ids = list(kept.former_ids)
            track.edits.label = kept.class_name
        return f"Merged {', '.join(other_ids)} into {self._save(kept)}."

    def _delete(self, item: SceneObject, spared: Track | None = None) -> str:
        track = self._track_of(item)
        if track:
            track.edits.deleted_as = item.class_name
            return self._save(item)
        self._delete_suppressed_tracks(item, spared)
        self._map.remove_object(item.object_id)
        return item.object_id

    def _delete_suppressed_tracks(self, imported: SceneObject, spared: Track | None = None) -> None:
        """Delete the tracks that show an imported object, or they would take its place."""
        for track in self._objects.tracks_suppressed_by(imported):
            if track is not spared:
                self._delete(self._map.objects[track.object_id])

    def _restore(self, item: SceneObject) -> str:
        track = self._track_of(item)
        if track:
            track.edits.deleted_as = None
        return self._save(item)

    def _pin(self, item: SceneObject) -> str:
        """Mark the object as present, whatever depth has shown or will show."""
        track = self._track_of(item)
        if track:
            track.edits.pinned_as = item.class_name
            track.history.misses = []
            if track.history.is_missing:
                track.history.events.pop()
        if item.status == "missing":
            item = replace(item, status="tracked", history=item.history[:-1])
        return self._save(replace(item, is_pinned=True, confirmed=True))

    def _unpin(self, item: SceneObject) -> str:
        track = self._track_of(item)
        if track:
            track.edits.pinned_as = None
        return self._save(replace(item, is_pinned=False))

    def _save(self, item: SceneObject) -> str:
        """Save an imported object as given, or rebuild one from its track. Return its id."""
        track = self._track_of(item)
        if track:
            self._objects.update([track])
            return track.object_id
        self._map.save_object(item)
        self._objects.update_all_confirmations()
        return item.object_id

    def _track_of(self, item: SceneObject) -> Track | None:
        """Return the object's track, or None for an imported object."""
        for track in self._map.tracks.values():
            if track.object_id == item.object_id:
                return track
        return None

    def _find_listed(self, object_id: str) -> SceneObject:
        item = self._map.snapshot().find(object_id)
        if item:
            return item
        raise InputError(f"The map has no object '{object_id}'. `objects --all` lists the ids.")

    def _find_deleted(self, object_id: str) -> SceneObject:
        item = self._map.objects.get(object_id)
        track = self._track_of(item) if item else None
        if item and track and track.edits.deleted_as:
            return item
        raise InputError(f"'{object_id}' is not a deleted object that the camera saw.")


def _merge_tracks(kept: Track, part: Track, class_name: str, scene_map: SceneMap) -> None:
    """Merge `part` into `kept`, which keeps its id even if `part` is the older track."""
    object_id, edits = kept.object_id, kept.edits
    present = [track for track in (kept, part) if not track.history.is_missing] or [kept]
    surface = Cloud(np.vstack([track.surface.points for track in present]))
    history = present[0].history
    history.is_segment = kept.history.is_segment and part.history.is_segment
    Fusion(scene_map).merge(kept, part)
    kept.object_id, kept.edits, kept.history, kept.surface = object_id, edits, history, surface
    edits.label = class_name
    edits.is_merged = True
