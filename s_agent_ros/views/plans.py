"""The plans of a map's storeys, for the pictures and the report."""

from itertools import zip_longest

from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene.structure import StoreyPlan
from s_agent_ros.memory.structure.builder import StructureBuilder
from s_agent_ros.vocabulary.vocabulary import Vocabulary


def plans_of(scene: Scene, keyframes: Keyframes) -> list[StoreyPlan]:
    """Return a plan for each storey whose floor was seen, the lowest first."""
    if not keyframes.views:
        return []
    builder = StructureBuilder(Vocabulary.load())
    floors = [builder.floor_map(scene, keyframes, index) for index in range(len(scene.floors_m))]
    storeys, _ = builder.storeys(scene, keyframes)
    return [StoreyPlan(floor, storey) for floor, storey in zip_longest(floors, storeys)]
