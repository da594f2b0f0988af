"""Things that the detector never names become unknown objects, which can be named later."""

import json
from dataclasses import replace

import numpy as np
import pytest
from block_world import UNNOTICED, Block, BlockWorld, build, observe
from visits import AROUND, BACKPACK, CHAIR, room, visit

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.scaling import set_scale
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.memory.surfaces.sweep import sweep_map
from s_agent_ros.memory.tracking.track import QueryLabels
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver
from s_agent_ros.provenance import Provenance
from s_agent_ros.sensors.frame import NS_PER_S, Odometry
from s_agent_ros.sensors.tf.odometry import Revision
from s_agent_ros.vocabulary.vocabulary import Vocabulary

CRATE = Block(UNNOTICED, (0.3, -0.9, 0), (0.8, -0.5, 0.6))
SUITCASE = CRATE._replace(label="suitcase")
LAP = AROUND[::2]
OTHER_LAP = AROUND[1::2]


@pytest.fixture(autouse=True)
def no_label_fits_an_unnoticed_block(monkeypatch):
    classify = BlockWorld.classify

    def doubting(world, crops, phrases=()):
        return [
            {"chair": 1e-6} if UNNOTICED in scores else scores
            for scores in classify(world, crops, phrases)
        ]

    monkeypatch.setattr(BlockWorld, "classify", doubting)


@pytest.fixture
def crate_map(tmp_path, vocabulary):
    visit(tmp_path / "map.db", vocabulary, 0, CHAIR, CRATE, poses=LAP)
    return tmp_path / "map.db"


def ids(scene):
    return [item.object_id for item in scene.confirmed_objects]


def unknowns(scene):
    return [item for item in scene.confirmed_objects if item.is_unknown]


def assert_fits(item, block, tolerance_m=0.1):
    assert item.box.bounds == pytest.approx(np.array([block.low, block.high]), abs=tolerance_m)


def feed(backend, world, poses, vocabulary, start_s=0, error=None):
    perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
    for second, pose in enumerate(poses, start_s):
        frame = world.frame(pose, second * NS_PER_S)
        if error:
            frame = replace(frame, pose=error @ pose, odometry=Odometry(0, error @ pose))
        backend.add(observe(perceiver, frame))


def test_an_undetected_thing_is_listed_but_no_wall_floor_or_named_object_is(crate_map):
    scene = read_scene(crate_map)
    assert ids(scene) == ["chair_1", "unknown_1"]
    crate = scene.find("unknown_1")
    assert_fits(crate, CRATE)
    assert len(crate.visual_clues) == 4
    for clue in crate.visual_clues:
        color = room(CHAIR, CRATE).frame(LAP[int(clue.view.removeprefix("kf_")) - 1]).color
        rows, columns = np.nonzero(color[..., 1] == 255)
        painted = columns.min(), rows.min(), columns.max(), rows.max()
        assert clue.bbox == pytest.approx(painted, abs=9)


def test_a_sideboard_is_told_from_the_wall_behind_it_even_if_depth_bends_the_wall(
    tmp_path, vocabulary
):
    sideboard = Block(UNNOTICED, (-0.7, 2.1, 0), (0.7, 2.5, 0.8))
    poses = [Pose.looking_at((x, 0, 1.3), (x / 2, 2.5, 0.6)) for x in (-0.8, -0.3, 0.3, 0.8)]

    def bent(frame):
        return frame.depth_m * (1 + 0.12 * np.linspace(-1, 1, 200, dtype=np.float32) ** 4)

    scene = visit(tmp_path / "map.db", vocabulary, 0, sideboard, poses=poses, depth_m=bent)
    (found,) = scene.confirmed_objects
    assert_fits(found, sideboard, 0.15)


@pytest.mark.parametrize("label", ["table", UNNOTICED])
def test_things_on_a_table_are_separate_from_it_and_from_each_other(tmp_path, vocabulary, label):
    table = Block(label, (-0.7, -0.4, 0.65), (0.7, 0.4, 0.7))
    left = Block(UNNOTICED, (-0.5, -0.1, 0.7), (-0.3, 0.1, 0.9))
    right = left.moved(0.7, 0)
    poses = [Pose.looking_at(pose.position * (0.7, 0.7, 1.1), (0, 0, 0.7)) for pose in LAP]
    scene = visit(tmp_path / "map.db", vocabulary, 0, table, left, right, poses=poses)
    assert len(scene.confirmed_objects) == 3
    small = [item for item in unknowns(scene) if item.box.extent.max() < 0.5]
    small.sort(key=lambda item: item.box.center[0])
    for item, block in zip(small, (left, right), strict=True):
        assert_fits(item, block)


