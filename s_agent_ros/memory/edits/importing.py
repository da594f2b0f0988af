"""Importing an object list into a map. Importing it again updates what it brought."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy

from s_agent_ros.errors import InputError
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.list_units import check_in_metres
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.scene.object_list import ObjectList
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.memory.surfaces.owners import hand_over_segments
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_DEFAULT_FRAME = "map"
# However thin a box is, a correction of up to this much leaves it the same object.
_MIN_CORRECTION_M = 0.05
# An entry is compared with this many of the nearest earlier imports.
_MAX_CANDIDATES = 16


@dataclass(frozen=True)
class ImportSummary:
    """The ids of the objects that an import has changed."""

    added_ids: list[str]
    updated_ids: list[str]
    removed_ids: list[str]


def import_objects(
    list_path: Path, map_path: Path, vocabulary: Vocabulary, config: MemoryConfig
) -> ImportSummary:
    """Import the whole list in one transaction."""
    object_list = ObjectList.read(list_path)
    entries = _checked_entries(object_list, list_path, vocabulary)
    # A digest keeps the folders of the user's machine out of the map.
    list_key = hashlib.blake2b(os.fsencode(list_path.resolve()), digest_size=8).hexdigest()

    with open_map(map_path, create=True) as scene_map, scene_map.transaction():
        properties = scene_map.properties
        properties.check_has_scale(map_path)
        frame = object_list.frame or properties.frame or _DEFAULT_FRAME
        scene_map.check_frame(frame, str(list_path))
        earlier = {key: item for key, item in scene_map.objects.items() if item.source == "import"}
        matcher = _Matcher(entries, earlier, vocabulary)
        removed_ids = matcher.match(properties.imported_lists.get(list_key, ()))

        for object_id in removed_ids:
            scene_map.remove_object(object_id)
        saved = {}
        # Objects with an id are saved first, so that no generated id collides with theirs.
        for item in sorted(matcher.entries, key=lambda item: not item.object_id):
            _check_id_is_free(item, scene_map, list_path)
            object_id = item.object_id or scene_map.new_object_id(item.class_name)
            saved[object_id] = replace(item, object_id=object_id)
            scene_map.save_object(saved[object_id])
            hand_over_segments(saved[object_id], None, scene_map)

        # An object belongs to the list that brought it last.
        lists = {
            key: tuple(object_id for object_id in object_ids if object_id not in saved)
            for key, object_ids in properties.imported_lists.items()
        }
        scene_map.set_properties(frame=frame, imported_lists=lists | {list_key: tuple(saved)})
        updated_ids = [object_id for object_id in saved if object_id in earlier]
        replaced = [earlier[object_id] for object_id in removed_ids] + [
            earlier[object_id]
            for object_id in updated_ids
            if earlier[object_id].record_digest != scene_map.objects[object_id].record_digest
        ]
        ObjectUpdater(scene_map, vocabulary, config).update_all_confirmations(replaced)
    added_ids = [object_id for object_id in saved if object_id not in earlier]
    return ImportSummary(added_ids, updated_ids, removed_ids)


class _Matcher:
    """Gives each entry without an id the id of the earlier import that it stands for."""

    def __init__(
        self,
        entries: Sequence[SceneObject],
        earlier: dict[str, SceneObject],
        vocabulary: Vocabulary,
    ) -> None:
        self.entries = list(entries)
        self._earlier = earlier
        names = {item.class_name for item in (*entries, *earlier.values())}
        self._classes = {name: vocabulary.canonical(name) for name in names}

    def match(self, listed_ids: Sequence[str]) -> list[str]:
        """Take the ids that this file brought last time. Return those that it has dropped since."""
        self._pair(list(self._earlier), self._is_same_class, _is_in_same_place)
        listed_ids = [object_id for object_id in listed_ids if object_id in self._earlier]
        if not self._is_revision_of(listed_ids):
            return []
        # What is left of a revised list has been given another class, or moved, or dropped.
        self._pair(listed_ids, _is_in_same_place, _has_same_size)
        self._pair(listed_ids, self._is_same_class)
        return self._unclaimed(listed_ids)

    def _is_revision_of(self, listed_ids: Sequence[str]) -> bool:
        """Tell a revised list from another list that was saved under the same name."""
        listed = Counter(self._classes[self._earlier[key].class_name] for key in listed_ids)
        classes = Counter(self._classes[item.class_name] for item in self.entries)
        unclaimed = self._unclaimed(listed_ids)
        if listed == classes or 2 * len(unclaimed) <= len(listed_ids):
            return True
        new_classes = {
            self._classes[item.class_name] for item in self.entries if not item.object_id
        }
        for object_id in unclaimed:
            if self._classes[self._earlier[object_id].class_name] in new_classes:
                raise InputError(
                    f"This file brought {object_id} before, and has changed too much to tell "
                    "whether that has moved. If it has, give its entry that object_id. If these "
                    "are other objects, import them under another file name."
                )
        return False

    def _pair(
        self, earlier_ids: Sequence[str], *tests: Callable[[SceneObject, SceneObject], bool]
    ) -> None:
        """Pair entries one to one with earlier imports that pass the tests, the nearest first."""
        free = [self._earlier[object_id] for object_id in self._unclaimed(earlier_ids)]
        rows = [row for row, item in enumerate(self.entries) if not item.object_id]
        if not (free and rows):
            return
        distances_m, nearest = scipy.spatial.KDTree([item.box.center for item in free]).query(
            [self.entries[row].box.center for row in rows],
            list(range(1, min(_MAX_CANDIDATES, len(free)) + 1)),
        )
        taken = set()
        for place in np.argsort(distances_m, axis=None, kind="stable"):
            row, other = rows[place // nearest.shape[1]], free[nearest.flat[place]]
            item = self.entries[row]
            if not (item.object_id or other in taken) and all(test(item, other) for test in tests):
                taken.add(other)
                self.entries[row] = replace(item, object_id=other.object_id)

    def _unclaimed(self, earlier_ids: Sequence[str]) -> list[str]:
        claimed = {item.object_id for item in self.entries}
        return [object_id for object_id in earlier_ids if object_id not in claimed]

    def _is_same_class(self, item: SceneObject, other: SceneObject) -> bool:
        return self._classes[item.class_name] == self._classes[other.class_name]


def _is_in_same_place(item: SceneObject, other: SceneObject) -> bool:
    """Two solid objects cannot each hold the other's centre."""
    return all(
        np.all(
            np.abs(box.pose.inverse().apply(center))
            <= np.maximum(box.extent / 2, _MIN_CORRECTION_M)
        )
        for box, center in ((item.box, other.box.center), (other.box, item.box.center))
    )


def _has_same_size(item: SceneObject, other: SceneObject) -> bool:
    return bool(np.allclose(item.box.extent, other.box.extent, atol=_MIN_CORRECTION_M))


def _checked_entries(
    object_list: ObjectList, list_path: Path, vocabulary: Vocabulary
) -> list[SceneObject]:
    if object_list.unit != "m":
        raise InputError(f"{list_path} is not in metres. Give its map a scale, and list it again.")
    entries = [replace(record.to_object(), source="import") for record in object_list.objects]
    id_counts = Counter(item.object_id for item in entries if item.object_id)
    repeated = [object_id for object_id, count in id_counts.items() if count > 1]
    if repeated:
        raise InputError(f"{list_path} gives the id '{repeated[0]}' to more than one object.")
    check_in_metres(entries, vocabulary, list_path)
    return entries


def _check_id_is_free(item: SceneObject, scene_map: SceneMap, list_path: Path) -> None:
    existing = scene_map.objects.get(item.object_id)
    if existing and existing.source == "camera":
        raise InputError(
            f"{list_path} uses the id '{item.object_id}', which an object that the camera saw "
            f"has in {scene_map.path}. Give it another id, or none."
        )
