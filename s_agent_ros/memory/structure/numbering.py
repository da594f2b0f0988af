"""Storing the ids of a map's storeys, rooms, walls and doorways, so that later visits keep them."""

from collections.abc import Mapping

from s_agent_ros.memory.scene.structure import Anchor
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.structure.builder import StructureBuilder
from s_agent_ros.vocabulary.vocabulary import Vocabulary


def number_structure(scene_map: SceneMap, vocabulary: Vocabulary) -> None:
    """Find the whole map's structure, and store the ids of the parts that had none."""
    _, anchors = StructureBuilder(vocabulary).storeys(scene_map.snapshot(), scene_map.keyframes)
    store_anchors(anchors, scene_map)


def store_anchors(anchors: Mapping[str, Anchor], scene_map: SceneMap) -> None:
    """Add the anchors that the map lacks. Those that it has may have moved meanwhile."""
    stored = scene_map.properties.anchors
    if anchors.keys() - stored.keys():
        with scene_map.transaction():
            scene_map.set_properties(anchors={**anchors, **stored})
