import json
import shutil
from functools import partial

import numpy as np
import pytest
from block_world import Block
from visits import BACKPACK, CHAIR, visit

from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map

TWIN = CHAIR.moved(0, -0.7)
BLOCKS = CHAIR, BACKPACK, TWIN


@pytest.fixture(scope="module")
def original(tmp_path_factory, vocabulary):
    path = tmp_path_factory.mktemp("edit") / "map.db"
    visit(path, vocabulary, 0, *BLOCKS)
    return path


@pytest.fixture
def path(original, tmp_path):
    return shutil.copy(original, tmp_path / "map.db")


@pytest.fixture
def edit(s_agent, path):
    def run(*arguments):
        status, out, err = s_agent("edit", "--map", path, *arguments)
        assert status == 0, err
        return out.strip()

    return run


@pytest.fixture
def ask(s_agent, path):
    return lambda question: json.loads(s_agent("ask", "--map", path, "--json", question).out)


@pytest.fixture
def revisit(path, vocabulary):
    return partial(visit, path, vocabulary, 1)


def present(scene):
    return [item.object_id for item in scene.confirmed_objects]


def test_a_new_class_lasts_and_the_old_id_resolves(edit, ask, revisit):
    assert "with the id sofa_1" in edit("rename", "backpack_1", "Couch")
    assert present(revisit(*BLOCKS)) == ["chair_1", "chair_2", "sofa_1"]
    assert ask("Where is backpack_1?")["evidence"][0]["object_id"] == "sofa_1"
    assert "with the id backpack_1" in edit("rename", "backpack_1", "backpack")


def test_a_merge_lasts_though_frames_show_two(edit, ask, revisit):
    assert edit("merge", "chair_2", "chair_1") == "Merged chair_1 into chair_2."
    scene = revisit(*BLOCKS)
    assert present(scene) == ["backpack_1", "chair_2"]
    assert scene.find("chair_1").box.extent.max() == pytest.approx(1.2, abs=0.06)
    assert ask("How many chairs are there?")["value"] == 1


def test_a_deleted_ghost_stays_deleted_until_it_is_restored(edit, ask, revisit, path):
    edit("delete", "backpack_1")
    scene = revisit(*BLOCKS)
    assert [item.class_name for item in scene.objects] == ["chair", "chair"]
    assert ask("How many backpacks are there?")["value"] == 0
    edit("restore", "backpack_1")
    assert present(read_scene(path)) == ["backpack_1", "chair_1", "chair_2"]


def test_a_pinned_object_does_not_go_missing(edit, revisit, path, vocabulary):
    edit("pin", "backpack_1")
    assert revisit(CHAIR, None, TWIN).find("backpack_1").status == "tracked"
    edit("unpin", "backpack_1")
    assert visit(path, vocabulary, 2, CHAIR, None, TWIN).find("backpack_1").status == "missing"
    edit("pin", "backpack_1")
    assert read_scene(path).find("backpack_1").is_present


def test_pinning_keeps_the_height_that_only_the_detector_saw(s_agent, tmp_path, vocabulary):
    def without_stem(frame):
        heights_m = DepthView(frame.pose, frame.intrinsics, frame.depth_m).heights_m()
        return np.where((frame.color[..., 0] == 255) & (heights_m < 0.3), np.nan, frame.depth_m)

    lamp, path = Block("lamp", (-0.1, -0.1, 0), (0.1, 0.1, 0.9)), tmp_path / "lamp.db"
    visit(path, vocabulary, 0, lamp, depth_m=without_stem)
    s_agent("edit", "--map", path, "pin", "lamp_1")
    assert read_scene(path).find("lamp_1").box.extent[2] == pytest.approx(0.9, abs=0.03)


def test_deleting_an_imported_object_takes_what_the_camera_saw_of_it(s_agent, edit, path, tmp_path):
    bag = {
        "object_id": "bag",
        "class": "backpack",
        "center_3d": [0.7, 0.6, 0.2],
        "extent": [0.4] * 3,
    }
    (tmp_path / "known.json").write_text(json.dumps({"objects": [bag]}))
    s_agent("import", tmp_path / "known.json", "--map", path)
    edit("delete", "bag")
    assert present(read_scene(path)) == ["chair_1", "chair_2"]


