"""Users' corrections to a map. Later mapping does not undo them."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
import shapely
from pydantic import AfterValidator, Field, model_validator

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.cloud import Cloud
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.scene.object_list import Coordinate, Text
from s_agent_ros.memory.scene.objects import UNKNOWN, SceneObject
from s_agent_ros.memory.scene.snapshot import Outline
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.support.user_files import StrictModel
from s_agent_ros.vocabulary.vocabulary import Vocabulary, plain_name

Action = Literal["rename", "merge", "delete", "restore", "pin", "unpin", "region", "delete-region"]

_ACTIONS_WITH_A_NAME = ("rename", "region", "delete-region")
_RESERVED_NAMES = ("candidate", "object", "observer", UNKNOWN)
_MAX_IDS = 1000
_MAX_CORNERS = 1000
_MAX_NAME_WORDS = 5


class Edit(StrictModel):
    """One correction that a user asks for."""

    action: Action
    object_ids: Annotated[tuple[Text, ...], Field(max_length=_MAX_IDS)] = ()
    name: Annotated[str, Field(max_length=60), AfterValidator(plain_name)] = ""
    """The object's new class, or the region's name."""
    corners: Annotated[tuple[Coordinate, ...], Field(max_length=2 * _MAX_CORNERS)] = ()
    """The x and y of a rectangle's two opposite corners, or of a polygon's corners in order."""

    @model_validator(mode="after")
    def _check_arguments(self) -> "Edit":
        id_count, number_count = len(self.object_ids), len(self.corners)
        is_about_region = self.action.endswith("region")
        takes_name = self.action in _ACTIONS_WITH_A_NAME
        is_word = any(map(str.isalpha, self.name)) and self.name.isprintable()
        has_enough_corners = number_count >= 4 and number_count % 2 == 0
        is_violated_by_rule = {
            "no object id": is_about_region and id_count > 0,
            "an object id": not is_about_region and id_count == 0,
            "one object id": self.action == "rename" and id_count > 1,
            "two object ids or more": self.action == "merge" and id_count < 2,
            "a name with a letter in it": takes_name and not is_word,
            f"a name of up to {_MAX_NAME_WORDS} words": len(self.name.split()) > _MAX_NAME_WORDS,
            f"another name than '{self.name}'": self.name.partition(" ")[0] in _RESERVED_NAMES,
            "no name": not takes_name and self.name != "",
            "no corners": self.action != "region" and number_count > 0,
            "the x and y of two corners or more": self.action == "region"
            and not has_enough_corners,
        }
        for rule, is_violated in is_violated_by_rule.items():
            if is_violated:
                raise ValueError(f"{self.action} takes {rule}")
        return self


class Editor:
    """Applies users' edits to a map."""

    def __init__(self, scene_map: SceneMap, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._map = scene_map
        self._vocabulary = vocabulary
        self._objects = ObjectUpdater(scene_map, vocabulary, config)

    def apply(self, edit: Edit) -> str:
        """Apply the edit in one transaction, and return a sentence that says what was done."""
        with self._map.transaction():
            if edit.action.endswith("region"):
                return self._edit_region(edit)
            find = self._find_deleted if edit.action == "restore" else self._find_listed
            current_ids = [find(given_id).object_id for given_id in edit.object_ids]
            object_ids = list(dict.fromkeys(current_ids))
            match edit.action:
                case "rename":
                    return self._rename(object_ids[0], self._canonical_class(edit.name))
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

    def _edit_region(self, edit: Edit) -> str:
        regions, name = dict(self._map.properties.regions), edit.name.removeprefix("the ")
        if edit.action == "delete-region":
            if regions.pop(name, None) is None:
                known = ", ".join(regions) or "none"
                raise InputError(f"The map has no region '{name}'. Its regions: {known}.")
            self._map.set_properties(regions=regions)
            return f"Deleted the region '{name}'."
        if self._canonical_class(name) in self._vocabulary.things:
            raise InputError(f"'{name}' names a class of objects. Try '{name} area'.")
        regions[name] = _outline(edit.corners)
        self._map.set_properties(regions=regions)
        area = shapely.Polygon(regions[name]).area
        return f"The region '{name}' covers {area:.1f} {self._map.properties.provenance.unit}²."

    def _canonical_class(self, name: str) -> str:
        """Return the vocabulary's class for a synonym or a plural, or else the name itself."""
        for form in (name, name.removesuffix("s")):
            class_name = self._vocabulary.canonical(form)
            if class_name in self._vocabulary.things:
                return class_name
        return name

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


def _outline(numbers: tuple[float, ...]) -> Outline:
    corners = np.reshape(numbers, (-1, 2))
    polygon = (
        shapely.MultiPoint(corners).envelope if len(corners) == 2 else shapely.Polygon(corners)
    )
    if not (polygon.is_valid and polygon.area):
        raise InputError("Those corners enclose no area, or their outline crosses itself.")
    return tuple(polygon.exterior.coords[:-1])