def test_a_thing_on_the_border_of_two_tiles_is_one_object(tmp_path, vocabulary):
    crate = CRATE.moved(5.45, 0.7)
    poses = [Pose(np.add(pose.position, (6, 0, 0)), pose.rotation) for pose in LAP]
    scene = read_scene(build(tmp_path / "map.db", BlockWorld(crate), poses, vocabulary))
    (found,) = scene.confirmed_objects
    assert_fits(found, crate)


def test_a_segment_keeps_its_id_when_it_is_moved(crate_map, vocabulary):
    scene = visit(crate_map, vocabulary, 1, CHAIR, CRATE, poses=OTHER_LAP)
    assert ids(scene) == ["chair_1", "unknown_1"]
    scene = visit(crate_map, vocabulary, 2, CHAIR, CRATE.moved(0, 1.3), poses=AROUND)
    events = {item.object_id: [event.kind for event in item.history] for item in scene.objects}
    assert events == {"chair_1": [], "unknown_1": ["moved"]}
    assert_fits(scene.objects[1], CRATE.moved(0, 1.3))


def test_a_segment_gives_way_to_the_object_that_is_detected_there(crate_map, vocabulary):
    scene = visit(crate_map, vocabulary, 1, CHAIR, SUITCASE, poses=OTHER_LAP)
    assert ids(scene) == ["chair_1", "suitcase_1"]
    suitcase = scene.find("unknown_1")
    assert (suitcase.object_id, suitcase.history) == ("suitcase_1", ())
    assert all(clue.descriptor.startswith("suitcase") for clue in suitcase.visual_clues)


def test_an_imported_object_owns_its_surface(crate_map, vocabulary, s_agent, tmp_path):
    crate = {"class_name": "crate", "center_3d": [0.55, -0.7, 0.3], "extent": [0.5, 0.4, 0.6]}
    (tmp_path / "list.json").write_text(json.dumps({"objects": [crate]}))
    assert s_agent("import", tmp_path / "list.json", "--map", crate_map).err == ""
    assert read_scene(crate_map).find("unknown_1").object_id == "crate_1"
    scene = visit(crate_map, vocabulary, 1, CHAIR, CRATE, poses=OTHER_LAP)
    assert ids(scene) == ["chair_1", "crate_1"]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (["rename", "unknown_1", "toy chest"], ["chair_1", "toy_chest_1"]),
        (["delete", "unknown_1"], ["chair_1"]),
        (["pin", "unknown_1"], ["chair_1", "unknown_1"]),
        (["merge", "unknown_1", "chair_1"], ["chair_1"]),
    ],
    ids=["rename", "delete", "pin", "merge"],
)
def test_an_edit_lasts_through_sweeps_and_detections(
    crate_map, vocabulary, s_agent, edit, expected
):
    assert s_agent("edit", "--map", crate_map, *edit).status == 0
    assert ids(visit(crate_map, vocabulary, 1, CHAIR, CRATE, poses=OTHER_LAP[:2])) == expected
    detected = CRATE._replace(label="chair")
    assert ids(visit(crate_map, vocabulary, 2, CHAIR, detected, poses=OTHER_LAP[2:])) == expected


def test_a_segment_that_a_question_named_lasts_and_grows(tmp_path, vocabulary):
    bench, path = Block(UNNOTICED, (-1.5, 1.0, 0), (1.5, 1.4, 0.5)), tmp_path / "map.db"
    walk = [Pose.looking_at((x, -0.2, 1.2), (x, 1.2, 0.4)) for x in np.arange(-1.6, 1.7, 0.4)]
    (part,) = visit(path, vocabulary, 0, bench, poses=walk[:2]).confirmed_objects
    assert part.box.extent.max() < 2
    with open_map(path) as scene_map, scene_map.transaction():
        (track,) = scene_map.tracks.values()
        track.query_labels = QueryLabels(label="pew", names={"pew": 0.9})
        ObjectUpdater(scene_map, vocabulary, MemoryConfig()).update([track])
    (whole,) = visit(path, vocabulary, 1, bench, poses=walk[1:]).confirmed_objects
    assert whole.object_id == "pew_1"
    assert_fits(whole, bench)


