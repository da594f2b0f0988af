"""Importing an object list into a map."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.scene.object_list import ObjectList
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.memory.surfaces.owners import hand_over_segments
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_DEFAULT_FRAME = "map"


def import_objects(
    list_path: Path, map_path: Path, vocabulary: Vocabulary, config: MemoryConfig
) -> list[SceneObject]:
    """Import the whole list in one transaction. Importing the same list again changes nothing."""
    object_list = ObjectList.read(list_path)
    if object_list.unit != "m":
        raise InputError(f"{list_path} is not in metres. Give its map a scale, and list it again.")
    objects = [replace(record.to_object(), source="import") for record in object_list.objects]
    id_counts = Counter(item.object_id for item in objects if item.object_id)
    repeated = [object_id for object_id, count in id_counts.items() if count > 1]
    if repeated:
        raise InputError(f"{list_path} gives the id '{repeated[0]}' to more than one object.")

    with open_map(map_path, create=True) as scene_map, scene_map.transaction():
        scene_map.properties.check_has_scale(map_path)
        frame = object_list.frame or scene_map.properties.frame or _DEFAULT_FRAME
        scene_map.check_frame(frame, str(list_path))
        scene_map.set_properties(frame=frame)
        earlier = [item for item in scene_map.objects.values() if item.source == "import"]
        earlier_ids = {_class_and_box(item): item.object_id for item in earlier}
        saved = []
        # Objects with a given id are saved first, so that no generated id collides with theirs.
        for item in sorted(objects, key=lambda item: not item.object_id):
            _check_id_is_free(item, scene_map, list_path)
            object_id = item.object_id or earlier_ids.pop(_class_and_box(item), "")
            saved.append(
                replace(item, object_id=object_id or scene_map.new_object_id(item.class_name))
            )
            scene_map.save_object(saved[-1])
            hand_over_segments(saved[-1], None, scene_map)
        saved_keys = set(map(_class_and_box, saved))
        saved_ids = {item.object_id for item in saved}
        replaced = [
            item
            for item in earlier
            if item.object_id in saved_ids and _class_and_box(item) not in saved_keys
        ]
        ObjectUpdater(scene_map, vocabulary, config).update_all_confirmations(replaced)
    return saved


def _class_and_box(item: SceneObject) -> tuple[object, ...]:
    """Return the key by which an object without an id is recognised in a second import."""
    return item.class_name, *np.round(item.box.center, 3), *np.round(item.box.extent, 3)


def _check_id_is_free(item: SceneObject, scene_map: SceneMap, list_path: Path) -> None:
    existing = scene_map.objects.get(item.object_id)
    if existing and existing.source == "camera":
        raise InputError(
            f"{list_path} uses the id '{item.object_id}', which an object that the camera saw "
            f"has in {scene_map.path}. Give it another id, or none."
        )
