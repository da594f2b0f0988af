import json
import shutil
from functools import partial

import numpy as np
import pytest
from block_world import UNNOTICED, Block
from visits import AROUND, BACKPACK, CHAIR, HOUR_NS, MONDAY_NS, event_kinds, visit

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.importing import import_objects


@pytest.fixture(scope="module")
def first_visit(tmp_path_factory, vocabulary):
    path = tmp_path_factory.mktemp("change") / "map.db"
    visit(path, vocabulary, 0, CHAIR, BACKPACK)
    return path


@pytest.fixture
def revisit(first_visit, tmp_path, vocabulary):
    return partial(visit, shutil.copy(first_visit, tmp_path / "map.db"), vocabulary)


def test_an_unchanged_room_has_no_history(revisit):
    scene = revisit(1, CHAIR, BACKPACK)
    assert event_kinds(scene) == {"backpack_1": [], "chair_1": []}
    chair = scene.find("chair_1")
    assert (chair.first_seen_ns, chair.last_seen_ns // HOUR_NS) == (
        MONDAY_NS,
        MONDAY_NS // HOUR_NS + 1,
    )


def test_it_takes_two_views_through_its_place_for_an_object_to_be_missing(revisit):
    assert revisit(1, None, BACKPACK, poses=AROUND[3:4] * 4).find("chair_1").status == "inferred"
    scene = revisit(2, None, BACKPACK, poses=AROUND[4:5])
    chair = scene.find("chair_1")
    assert (chair.status, chair.history[0].stamp_ns) == ("missing", MONDAY_NS + HOUR_NS)
    assert [item.object_id for item in scene.confirmed_objects] == ["backpack_1"]


def test_a_hidden_object_is_occluded_until_it_is_seen_again(revisit):
    cover = Block(UNNOTICED, (-1.15, -0.45, 0), (-0.25, 0.45, 1.0))
    assert revisit(1, None, BACKPACK, cover).find("chair_1").status == "occluded"
    scene = revisit(2, CHAIR, BACKPACK)
    assert (scene.find("chair_1").status, event_kinds(scene)["chair_1"]) == ("tracked", [])


def test_an_object_that_the_detector_misses_is_not_gone(revisit):
    assert revisit(1, CHAIR._replace(label=UNNOTICED), BACKPACK).find("chair_1").status == "tracked"


def test_an_object_out_of_view_is_not_gone(revisit):
    outward = [Pose.looking_at((0.3, y, 1.2), (3, y, 0.5)) for y in (-1, -0.5, 0, 0.5)]
    assert revisit(1, None, BACKPACK, poses=outward).find("chair_1").status == "tracked"


@pytest.mark.parametrize(("label", "status"), [(UNNOTICED, "inferred"), ("chair", "tracked")])
def test_an_object_without_depth_is_inferred_unless_it_is_detected(revisit, label, status):
    def blacked_out(frame):
        return np.where(frame.color[..., 0] == 255, np.nan, frame.depth_m)

    scene = revisit(1, CHAIR._replace(label=label), BACKPACK, depth_m=blacked_out)
    assert (scene.find("chair_1").status, len(scene.confirmed_objects)) == (status, 2)


def test_an_object_that_comes_back_keeps_its_id(revisit):
    revisit(1, None, BACKPACK)
    scene = revisit(2, CHAIR, BACKPACK)
    assert event_kinds(scene) == {"backpack_1": [], "chair_1": ["went_missing", "returned"]}


def test_another_class_of_object_in_its_place_is_not_the_missing_one(revisit):
    revisit(1, None, BACKPACK)
    scene = revisit(2, CHAIR._replace(label="suitcase"), BACKPACK)
    assert event_kinds(scene) == {
        "backpack_1": [],
        "chair_1": ["went_missing"],
        "suitcase_1": ["appeared"],
    }


def test_a_distinctive_object_keeps_its_id_from_place_to_place(revisit):
    for hour, offset in enumerate([(0, -1.3), (0, 0), (-0.6, 0.5)], start=1):
        scene = revisit(hour, CHAIR, BACKPACK.moved(*offset))
        assert event_kinds(scene) == {"backpack_1": ["moved"] * hour, "chair_1": []}
    backpack = scene.find("backpack_1")
    assert backpack.history[-1].former_place == pytest.approx((0.675, 0.575, 0.225), abs=0.05)
    assert backpack.history[-1].place == pytest.approx((0.075, 1.075, 0.225), abs=0.05)
    assert backpack.first_seen_ns == MONDAY_NS


def test_an_object_keeps_its_id_when_it_is_put_back_after_a_brief_stay(revisit):
    revisit(1, CHAIR, BACKPACK.moved(0, -1.2), poses=AROUND[:4])
    assert event_kinds(revisit(2, CHAIR, BACKPACK))["backpack_1"] == ["moved", "moved"]


def test_a_new_object_of_another_colour_is_not_the_missing_one(revisit):
    assert event_kinds(revisit(1, CHAIR, None, BACKPACK.moved(0, -1.3))) == {
        "backpack_1": ["went_missing"],
        "backpack_2": ["appeared"],
        "chair_1": [],
    }


def test_an_object_that_was_there_but_undetected_has_not_appeared(tmp_path, vocabulary):
    visit(tmp_path / "map.db", vocabulary, 0, CHAIR._replace(label=UNNOTICED), BACKPACK)
    scene = visit(tmp_path / "map.db", vocabulary, 1, CHAIR, BACKPACK)
    assert event_kinds(scene) == {"backpack_1": [], "chair_1": []}


def test_a_pose_error_of_ten_centimetres_is_no_change(revisit):
    error = Pose(np.array([0.07, 0.07, 0]))
    scene = revisit(1, CHAIR, BACKPACK, pose=lambda frame: error @ frame.pose)
    assert event_kinds(scene) == {"backpack_1": [], "chair_1": []}


def test_an_imported_box_goes_missing_only_when_all_of_it_is_seen_through(tmp_path, vocabulary):
    boxes = [
        {"class": "trash can", "center_3d": [x, 0, 0.4], "extent": [0.6, 0.6, 0.8]}
        for x in (-0.7, 0.7)
    ]
    (tmp_path / "known.json").write_text(json.dumps({"objects": boxes}))
    import_objects(tmp_path / "known.json", tmp_path / "map.db", vocabulary, MemoryConfig())
    scene = visit(tmp_path / "map.db", vocabulary, 0, CHAIR._replace(label=UNNOTICED))
    assert [item.status for item in scene.objects] == ["tracked", "missing"]
    trash_can = CHAIR.moved(1.4, 0)._replace(label="trash can")
    scene = visit(tmp_path / "map.db", vocabulary, 1, CHAIR._replace(label=UNNOTICED), trash_can)
    assert event_kinds(scene) == {"trash_can_1": [], "trash_can_2": ["went_missing", "returned"]}