def test_the_final_map_does_not_depend_on_earlier_sweeps(tmp_path, vocabulary):
    world, results = room(CHAIR, CRATE, BACKPACK), []
    for name, poses_per_pause in (("often", 1), ("never", 100)):
        with open_map(tmp_path / name, create=True) as scene_map:
            backend = Backend(scene_map, world.classify, vocabulary, MemoryConfig())
            for second, pose in enumerate(LAP, start=1):
                feed(backend, world, [pose], vocabulary, second)
                if second % poses_per_pause == 0:
                    backend.pause()
            assert len(unknowns(scene_map.snapshot())) == (name == "often")
            backend.finish()
            results.append(
                [
                    (item.class_name, item.box.bounds.tolist(), item.visual_clues)
                    for item in scene_map.snapshot().confirmed_objects
                ]
            )
    assert results[0] == results[1]


def test_a_place_is_swept_once_the_camera_has_left_it(tmp_path, vocabulary, monkeypatch):
    monkeypatch.setattr("s_agent_ros.memory.surfaces.sweep_schedule._DUE_AFTER_UNSEEN_KEYFRAMES", 2)
    world = BlockWorld(CRATE)
    away = [Pose.looking_at((x, 0, 1.2), (x + 1, 0, 0)) for x in range(2, 16)]
    with open_map(tmp_path / "map.db", create=True) as scene_map:
        backend = Backend(scene_map, world.classify, vocabulary, MemoryConfig())
        feed(backend, world, LAP[:3], vocabulary)
        assert ids(scene_map.snapshot()) == []
        feed(backend, world, away, vocabulary, start_s=3)
        assert ids(scene_map.snapshot()) == ["unknown_1"]


def test_a_loop_closure_moves_a_segment_and_keeps_its_id(tmp_path, vocabulary):
    world, error = room(CRATE), Pose(np.array([0.9, 0, 0]))
    with open_map(tmp_path / "map.db", create=True) as scene_map:
        backend = Backend(scene_map, world.classify, vocabulary, MemoryConfig())
        feed(backend, world, LAP, vocabulary, error=error)
        backend.pause()
        assert_fits(scene_map.snapshot().find("unknown_1"), CRATE.moved(0.9, 0))
        backend.revise(Revision(0, (0, 9 * NS_PER_S), (error.inverse(),) * 2, is_path=True))
        assert_fits(scene_map.snapshot().find("unknown_1"), CRATE)
        backend.finish()
        assert ids(scene_map.snapshot()) == ["unknown_1"]


def test_a_segment_outlives_its_keyframes_and_holds_none_back(tmp_path, vocabulary, monkeypatch):
    monkeypatch.setattr("s_agent_ros.memory.storage.retention._GRACE_KEYFRAMES", 0)
    path, world = tmp_path / "map.db", room(CRATE)
    visit(path, vocabulary, 0, CRATE, poses=LAP)
    with open_map(path) as scene_map:
        backend = Backend(scene_map, world.classify, vocabulary, MemoryConfig())
        feed(backend, world, LAP, vocabulary)
        assert min(scene_map.keyframes.views) > len(LAP)
    assert ids(read_scene(path)) == ["unknown_1"]


def test_a_map_without_segments_gets_them_and_a_second_sweep_changes_nothing(tmp_path, vocabulary):
    world = room(CRATE)
    with open_map(tmp_path / "map.db", create=True) as scene_map:
        feed(Backend(scene_map, world.classify, vocabulary, MemoryConfig()), world, LAP, vocabulary)
    with open_map(tmp_path / "map.db") as scene_map:
        sweep_map(scene_map, vocabulary, MemoryConfig())
        assert ids(scene_map.snapshot()) == ["unknown_1"]
        changes = []
        scene_map.subscribe(changes.append)
        sweep_map(scene_map, vocabulary, MemoryConfig())
        assert len(changes) == 1


def test_a_map_without_a_scale_gets_its_segments_with_one(tmp_path, vocabulary):
    path = tmp_path / "map.db"
    with open_map(path, create=True) as scene_map, scene_map.transaction():
        scene_map.set_properties(provenance=Provenance(scale="none"))
    assert ids(visit(path, vocabulary, 0, CRATE, poses=LAP)) == []
    for factor in (1.3, 1):
        set_scale(path, "camera", "height", 1.4 * factor, vocabulary, MemoryConfig())
        scene = read_scene(path)
        assert ids(scene) == ["unknown_1"]
        assert scene.find("unknown_1").box.top_m == pytest.approx(0.6 * factor, abs=0.04)


def test_unknown_is_no_name_for_a_class(crate_map, vocabulary, s_agent):
    assert "another name" in s_agent("edit", "--map", crate_map, "rename", "chair_1", "Unknown").err
    with pytest.raises(InputError, match="'unknown' is kept"):
        vocabulary.with_classes(["Unknown"])
    with pytest.raises(InputError, match="'unknown' is kept"):
        Vocabulary.from_json('{"things": {"box": {"synonyms": ["unknown"]}}}')
