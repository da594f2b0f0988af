"""What the judge lists of a room of blocks, and what must leave that list as it is."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from block_world import UNNOTICED, Block, BlockWorld, build, observe, orbit
from support import named, of_class
from visits import AROUND, BACKPACK, CHAIR, room, visit

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.edit import Edit
from s_agent_ros.memory.edits.editor import Editor
from s_agent_ros.memory.edits.scaling import _rescale
from s_agent_ros.memory.scene.snapshot import SearchRecord
from s_agent_ros.memory.search.search_result import Match, SearchResult, store_result
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.settings import Settings

FORMAT_4_MAP = Path(__file__).parents[1] / "storage/stored_maps/format_4_visits.db"
FACING_THE_WALL = [Pose.looking_at((0.8, y, 1.2), (3, 0, 0.8)) for y in (-0.6, 0, 0.6)]
SOFA = Block("sofa", (-0.9, -0.4, 0), (0.9, 0.4, 0.8))
ARM = Block("chair", (0.55, -0.42, 0), (0.92, 0.42, 0.82))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.db"


def listed(scene):
    return sorted(item.class_name for item in named(scene.confirmed_objects))


def ask(path, world, vocabulary, question):
    with open_agent(path, Settings(), world.models, None, vocabulary) as agent:
        return agent.ask(question)


@pytest.mark.parametrize(
    ("label", "thickness_m", "expected"),
    [
        ("chair", 0.002, []),
        ("backpack", 0.002, []),
        ("poster", 0.002, ["poster"]),
        ("chair", 0.45, ["chair"]),
    ],
    ids=["a pictured chair", "a pictured backpack", "a poster", "a chair against the wall"],
)
def test_a_solid_thing_is_not_flat_on_a_wall(path, vocabulary, label, thickness_m, expected):
    block = Block(label, (3 - thickness_m, -0.3, 0.4), (3, 0.3, 1.2))
    scene = visit(path, vocabulary, 0, block, poses=FACING_THE_WALL)
    assert listed(scene) == expected
    assert [item.class_name for item in scene.objects] == [label]


def test_a_camera_that_stands_still_lists_what_it_plainly_sees(path, vocabulary):
    world = room(CHAIR, BACKPACK)
    perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
    with open_map(path, create=True) as scene_map:
        backend = Backend(scene_map, world.classify, vocabulary, MemoryConfig())
        for second in range(4):
            backend.add(observe(perceiver, world.frame(AROUND[9], second * NS_PER_S)))
            backend.pause()
            assert listed(scene_map.snapshot()) == ["backpack", "chair"]
    for question in ("Is there a chair?", "How many backpacks are there?", "Where is the chair?"):
        answer = ask(path, world, vocabulary, question)
        assert answer.status == "answered"
        assert answer.confidence in ("low", "medium")


def test_four_times_the_views_bring_no_ghost_and_lose_nothing(tmp_path, vocabulary):
    world = room(CHAIR, BACKPACK, Block("trash can", (0.3, -0.9, 0), (0.65, -0.55, 0.5)))
    detect, classify, found = world.detect, world.classify, []

    def with_a_passing_mistake(color):
        """The third block is a cardboard box, but the first view takes it for a trash can."""
        found.append(detect(color))
        is_mistaken = len(found) == 1
        scales = [0.25 * is_mistaken if name == "trash can" else 1 for name in found[-1].labels]
        return replace(found[-1], scores=found[-1].scores * scales)

    def unconvinced(crops):
        doubt = {"cardboard box": 0.2, "trash can": 0.02}
        return [doubt if "trash can" in scores else scores for scores in classify(crops)]

    world.detect, world.classify = with_a_passing_mistake, unconvinced
    for count in (8, 32):
        found.clear()
        path = build(tmp_path / f"{count}.db", world, orbit((0, 0, 0.3), 2.2, count), vocabulary)
        scene = read_scene(path)
        assert "trash can" in [item.class_name for item in scene.objects]
        assert listed(scene) == ["backpack", "cardboard box", "chair"]


@pytest.mark.parametrize(
    ("chair", "expected"),
    [(ARM, ["sofa"]), (ARM.moved(0.7, 0), ["chair", "sofa"])],
    ids=["its arm", "a chair beside it"],
)
def test_a_part_of_a_sofa_is_not_a_chair(path, vocabulary, chair, expected):
    world = BlockWorld(SOFA, chair)
    poses = [Pose.looking_at((x, -2.6, 1.3), (0.3, 0, 0.4)) for x in (-0.6, 0, 0.6, 1.2)]
    detect = world.detect

    def with_the_arm_in_the_sofas_box(color):
        found = detect(color)
        found.boxes[0] = [*found.boxes[:, :2].min(axis=0), *found.boxes[:, 2:].max(axis=0)]
        return found

    if chair is ARM:
        world.detect = with_the_arm_in_the_sofas_box
    scene = read_scene(build(path, world, poses, vocabulary))
    assert listed(scene) == expected
    reasons = [reason for item in scene.objects for reason in item.reasons]
    assert ("It may be a part or a copy of a likelier 'sofa'." in reasons) == (chair is ARM)


def test_two_visits_from_different_sides_double_nothing(path, vocabulary):
    first = visit(path, vocabulary, 0, CHAIR, BACKPACK, poses=AROUND[:5])
    second = visit(path, vocabulary, 24, CHAIR, BACKPACK, poses=orbit((0, 0, 0.3), 1.9, 9)[4:])
    for scene in (first, second):
        assert [item.object_id for item in scene.confirmed_objects] == ["backpack_1", "chair_1"]


def test_a_moved_object_stays_listed_without_the_classifier(path, vocabulary):
    config, world = MemoryConfig(check_labels=False), room(BACKPACK.moved(0, -1.3))
    visit(path, vocabulary, 0, BACKPACK, poses=AROUND[::2], config=config)
    scene = visit(path, vocabulary, 1, *world.blocks, poses=AROUND[::2], config=config)
    (backpack,) = scene.confirmed_objects
    assert (backpack.object_id, backpack.history[-1].kind) == ("backpack_1", "moved")


def test_a_second_name_takes_nothing_from_the_class(path, vocabulary):
    world, blind = room(BACKPACK), room(BACKPACK._replace(label=UNNOTICED))
    build(path, world, AROUND[:1], vocabulary)
    (before,) = of_class(read_scene(build(path, blind, AROUND[1:3], vocabulary)), "backpack")
    world = room(BACKPACK._replace(really="red backpack"))
    assert ask(path, world, vocabulary, "How many red backpacks are there?").value == 1
    (after,) = of_class(read_scene(path), "backpack")
    assert after.label_probabilities == before.label_probabilities


def test_a_thing_that_a_search_named_goes_missing_under_that_name(path, vocabulary):
    bongo = Block(UNNOTICED, (-0.2, 0.0, 0), (0.1, 0.3, 0.3), really="bongo")
    visit(path, vocabulary, 0, bongo, poses=AROUND[::2])
    assert ask(path, room(bongo), vocabulary, "How many bongos are there?").value == 1
    (item,) = visit(path, vocabulary, 1, None, poses=AROUND[::2]).objects
    assert (item.object_id, item.status) == ("bongo_1", "missing")


def reject_word(scene_map, tracks, vocabulary, config, **details):
    matches = []
    for track in tracks:
        item = scene_map.objects[track.object_id]
        matches.append(Match(track, item.class_name if item.confirmed else None, 0.1, **details))
    result = SearchResult("bongo", tuple(matches), SearchRecord(1, 1, None), scene_map.properties)
    store_result(result, vocabulary, config, scene_map)


def test_an_object_that_a_search_found_hidden_can_go_missing(path, vocabulary):
    visit(path, vocabulary, 0, BACKPACK, poses=AROUND[:2])
    with open_map(path) as scene_map:
        reject_word(
            scene_map, scene_map.tracks.values(), vocabulary, MemoryConfig(), is_occluded=True
        )
    (item,) = visit(path, vocabulary, 1, None, poses=AROUND[:4]).objects
    assert item.status == "missing"


def test_a_new_scale_resizes_what_the_judge_measured(path, vocabulary):
    build(path, room(BACKPACK), AROUND[:1], vocabulary)
    with open_map(path) as scene_map, scene_map.transaction():
        (track,) = scene_map.tracks.values()
        size_m = track.history.inspection.size_m
        _rescale(scene_map, 3)
        assert track.history.inspection.size_m == pytest.approx(3 * size_m)


@pytest.mark.parametrize("touch", ["restart", "question", "edit", "import"])
def test_objects_of_format_4_stay_until_their_own_tracks_change(
    s_agent, path, tmp_path, vocabulary, touch
):
    shutil.copy(FORMAT_4_MAP, path)
    # The judge would list none of them at this threshold.
    config = MemoryConfig(min_score=0.9999)

    def records():
        objects = named(read_scene(path).objects)
        return {
            item.object_id: (item.confirmed, item.status, item.is_judged, *item.box.extent)
            for item in objects
        }

    before = records()
    assert before["backpack_1"][0]
    if touch == "import":
        far = {"class": "desk", "center_3d": [9, 9, 0], "extent": [1, 1, 1]}
        (tmp_path / "list.json").write_text(json.dumps({"objects": [far]}))
        assert s_agent("import", tmp_path / "list.json", "--map", path).status == 0
    with open_map(path) as scene_map:
        if touch == "restart":
            Backend(scene_map, room(BACKPACK).classify, vocabulary, config).finish()
        elif touch == "question":
            tracks = [track for track in scene_map.tracks.values() if not track.is_edited]
            reject_word(scene_map, tracks, vocabulary, config)
            assert scene_map.objects["backpack_1"].also_called == {"bongo": 0.1}
        elif touch == "edit":
            Editor(scene_map, vocabulary, config).apply(Edit(action="pin", object_ids=["sink_1"]))
    assert before.items() <= records().items()
