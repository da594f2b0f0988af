import json
from dataclasses import replace

import numpy as np
import pytest
from block_world import Block, BlockWorld, observe, orbit
from support import named, of_class
from visits import room

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.importing import import_objects
from s_agent_ros.memory.mapper import Mapper
from s_agent_ros.memory.scene.object_list import ObjectList
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.perceiver import Perceiver

CHAIR = Block("chair", (-0.25, -0.25, 0), (0.25, 0.25, 0.8))
AROUND = orbit((0, 0, 0.4))
LONG_TABLE = Block("table", (0, 0, 0.68), (4, 0.9, 0.75))


def along_table(*xs):
    return [Pose.looking_at((x, -0.9, 1.6), (x, 0.45, 0.6)) for x in xs]


def weakly_detected(world, score):
    detect = world.detect

    def detect_weakly(color):
        found = detect(color)
        return replace(found, scores=score * (found.scores > 0))

    world.detect = detect_weakly
    return world


@pytest.fixture
def map_path(tmp_path):
    return tmp_path / "map.db"


@pytest.fixture
def look(map_path, vocabulary):
    """Maps a world into a file that is then closed, and reads the scene back from the file."""

    def run(world, poses, classifier=None, pose_error=lambda pose: pose, config=None):
        config = config or MemoryConfig()
        perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
        with open_map(map_path, create=True) as scene_map:
            mapper = Mapper(scene_map, vocabulary, config)
            for pose in poses:
                mapper.add(observe(perceiver, replace(world.frame(pose), pose=pose_error(pose))))
            Backend(scene_map, classifier or world.classify, vocabulary, config).finish()
        return read_scene(map_path)

    return run


def test_many_views_are_one_object_with_every_field_and_one_label_check(look):
    world = BlockWorld(CHAIR)
    (chair,) = look(world, AROUND).objects
    assert (chair.object_id, chair.status, chair.source) == ("chair_1", "tracked", "camera")
    assert chair.box.center == pytest.approx([0, 0, 0.4], abs=0.03)
    assert chair.box.extent == pytest.approx([0.5, 0.5, 0.8], abs=0.04)
    assert sorted(clue.view for clue in chair.visual_clues) == sorted(
        f"kf_{n}" for n in range(1, 11)
    )
    assert world.classified_crops == 1


@pytest.mark.parametrize(
    "xs",
    [np.arange(0, 4.9, 0.4), [0, 0.3, 0.6, 4, 3.7, 3.4, 3, 2.5, 2, 1.5, 1]],
    ids=["walk", "ends first"],
)
def test_partial_views_of_a_long_table_are_one_table(look, xs):
    (table,) = look(BlockWorld(LONG_TABLE), along_table(*xs)).confirmed_objects
    assert table.box.extent == pytest.approx([4, 0.9, 0.75], abs=0.15)
    assert table.status == "tracked"


def test_a_walk_that_stops_at_a_table_s_end_gives_its_length_or_a_lower_bound(look):
    (table,) = look(BlockWorld(LONG_TABLE), along_table(*np.arange(0, 4.1, 0.4))).confirmed_objects
    assert (3.75 if table.is_lower_bound_along(0) else 3.85) < table.box.extent[0] < 4.05


def test_two_chairs_five_centimetres_apart_are_two(look):
    neighbour = Block("chair", (0.3, -0.25, 0), (0.8, 0.25, 0.8))
    chairs = look(BlockWorld(CHAIR, neighbour), orbit((0.27, 0, 0.4), count=14)).confirmed_objects
    assert sorted(chair.box.center[0] for chair in chairs) == pytest.approx([0, 0.55], abs=0.06)


def test_a_pose_error_of_ten_centimetres_makes_no_second_chair(look):
    def drifted(pose):
        return Pose(pose.position + np.array([0.1 * (pose.position[0] < 0), 0, 0]), pose.rotation)

    assert len(look(BlockWorld(CHAIR), AROUND, pose_error=drifted).confirmed_objects) == 1


def test_views_from_opposite_corners_are_one_object(look):
    fridge = BlockWorld(Block("refrigerator", (-0.35, -0.35, 0), (0.35, 0.35, 1.8)))
    poses = orbit((0, 0, 0.5), radius_m=3.5, count=48)
    assert len(look(fridge, poses[3:8] + poses[27:32]).confirmed_objects) == 1


def test_a_second_visit_with_drift_makes_no_second_chair(look):
    look(BlockWorld(CHAIR), AROUND)
    drift = Pose(np.array([0.1, 0.1, 0]))
    assert len(look(BlockWorld(CHAIR), AROUND, pose_error=drift.__matmul__).confirmed_objects) == 1


def test_one_view_repeated_counts_as_one_view(look):
    (once,) = look(BlockWorld(CHAIR), AROUND[:1]).objects
    (repeated,) = look(BlockWorld(CHAIR), AROUND[:1] * 5).objects
    assert len(repeated.visual_clues) == 1
    assert repeated.label_agreement == once.label_agreement