def test_an_imported_object_and_what_the_camera_saw_of_it_stay_one(s_agent, edit, path, tmp_path):
    bag = {
        "object_id": "bag",
        "class": "backpack",
        "center_3d": [0.7, 0.6, 0.2],
        "extent": [0.4] * 3,
    }
    seat = {"object_id": "seat", "class": "chair", "center_3d": [-0.7, 0, 0.4], "extent": [0.5] * 3}
    (tmp_path / "known.json").write_text(json.dumps({"objects": [bag, seat]}))
    s_agent("import", tmp_path / "known.json", "--map", path)
    edit("rename", "seat", "stools")
    edit("merge", "backpack_1", "bag")
    scene = read_scene(path)
    assert [it.class_name for it in scene.confirmed_objects] == ["backpack", "chair", "stool"]
    assert scene.find("bag").object_id == "backpack_1"


def test_regions_answer_questions(edit, ask):
    assert edit("region", "The Kitchen", -2, -2, 2, -0.35) == "The region 'kitchen' covers 6.6 m²."
    edit("region", "Bob's lab 2", 0, 0, 3, 0, 0, 3)
    assert ask("How many chairs are in the kitchen?")["value"] == 1
    assert ask("how many chairs in bob's lab 2")["value"] == 0
    assert ask("How many chairs are not in the kitchen?")["value"] == 1
    assert ask("Which room is the backpack in?")["value"] == "bob's lab 2"
    assert ask("Is the backpack in the kitchen?")["value"] is False
    assert ask("Where is the chair in the kitchen?")["value"][1] == pytest.approx(-0.7, abs=0.05)
    assert ask("How many chairs are in the bedroom?")["status"] == "gap"

    edit("region", "kitchen", -2, -2, 2, 0.3)
    assert ask("How many chairs are in the kitchen?")["value"] == 2
    edit("region", "garage", 10, 10, 14, 14)
    assert "Nothing at all has been mapped" in ask("How many chairs are in the garage?")["gap"]
    edit("delete-region", "kitchen")
    assert ask("How many chairs are in the kitchen?")["status"] == "gap"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["paint", "chair_1"], "'action': Input should be 'rename'"),
        (["delete", "chair_1", "chair_9"], "no object 'chair_9'"),
        (["rename", "chair_1"], "takes a name with a letter"),
        (["rename", "chair_1", "observer"], "another name than"),
        (["merge", "chair_1"], "two object ids or more"),
        (["merge", "chair_1", "chair_1"], "all mean chair_1 already"),
        (["restore", "chair_1"], "not a deleted object"),
        (["region", "hall", 0, 0, 1], "x and y of two corners"),
        (["region", "hall", 0, 0, "1,5", 2], "valid number"),
        (["region", "main", "hall", 0, 0, "nan", 2], "finite number"),
        (["region", "hall", 0, 0, 0, 2], "enclose no area"),
        (["region", "hall", 0, 0, 2, 2, 2, 0, 0, 1], "crosses itself"),
        (["region", "desk", 0, 0, 1, 1], "names a class"),
        (["delete-region", "hall"], "no region 'hall'"),
    ],
)
def test_a_bad_edit_names_its_fault_and_changes_nothing(s_agent, path, arguments, cause):
    before = path.read_bytes()
    status, out, err = s_agent("edit", "--map", path, *arguments)
    assert (status, out, path.read_bytes()) == (2, "", before)
    assert cause in err


def test_an_edit_creates_no_map_and_waits_for_no_mapper(s_agent, path, tmp_path):
    assert "There is no map" in s_agent("edit", "--map", tmp_path / "typo.db", "pin", "a").err
    assert not list(tmp_path.glob("typo*"))
    with open_map(path, create=True):
        assert "Another process" in s_agent("edit", "--map", path, "pin", "chair_1").err
