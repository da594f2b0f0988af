"""A search reads a frozen copy of the map, so the map may change before its result is stored."""

from contextlib import closing

import numpy as np
import pytest
from block_world import UNNOTICED, Block, BlockWorld, build, observe, orbit
from support import named, of_class

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.edit import Edit
from s_agent_ros.memory.edits.editor import Editor
from s_agent_ros.memory.search.keyframe_archive import KeyframeArchive
from s_agent_ros.memory.storage.stored_map import StoredMap, frozen_copy
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver

CONFIG = MemoryConfig()
WORLD = BlockWorld(
    Block("suitcase", (0.3, -0.9, 0), (0.9, -0.5, 0.7), really="amplifier"),
    Block(UNNOTICED, (-0.2, 0.0, 0), (0.1, 0.3, 0.3), really="bongo"),
)
LAP = orbit(np.array([0, 0, 0.3]), 2.6, 8)


class SharedMap(StoredMap):
    """Copies the map for a search, as the agent node does."""

    def private_copy(self):
        return frozen_copy(self.path)


@pytest.fixture
def scene_map(tmp_path):
    with open_map(tmp_path / "map.db", create=True) as opened:
        yield opened


@pytest.fixture
def map_a_lap(scene_map, vocabulary):
    backend = Backend(scene_map, WORLD.classify, vocabulary, CONFIG)
    perceiver = Perceiver(WORLD.detect, vocabulary, DetectionConfig())

    def run(poses=LAP):
        for pose in poses:
            backend.add(observe(perceiver, WORLD.frame(pose, scene_map.keyframes.latest_id)))
        backend.finish()

    run()
    return run


@pytest.fixture
def find(scene_map, map_a_lap, vocabulary):
    """Search for a word, with the next of `events` happening at each call of the classifier."""

    def run(word, events):
        def classify(crops, phrases=()):
            next(events, lambda: None)()
            return WORLD.classify(crops, phrases)

        access, models = (
            SharedMap(scene_map.path, scene_map),
            WORLD.models._replace(classifier=classify),
        )
        with closing(KeyframeArchive(access, models, vocabulary, CONFIG)) as archive:
            return archive.find(word, lambda: False)

    return run


def shift_map(scene_map):
    shift = Pose(np.array([1.0, 0, 0]))
    with scene_map.transaction():
        views = scene_map.keyframes.views
        scene_map.move_keyframes({key: shift @ view.pose for key, view in views.items()})
        for track in list(scene_map.tracks.values()):
            track.move(shift)
            scene_map.save_object(scene_map.objects[track.object_id], track)


def test_keyframes_that_come_during_a_search_are_kept_and_left_for_the_next(find, map_a_lap):
    scene = find("amplifier", iter([map_a_lap]))
    assert [item.class_name for item in named(scene.confirmed_objects)] == ["amplifier"]
    assert (scene.keyframes_taken, scene.word_searches["amplifier"].keyframe_count) == (16, 8)


def test_a_search_outlives_the_eviction_of_its_keyframes(find, map_a_lap, scene_map):
    def map_four_laps():
        for _ in range(4):
            map_a_lap()

    (bongo,) = of_class(find("bongo", iter([map_four_laps])), "bongo")
    assert 1 not in scene_map.keyframes.views
    assert {int(clue.view[3:]) for clue in bongo.visual_clues} <= scene_map.keyframes.views.keys()


def test_what_is_found_moves_with_a_loop_closure_during_the_search(find, scene_map):
    (bongo,) = of_class(find("bongo", iter([lambda: shift_map(scene_map)])), "bongo")
    assert bongo.box.center == pytest.approx([0.95, 0.15, 0.15], abs=0.04)


def test_an_edit_during_the_search_wins(find, scene_map, vocabulary):
    edit = Edit(action="rename", object_ids=["suitcase_1"], name="crate")
    scene = find("amplifier", iter([lambda: Editor(scene_map, vocabulary, CONFIG).apply(edit)]))
    assert [(item.class_name, item.also_called) for item in named(scene.confirmed_objects)] == [
        ("crate", {})
    ]


def test_a_search_that_mapping_keeps_overtaking_stores_nothing(find, scene_map):
    with pytest.raises(ModelError, match="Ask again"):
        find("bongo", iter([lambda: shift_map(scene_map)] * 100))
    assert not scene_map.properties.word_searches


def test_a_search_ends_though_mapping_evicts_a_keyframe_at_every_step(find, map_a_lap, scene_map):
    for _ in range(3):
        map_a_lap()
    first_id = min(scene_map.keyframes.views)
    scene = find("bongo", iter([lambda: map_a_lap(LAP[:1])] * 100))
    assert min(scene_map.keyframes.views) > first_id
    assert len(of_class(scene, "bongo")) == 1


def test_an_object_that_mapping_first_detects_during_the_search_is_stored_once(
    tmp_path, vocabulary
):
    bongo = Block(UNNOTICED, (-0.2, 0, 0), (0.15, 0.35, 0.45), really="bongo")
    from_afar, nearby = BlockWorld(bongo), BlockWorld(bongo._replace(label="backpack"))
    path = build(tmp_path / "map.db", from_afar, LAP, vocabulary)
    perceiver = Perceiver(nearby.detect, vocabulary, DetectionConfig())
    poses = iter(orbit(np.array([0, 0, 0.3]), 2.0, 9)[:4])

    def classify_while_mapping(crops, phrases=()):
        for pose in poses:
            backend.add(observe(perceiver, nearby.frame(pose, 20 * 10**9)))
        backend.flush(None)
        return nearby.classify(crops, phrases)

    models = from_afar.models._replace(classifier=classify_while_mapping)
    with open_map(path) as scene_map:
        backend = Backend(scene_map, nearby.classify, vocabulary, CONFIG)
        access = SharedMap(path, scene_map)
        with closing(KeyframeArchive(access, models, vocabulary, CONFIG)) as archive:
            archive.find("bongo", lambda: False)
        backend.finish()
        assert [item.object_id for item in access.scene().confirmed_objects] == ["bongo_1"]