def test_keyframes_with_no_depth_in_range_are_not_counted_as_searched(look):
    far = [Pose.looking_at((x, 0, 9), (0, 0, 0)) for x in (3, 4, 5)]
    assert look(BlockWorld(CHAIR), far + AROUND[:2]).detector_pass_counts["chair"] == 2


def test_a_box_on_a_table_stays_apart_and_adds_nothing_to_its_height(look):
    table = Block("table", (-0.6, -0.4, 0), (0.6, 0.4, 0.7))
    scene = look(BlockWorld(table, Block("cardboard box", (0, 0, 0.7), (0.3, 0.3, 1))), AROUND)
    assert [item.box.extent[2] for item in scene.confirmed_objects] == pytest.approx(
        [0.3, 0.7], abs=0.05
    )


def test_too_few_views_confirm_nothing_and_a_later_process_carries_on(look):
    world, config = BlockWorld(CHAIR), MemoryConfig(min_views=3)
    (candidate,) = named(look(world, AROUND[:2] * 2, config=config).objects)
    assert not candidate.confirmed
    for poses in (AROUND[2:5], AROUND):
        assert [item.object_id for item in look(world, poses, config=config).objects] == ["chair_1"]


@pytest.mark.parametrize(
    ("opinion", "is_confirmed"),
    [
        ({"chair": 0.9}, True),
        ({"chair": 1e-7}, False),
        ({"wall": 0.9}, False),
        ({"cup": 0.9, "chair": 0.1}, False),
    ],
    ids=["agreed", "unknown thing", "background", "disputed"],
)
def test_the_second_opinion_decides_on_a_weak_detection(look, opinion, is_confirmed):
    world = weakly_detected(BlockWorld(CHAIR), 0.1)
    scene = look(world, AROUND, classifier=lambda crops: [opinion] * len(crops))
    assert {item.confirmed for item in named(scene.objects)} == {is_confirmed}


@pytest.mark.parametrize("score", [0.2, 0], ids=["a candidate", "a segment"])
def test_what_the_second_opinion_takes_for_a_person_leaves_the_map(look, score):
    world = weakly_detected(room(CHAIR), score)
    scene = look(world, AROUND, classifier=lambda crops: [{"person": 0.9}] * len(crops))
    assert scene.objects == ()


def test_a_person_leaves_no_object_no_clothes_and_no_depth(look, map_path):
    world = BlockWorld(Block("person", (-0.2, -0.2, 0), (0.2, 0.2, 1.2)))
    detect = world.detect

    def with_a_jacket(color):
        (box,) = (found := detect(color)).boxes
        jacket = [*box[:3], (box[1] + box[3]) / 2]
        return DetectorOutput(np.array([box, jacket]), np.eye(2) * 0.6, [*found.labels, "jacket"])

    world.detect = with_a_jacket
    assert look(world, AROUND).objects == ()
    with open_map(map_path, create=True) as scene_map:
        assert scene_map.keyframes.depth(1).sampled(1)[:, 2].max() < 0.15


def test_two_chairs_that_were_one_box_from_afar_are_split_from_nearby(look):
    world = BlockWorld(CHAIR, CHAIR.moved(0.55, 0))
    blurred = BlockWorld(*world.blocks)

    def as_one(color):
        found = world.detect(color)
        box = [*found.boxes[:, :2].min(axis=0), *found.boxes[:, 2:].max(axis=0)]
        return DetectorOutput(np.array([box]), found.scores[:1], found.labels)

    blurred.detect = as_one
    in_front = [Pose.looking_at((x, -2, 1.2), (0.27, 0, 0.4)) for x in np.linspace(-0.3, 0.9, 9)]
    (pair,) = look(blurred, in_front[::3]).confirmed_objects
    assert pair.box.extent[0] > 1
    chairs = look(world, in_front[1::3] + in_front[2::3]).confirmed_objects
    assert sorted(it.box.center[0] for it in chairs) == pytest.approx([0, 0.55], abs=0.06)
    assert pair.object_id in [chair.object_id for chair in chairs]


def test_the_id_of_a_fragment_resolves_after_it_is_merged(look):
    world = BlockWorld(LONG_TABLE)
    ends = look(world, along_table(0, 0.3, 0.6, 4, 3.7, 3.4)).confirmed_objects
    assert len(ends) == 2
    scene = look(world, along_table(3, 2.5, 2, 1.5, 1))
    (table,) = scene.confirmed_objects
    assert [scene.find(end.object_id) for end in ends] == [table, table]


def test_the_shelves_of_a_bookshelf_are_not_counted(look):
    bookshelf = Block("bookshelf", (0, -0.6, 0), (0.3, 0.6, 1.5))
    shelf = Block("shelf", (-0.02, -0.5, 0.6), (0.2, 0.5, 0.9))
    poses = [Pose.looking_at((-2.6, y, 1.2), (0, 0, 0.7)) for y in (-0.6, -0.2, 0.2, 0.6)]
    scene = look(BlockWorld(bookshelf, shelf), poses)
    assert [item.class_name for item in scene.confirmed_objects] == ["bookshelf"]


