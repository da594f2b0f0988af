import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support import placed, require

from s_agent_ros.evaluation.benchmark.map_scores import Truth, score_changes, score_objects
from s_agent_ros.evaluation.benchmark.room_questions import room_questions
from s_agent_ros.evaluation.benchmark.seeded_room import seeded_room
from s_agent_ros.evaluation.camera_path import camera_poses
from s_agent_ros.evaluation.furnished_room import furnish
from s_agent_ros.evaluation.furniture_catalogue import DEBIAN_FURNITURE_DIR, read_catalogue
from s_agent_ros.evaluation.run import evaluate
from s_agent_ros.evaluation.sensor_noise import SensorNoise
from s_agent_ros.memory.scene.object_list import ObjectList
from s_agent_ros.memory.scene.objects import Event
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.settings import Settings


@pytest.fixture(scope="module")
def catalogue():
    require(DEBIAN_FURNITURE_DIR.is_dir(), "needs the Debian package sweethome3d-furniture")
    return read_catalogue()


@pytest.mark.parametrize("seed", range(11, 16))
def test_a_seeded_room_has_its_mix_its_changes_and_a_free_path(catalogue, seed):
    room = seeded_room(seed, catalogue)
    before, after = (
        {piece.object_id: piece for piece in visit.furniture} for visit in (room.first, room.second)
    )
    assert 15 <= len(before) <= 40
    assert any(piece.stands_on for piece in before.values())
    chair_models = Counter(piece.model for piece in before.values() if piece.class_name == "chair")
    assert max(chair_models.values()) > 1
    moved = [name for name in before if name in after and before[name] != after[name]]
    footprints = [
        {
            placed.piece.object_id: placed.box.footprint
            for placed in furnish(visit, catalogue).furniture
        }
        for visit in (room.first, room.second)
    ]
    slid = [name for name in moved if footprints[0][name].intersects(footprints[1][name])]
    assert (len(moved), len(slid)) == (3, 1)
    assert (len(before.keys() - after), len(after.keys() - before)) in ((3, 3), (2, 4))
    assert any(name.startswith("book_") for name in before.keys() ^ after.keys())
    assert room.hidden_ids
    assert all(before[name] == after[name] for name in room.hidden_ids)
    for layout in (room.first, room.second):
        furnished = furnish(layout, catalogue)
        for pose in camera_poses(layout.camera).values():
            furnished.check_camera_position(pose.position)


def test_a_seed_still_gives_the_same_room(catalogue):
    """Benchmark figures are comparable only while a seed gives the same room."""
    room = seeded_room(1, catalogue)
    assert (room.kind, len(room.first.furniture), room.hidden_ids) == (
        "office",
        26,
        ("backpack_1",),
    )
    places_m = [piece.at_m for piece in room.first.furniture + room.second.furniture]
    assert np.sum(places_m) == pytest.approx(356.29, abs=0.05)


def test_the_truth_itself_answers_every_question_right(catalogue, tmp_path):
    truth = furnish(seeded_room(14, catalogue).first, catalogue).object_list()
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    cases = room_questions([record.to_object() for record in ObjectList(**truth).objects], 14)
    results = list(evaluate(cases, tmp_path / "truth.json", Settings()))
    assert len({case.kind for case in cases}) == 6
    failures = [result for result in results if result.verdict != "right"]
    assert [(result.case.question, result.answer.text) for result in failures] == []


def test_depth_noise_grows_with_range_and_leaves_holes():
    grey, square = np.full((240, 320, 3), 128, np.uint8), np.ones((240, 320))
    near, far = (
        SensorNoise(0).apply_to_depth(square * range_m, grey, square) for range_m in (1, 4)
    )
    assert (np.nanstd(near), np.nanstd(far)) == pytest.approx((0.0028, 0.03), rel=0.1)
    assert 0.005 < np.isnan(far).mean() < 0.04


def test_objects_match_one_to_one_by_label_and_place(vocabulary):
    truth = [
        placed("chair_1", (0, 0, 0), orientation=(1, 0, 0)),
        placed("chair_2", (0.4, 0, 0), orientation=(1, 0, 0)),
        placed("sofa_1", (3, 0, 0), (2, 1, 1)),
        placed("cup_1", (6, 0, 0)),
    ]
    found = (
        placed("chair_1", (0.19, 0, 0), orientation=(0, 1, 0)),
        placed("chair_2", (-0.25, 0, 0), orientation=(0.8, 0.6, 0)),
        placed("couch_1", (3, 0.2, 0), (2.4, 1, 1)),
        placed("pillow_1", (3, 0, 0)),
        placed("cup_1", (6, 0.31, 0)),
        placed("cup_2", (6, 0, 0), confirmed=False),
        placed("bowl_1", (6, 0, 0)),
    )
    tally = score_objects(Scene(objects=found), Truth(truth, {"sofa_1": ("pillow",)}), vocabulary)
    figures = tally.figures()
    assert [figures[name] for name in ("precision", "recall", "f1")] == [0.6, 0.75, 0.667]
    assert (figures["counts_exact"], figures["facing_right"]) == (1, 0.5)
    assert sorted(tally.size_errors) == pytest.approx([0, 0, 0.2])


def test_a_move_is_two_changes_and_a_hidden_object_must_not_be_gone(vocabulary):
    chair, lamp = placed("chair_1", (0, 0, 0)), placed("lamp_1", (5, 0, 0))
    moved, plant = placed("chair_1", (2, 0, 0)), placed("plant_1", (0, 5, 0))
    found = (
        replace(moved, history=(Event("moved", 0, 1, (2, 0, 0), (0, 0, 0)),)),
        replace(lamp, status="missing", history=(Event("went_missing", 0, 1, (5, 0, 0)),)),
    )
    scenes = Scene(objects=(chair, lamp)), Scene(objects=found)
    truths = Truth([chair, lamp]), Truth([moved, lamp, plant])
    figures = score_changes(scenes, truths, ["lamp_1"], vocabulary).figures()
    assert (figures["f1"], figures["hidden_reported_gone"], figures["moves_keeping_id"]) == (
        0.667,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give either a question file"),
        (["questions.jsonl", "--rooms", "1"], "Give either a question file"),
        (["--rooms", "105-101"], "takes seeds"),
        (["--rooms", "one"], "takes seeds"),
        (["--rooms", "1-999999999"], "up to 1000"),
        (["--rooms", "1", "--variants", "fog"], "not 'fog'"),
    ],
)
def test_bad_options_are_refused(s_agent, arguments, cause):
    status, out, err = s_agent("eval", *arguments)
    assert (status, out) == (2, "")
    assert cause in err


@pytest.mark.models
@pytest.mark.usefixtures("catalogue")
def test_one_small_room_with_the_real_models(s_agent, models, monkeypatch):
    monkeypatch.setattr("s_agent_ros.cli.evaluate.rooms.load_models", lambda *_: models)
    total = json.loads(s_agent("eval", "--rooms", 14, "--variants", "none", "--json").out)["total"]
    print(total)
    assert total["objects"]["f1"] >= 0.75
    assert total["objects"]["median_size_error"] < 0.1
    assert total["objects"]["facing_right"] >= 0.8
    assert total["questions"]["confidences"]["high"]["wrong_rate"] <= 0.05
