"""Corrections by people. Later mapping does not undo them."""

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
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Outline
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.support.user_files import StrictModel
from s_agent_ros.vocabulary.vocabulary import Vocabulary, plain_name

Action = Literal["rename", "merge", "delete", "restore", "pin", "unpin", "region", "delete-region"]

_NAMING_ACTIONS = ("rename", "region", "delete-region")
_RESERVED_NAMES = ("candidate", "object", "observer")
_MAX_IDS, _MAX_CORNERS, _MAX_NAME_WORDS = 1000, 1000, 5


class Edit(StrictModel):
    action: Action
    object_ids: Annotated[tuple[Text, ...], Field(max_length=_MAX_IDS)] = ()
    name: Annotated[str, Field(max_length=60), AfterValidator(plain_name)] = ""
    """A class, or a region's name."""
    corners: Annotated[tuple[Coordinate, ...], Field(max_length=2 * _MAX_CORNERS)] = ()
    """x and y in turn: two opposite corners of a rectangle, or those of a polygon in order."""

    @model_validator(mode="after")
    def _has_what_its_action_takes(self) -> "Edit":
        id_count, is_of_region = len(self.object_ids), self.action.endswith("region")
        is_worded = any(map(str.isalpha, self.name)) and self.name.isprintable()
        needs = {
            "no object id": is_of_region and id_count > 0,
            "an object id": not is_of_region and id_count == 0,
            "one object id": self.action == "rename" and id_count > 1,
            "two object ids or more": self.action == "merge" and id_count < 2,
            "a name with a letter in it": self.action in _NAMING_ACTIONS and not is_worded,
            f"a name of up to {_MAX_NAME_WORDS} words": len(self.name.split()) > _MAX_NAME_WORDS,
            f"another name than '{self.name}'": self.name.partition(" ")[0] in _RESERVED_NAMES,
            "no name": self.action not in _NAMING_ACTIONS and self.name,
            "no corners": self.action != "region" and self.corners,
            "the x and y of two corners or more": self.action == "region"
            and (len(self.corners) < 4 or len(self.corners) % 2),
        }
        if lacking := next((what for what, is_lacking in needs.items() if is_lacking), None):
            raise ValueError(f"{self.action} takes {lacking}")
        return self