def test_a_seat_does_not_take_the_label_of_the_backpack_on_it(look):
    backpack = Block("backpack", (-0.17, -0.17, 0.4), (0.17, 0.17, 0.8))
    world = BlockWorld(backpack, Block("pillow", (-0.35, -0.35, 0), (0.35, 0.35, 0.4)))
    detect = world.detect

    def unsure_of_the_seat(color):
        found = detect(color)
        return replace(found, scores=found.scores * [0.4 / 0.6, 0.2 / 0.6])

    world.detect = unsure_of_the_seat
    scene = look(world, AROUND, classifier=lambda crops: [{"backpack": 0.8}] * len(crops))
    (found,) = of_class(scene, "backpack")
    assert found.box.center[2] == pytest.approx(0.6, abs=0.08)


def test_a_cup_the_size_of_a_chair_is_not_confirmed(look):
    scene = look(room(CHAIR._replace(label="cup")), AROUND)
    assert [item.object_id for item in scene.confirmed_objects] == ["unknown_1"]


def test_a_screen_faces_its_viewers(look):
    television = Block("television", (2, -0.5, 0.6), (2.05, 0.5, 1.2))
    poses = [Pose.looking_at((0, y, 1.3), (2, 0, 0.7)) for y in (-0.5, 0, 0.5)]
    (found,) = look(BlockWorld(television), poses).confirmed_objects
    assert found.orientation == pytest.approx((-1, 0, 0), abs=0.05)


@pytest.mark.parametrize("imported_first", [True, False])
def test_an_imported_object_that_the_camera_sees_too_counts_once(
    look, map_path, tmp_path, vocabulary, imported_first
):
    known = {"class": "chair", "center_3d": [0, 0, 0.4], "extent": [0.5, 0.5, 0.8]}
    (tmp_path / "known.json").write_text(json.dumps({"objects": [known]}))
    steps = [
        lambda: import_objects(tmp_path / "known.json", map_path, vocabulary, MemoryConfig()),
        lambda: look(BlockWorld(CHAIR), AROUND),
    ]
    for step in steps if imported_first else reversed(steps):
        step()
    assert [item.source for item in of_class(read_scene(map_path), "chair")] == ["import"]

    elsewhere = known | {
        "object_id": of_class(read_scene(map_path), "chair")[0].object_id,
        "center_3d": [7, 0, 0],
    }
    (tmp_path / "known.json").write_text(json.dumps({"objects": [elsewhere]}))
    steps[0]()
    assert len(of_class(read_scene(map_path), "chair")) == 2


def test_an_observation_that_fails_half_way_leaves_no_trace(map_path, vocabulary, monkeypatch):
    world = BlockWorld(CHAIR)
    perceiver = Perceiver(world.detect, vocabulary, DetectionConfig())
    first, second = (observe(perceiver, world.frame(pose)) for pose in AROUND[:2])

    def contents(scene):
        return scene.keyframe_count, ObjectList.of(scene.frame, scene.objects)

    with open_map(map_path, create=True) as scene_map:
        backend = Backend(scene_map, world.classify, vocabulary, MemoryConfig())
        backend.add(first)
        before = contents(scene_map.snapshot())
        with pytest.raises(InputError, match="frame 'map', but the camera is in 'odom'"):
            backend.add(replace(second, fixed_frame="odom"))
        with monkeypatch.context() as patch:
            patch.setattr(scene_map, "save_object", lambda *_: 1 / 0)
            with pytest.raises(ZeroDivisionError):
                backend.add(second)
        assert contents(scene_map.snapshot()) == contents(read_scene(map_path)) == before
        backend.add(second)
        assert [len(item.visual_clues) for item in scene_map.snapshot().objects] == [2]


def test_a_map_has_one_writer_and_any_number_of_readers(map_path):
    with open_map(map_path, create=True):
        with pytest.raises(InputError, match="Another process is writing"), open_map(map_path):
            pass
        assert read_scene(map_path).objects == ()
    with open_map(map_path) as scene_map:
        assert not scene_map.objects


@pytest.mark.parametrize(
    ("score", "opinion", "crop_count"),
    [(0.6, {"chair": 0.6}, 1), (0.2, {"chair": 0.1, "cup": 0.9}, 3)],
    ids=["sure", "doubtful"],
)
def test_more_views_are_checked_while_the_label_is_in_doubt(look, score, opinion, crop_count):
    world = weakly_detected(BlockWorld(CHAIR), score)
    scene = look(world, AROUND, classifier=lambda crops: [opinion] * len(crops))
    (item,) = named(scene.objects)
    assert sum("second opinion" in clue.descriptor for clue in item.visual_clues) == crop_count