class Editor:
    def __init__(self, scene_map: SceneMap, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._map = scene_map
        self._vocabulary = vocabulary
        self._objects = ObjectUpdater(scene_map, vocabulary, config)

    def apply(self, edit: Edit) -> str:
        """All of it or none. Returns a sentence that says what was done."""
        with self._map.transaction():
            if edit.action.endswith("region"):
                return self._edit_region(edit)
            find = self._deleted if edit.action == "restore" else self._listed
            object_ids = list(dict.fromkeys(find(it).object_id for it in edit.object_ids))
            match edit.action:
                case "rename":
                    return self._rename(object_ids[0], self._class_named(edit.name))
                case "merge":
                    return self._merge(*object_ids)
            change, done = {
                "delete": (self._delete, "Deleted"),
                "restore": (self._restore, "Restored"),
                "pin": (self._pin, "Pinned"),
                "unpin": (self._unpin, "Unpinned"),
            }[edit.action]
            return f"{done} {', '.join(change(self._map.objects[it]) for it in object_ids)}."

    def _rename(self, object_id: str, class_name: str) -> str:
        item = self._map.objects[object_id]
        if track := self._track_of(item):
            track.edits.label = class_name
        else:
            self._hide_shadows(item)
        now = self._save(replace(item, class_name=class_name, confirmed=True, rival_class=None))
        return f"{object_id} is now of the class '{class_name}', with the id {now}."

    def _merge(self, kept_id: str, *other_ids: str) -> str:
        if not other_ids:
            raise InputError(f"Those ids all mean {kept_id} already.")
        kept = self._map.objects[kept_id]
        track = self._track_of(kept)
        for other in [self._map.objects[it] for it in other_ids]:
            if track and (part := self._track_of(other)):
                _join(track, part, kept.class_name, self._map)
            else:
                self._delete(other, sparing=track)
            former_ids = *kept.former_ids, other.object_id, *other.former_ids
            kept = replace(kept, former_ids=tuple(dict.fromkeys(former_ids)))
        if track:
            track.history.former_ids, track.edits.label = list(kept.former_ids), kept.class_name
        return f"Merged {', '.join(other_ids)} into {self._save(kept)}."

    def _delete(self, item: SceneObject, sparing: Track | None = None) -> str:
        if track := self._track_of(item):
            track.edits.deleted_as = item.class_name
            return self._save(item)
        self._hide_shadows(item, sparing)
        self._map.remove_object(item.object_id)
        return item.object_id

    def _hide_shadows(self, imported: SceneObject, sparing: Track | None = None) -> None:
        """What the camera saw of it would otherwise take its place."""
        for shadow in self._objects.shadowed_by(imported):
            if shadow is not sparing:
                self._delete(self._map.objects[shadow.object_id])

    def _restore(self, item: SceneObject) -> str:
        if track := self._track_of(item):
            track.edits.deleted_as = None
        return self._save(item)

    def _pin(self, item: SceneObject) -> str:
        """It is there, whatever depth has said."""
        if track := self._track_of(item):
            track.edits.pinned_as, track.history.doubts = item.class_name, []
            if track.history.is_missing:
                track.history.events.pop()
        if item.status == "missing":
            item = replace(item, status="tracked", history=item.history[:-1])
        return self._save(replace(item, is_pinned=True, confirmed=True))

    def _unpin(self, item: SceneObject) -> str:
        if track := self._track_of(item):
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
        if self._class_named(name) in self._vocabulary.things:
            raise InputError(f"'{name}' names a class of objects. Try '{name} area'.")
        regions[name] = _outline(edit.corners)
        self._map.set_properties(regions=regions)
        area = shapely.Polygon(regions[name]).area
        return f"The region '{name}' covers {area:.1f} {self._map.properties.provenance.unit}²."

    def _class_named(self, name: str) -> str:
        forms = map(self._vocabulary.canonical, (name, name.removesuffix("s")))
        return next((form for form in forms if form in self._vocabulary.things), name)

    def _save(self, item: SceneObject) -> str:
        """A track's object follows from its edits, and an imported one is as given."""
        if track := self._track_of(item):
            self._objects.update([track])
            return track.object_id
        self._map.save_object(item)
        self._objects.reconsider_all()
        return item.object_id

    def _track_of(self, item: SceneObject) -> Track | None:
        tracks = self._map.tracks.values()
        return next((track for track in tracks if track.object_id == item.object_id), None)

    def _listed(self, object_id: str) -> SceneObject:
        if item := self._map.snapshot().find(object_id):
            return item
        raise InputError(f"The map has no object '{object_id}'. `objects --all` lists the ids.")

    def _deleted(self, object_id: str) -> SceneObject:
        item = self._map.objects.get(object_id)
        if item and (track := self._track_of(item)) and track.edits.deleted_as:
            return item
        raise InputError(f"'{object_id}' is not a deleted object that the camera saw.")


def _join(kept: Track, part: Track, class_name: str, scene_map: SceneMap) -> None:
    """The two surfaces together, and `kept`'s id whichever is the elder."""
    object_id, edits = kept.object_id, kept.edits
    surface = Cloud(
        np.vstack(
            [it.surface.points for it in (kept, part) if not it.history.is_missing]
            or [kept.surface.points]
        )
    )
    history = next((it.history for it in (kept, part) if not it.history.is_missing), kept.history)
    Fusion(scene_map).merge(kept, part)
    kept.object_id, kept.edits, kept.history, kept.surface = object_id, edits, history, surface
    edits.label, edits.is_merged = class_name, True


def _outline(numbers: tuple[float, ...]) -> Outline:
    corners = np.reshape(numbers, (-1, 2))
    polygon = (
        shapely.MultiPoint(corners).envelope if len(corners) == 2 else shapely.Polygon(corners)
    )
    if not (polygon.is_valid and polygon.area):
        raise InputError("Those corners enclose no area, or their outline crosses itself.")
    return tuple(polygon.exterior.coords[:-1])
