"""Scoring maps against inventories: the matching, the causes of mistakes, and the command."""

import json

import numpy as np
import pytest
from block_world import UNNOTICED, Block, BlockWorld, build, orbit
from PIL import Image
from support import placed

from s_agent_ros.agent.answer import Answer
from s_agent_ros.evaluation.inventory.false_objects import Mistake, explain_false_objects
from s_agent_ros.evaluation.inventory.labels import Inventory, Label
from s_agent_ros.evaluation.inventory.matching import MatchScore, match, named_objects
from s_agent_ros.evaluation.inventory.misses import Stage, explain_misses
from s_agent_ros.evaluation.inventory.presence import presence_cases, presence_figures
from s_agent_ros.evaluation.scoring import score
from s_agent_ros.evaluation.share import Share
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.storage.reader import read_scene_and_keyframes

CHAIR = Block("chair", (-0.25, -0.25, 0), (0.25, 0.25, 0.9))
TRASH_CAN = Block("trash can", (-0.15, 0.7, 0), (0.15, 1.0, 0.5))
WORLD = BlockWorld(CHAIR, TRASH_CAN)


def entry(name, center, size="large", **keys):
    return {"class": name, "center_3d": center, "size": size, **keys}


def label(*arguments, **keys):
    return Label.model_validate(entry(*arguments, **keys))


def matched_ids(labels, objects, vocabulary):
    return {index: item.object_id for index, item in match(labels, objects, vocabulary).items()}


def write_inventory(path, *entries, **keys):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"objects": entries, **keys}))
    return path


@pytest.fixture(scope="module")
def room(tmp_path_factory, vocabulary):
    path = tmp_path_factory.mktemp("maps") / "room.db"
    return build(path, WORLD, orbit(np.array([0, 0.3, 0.4])), vocabulary)


@pytest.fixture
def inventory(tmp_path):
    """The room's trash can is listed as a printer, so that there is a miss and a false object."""
    things = entry("chair", (0, 0, 0.45)), entry("printer", (0, 0.85, 0.25), "small")
    return write_inventory(tmp_path / "room/inventory.json", *things, absent=["piano"])


def test_a_match_needs_the_class_and_the_place(vocabulary):
    labels = [
        label("Bulletin_Board", (0, 0, 0)),
        label("bag", (5, 0, 0), "small", also=["box"]),
        label("cup", (10, 0, 0), "small"),
        label("sofa", (15, 0, 0), radius_m=0.8),
        label("desk", (20, 0, 0)),
    ]
    objects = [
        placed("notice_board_1", (0.59, 0, 0)),
        placed("cardboard_box_1", (5, 0.29, 0)),
        placed("cup_1", (10, 0, 0.31)),
        placed("sofa_1", (15.7, 0, 0)),
        placed("table_1", (20, 0, 0)),
    ]
    expected = {0: "notice_board_1", 1: "cardboard_box_1", 3: "sofa_1"}
    assert matched_ids(labels, objects, vocabulary) == expected
    assert match([], objects, vocabulary) == match(labels, [], vocabulary) == {}


def test_the_nearest_pair_is_given_up_for_two_pairs(vocabulary):
    labels = [label("chair", (0, 0, 0)), label("chair", (0.6, 0, 0))]
    objects = [placed("chair_1", (0.05, 0, 0)), placed("chair_2", (-0.55, 0, 0))]
    assert matched_ids(labels, objects, vocabulary) == {0: "chair_2", 1: "chair_1"}


def test_a_required_label_comes_before_a_nearer_optional_one(vocabulary):
    labels = [label("chair", (0, 0, 0), optional=True), label("chair", (0.5, 0, 0))]
    assert matched_ids(labels, [placed("chair_1", (0, 0, 0))], vocabulary) == {1: "chair_1"}


def test_scores_count_listed_named_objects_and_pool_their_cases(vocabulary):
    labels = [
        label("chair", (0, 0, 0)),
        label("sofa", (3, 0, 0), optional=True),
        label("cup", (6, 0, 0), "small"),
    ]
    listed = named_objects(
        [
            placed("chair_1", (0, 0, 0)),
            placed("chair_2", (0.1, 0, 0)),
            placed("sofa_1", (3, 0, 0)),
            placed("unknown_1", (6, 0, 0)),
            placed("cup_1", (6, 0, 0), confirmed=False),
            placed("cup_2", (6, 0, 0), status="missing"),
        ]
    )
    result = MatchScore.of(labels, listed, match(labels, listed, vocabulary))
    assert result == MatchScore(Share(2, 3), Share(1, 1), Share(0, 1))
    assert (result + MatchScore(Share(1, 1))).precision.rate == 0.75


@pytest.mark.parametrize(
    ("item", "stage"),
    [
        (placed("chair_1", (0, 0.9, 0)), Stage.TOO_FAR),
        (placed("chair_1", (0.7, 0, 0), (1.6, 0.5, 0.9)), Stage.MERGED),
        (placed("chair_1", (0, 0, 0), status="missing"), Stage.GONE),
        (placed("chair_1", (0, 0, 0), confirmed=False), Stage.REFUSED),
        (placed("stool_1", (0, 0, 0), confirmed=False), Stage.OTHER_LABEL),
        (placed("unknown_1", (0, 1, 0), (1, 3, 1)), Stage.UNKNOWN),
        # What lies on the chair, or stands beside it, is not the chair.
        (placed("cup_1", (0, 0, 0.1), (0.1, 0.1, 0.1)), Stage.NOT_IN_VIEW),
        (placed("stool_1", (0, 0.5, 0)), Stage.NOT_IN_VIEW),
    ],
)
def test_the_stage_of_a_miss_follows_from_what_is_in_its_place(vocabulary, item, stage):
    labels = [label("chair", (0, 0, 0)), label("chair", (0.9, 0, 0), optional=True)]
    matches = match(labels, named_objects([item]), vocabulary)
    (miss,) = explain_misses(labels, [item], matches, Keyframes({}, None), vocabulary, 5)
    assert miss.stage is stage


@pytest.mark.parametrize(
    ("object_id", "stage"), [("cup_1", Stage.REFUSED), ("jar_1", Stage.OTHER_LABEL)]
)
def test_one_candidate_explains_only_the_nearer_of_two_misses(vocabulary, object_id, stage):
    labels = [label("cup", (0, 0, 0), "small"), label("cup", (0.1, 0, 0), "small")]
    item = placed(object_id, (0.08, 0, 0), (0.1, 0.1, 0.1), confirmed=False, label_agreement=0.37)
    other, nearer = explain_misses(labels, [item], {}, Keyframes({}, None), vocabulary, 5)
    assert (other.stage, nearer.stage, nearer.label) == (Stage.NOT_IN_VIEW, stage, labels[1])
    assert f"{item.class_name} at 0.37" in nearer.detail


def test_the_keyframes_tell_why_nothing_was_tracked(tmp_path, vocabulary):
    plain = Block(UNNOTICED, (2, -0.2, 0.6), (2.3, 0.2, 1.4))
    dark = Block(UNNOTICED, (2, -1.2, 0.8), (2.3, -0.8, 1.2))
    far = Block(UNNOTICED, (7, 2, 0.5), (7.5, 3, 1.5))
    path = build(
        tmp_path / "map.db",
        BlockWorld(plain, dark, far),
        [Pose.looking_at(np.array([0, 0, 1.0]), np.array([1, 0, 1.0]))],
        vocabulary,
        depth_m=lambda frame: np.where(frame.color[..., 1] == 255, np.nan, frame.depth_m),
    )
    labels = [
        label("plain", (2.15, 0, 1)),
        label("dark", (2.15, -1, 1), "small"),
        label("far", (7.25, 2.5, 1)),
        label("hidden", (4, 0, 1), "small"),
        label("behind", (-2, 0, 1)),
    ]
    with read_scene_and_keyframes(path) as (_, keyframes):
        misses = explain_misses(labels, [], {}, keyframes, vocabulary, 5)
    assert {miss.label.class_name: miss.stage for miss in misses} == {
        "plain": Stage.NOT_TRACKED,
        "dark": Stage.NO_DEPTH,
        "far": Stage.OUT_OF_RANGE,
        "hidden": Stage.NOT_IN_VIEW,
        "behind": Stage.NOT_IN_VIEW,
    }


def test_false_objects_are_sorted_by_their_mistake(vocabulary):
    labels = [label("chair", (0, 0, 0)), label("chair", (5, 0, 0)), label("printer", (10, 0, 0))]
    centers_x = {"chair_1": 0, "chair_2": 0.3, "chair_3": 5.9, "oven_1": 10, "sofa_1": 15}
    listed = [placed(object_id, (x, 0, 0)) for object_id, x in centers_x.items()]
    found = explain_false_objects(labels, listed, match(labels, listed, vocabulary), vocabulary)
    assert {false.item.object_id: false.mistake for false in found} == {
        "chair_2": Mistake.DUPLICATE,
        "chair_3": Mistake.TOO_FAR,
        "oven_1": Mistake.WRONG_LABEL,
        "sofa_1": Mistake.NOTHING_THERE,
    }


def test_presence_asks_once_for_each_class_and_counts_confident_errors(vocabulary):
    things = [entry(name, (0, 0, 0)) for name in ("couch", "sofa", "oven", "cup")]
    things.append(entry("pen", (0, 0, 0), optional=True))
    listed = Inventory.model_validate({"objects": things, "absent": ["bed", "piano"]})
    cases = presence_cases(listed, "room", vocabulary)
    names = ["a couch", "an oven", "a cup", "a bed", "a piano"]
    assert [case.question for case in cases] == [f"Is there {name}?" for name in names]

    def said(value, confidence):
        return Answer(status="answered", text="", value=value, confidence=confidence)

    answers = [said(True, "high"), said(False, "medium"), Answer.of_gap("Not seen.", "Look.")]
    answers += [said(True, "low"), said(False, "high")]
    results = [score(case, answer, vocabulary) for case, answer in zip(cases, answers, strict=True)]
    assert presence_figures(results) == {
        "present_yes": Share(1, 3),
        "present_no": Share(1, 3),
        "present_gap": Share(1, 3),
        "absent_yes": Share(1, 2),
        "absent_no": Share(1, 2),
        "absent_gap": Share(0, 2),
        "wrong_at_medium_or_high": Share(1, 3),
        "wrong_at_high": Share(0, 2),
    }


def test_eval_asks_the_agent_and_leaves_the_map_alone(
    s_agent, room, inventory, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        "s_agent_ros.perception.models.loading.load_models", lambda *_: WORLD.models
    )
    before, details = room.read_bytes(), tmp_path / "answers.jsonl"
    status, out, _ = s_agent("eval", inventory, "--map", room, "--json", "--details", details)
    report = json.loads(out)["places"]["room"]
    assert status == 0
    assert report["precision"] == report["present_yes"] == {"count": 1, "total": 2, "rate": 0.5}
    assert (report["recall_large"]["rate"], report["recall_small"]["rate"]) == (1, 0)
    assert report["absent_yes"] == {"count": 0, "total": 1, "rate": 0}
    (miss,), (false,) = report["misses"], report["false_objects"]
    assert (miss["stage"], miss["object_id"]) == ("other_label", "trash_can_1")
    assert (false["mistake"], false["object_id"]) == ("wrong_label", "trash_can_1")
    assert len(details.read_text().splitlines()) == 3
    assert room.read_bytes() == before


def test_eval_pools_places_and_takes_an_object_list(s_agent, room, inventory, tmp_path):
    sofa = {"class": "sofa", "center_3d": [0, 0, 0.4], "extent": [2, 1, 0.8]}
    (tmp_path / "list.json").write_text(json.dumps({"objects": [sofa]}))
    flat = write_inventory(tmp_path / "flat.txt", entry("couch", (0, 0, 0.4)))
    first = "--inventory", inventory, "--map", room
    second = "--inventory", flat, "--map", tmp_path / "list.json"
    heading, precision, *others = s_agent("eval", *first, *second, "--no-questions").out.split("\n")
    assert heading.split() == ["room", "flat", "total"]
    assert " ".join(precision.split()) == "precision 50% (1/2) 100% (1/1) 67% (2/3)"
    assert not any("present" in line for line in others)


def test_eval_finds_maps_in_a_folder_and_reads_a_windows_file(s_agent, room, inventory):
    arguments = "eval", inventory, "--no-questions", "--json", "--map"
    clean = s_agent(*arguments, room)
    text = json.dumps(json.loads(inventory.read_text()), indent=2)
    inventory.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert clean.status == 0
    assert s_agent(*arguments, room.parent) == clean


def test_the_crops_show_the_missed_and_the_false(s_agent, room, tmp_path):
    things = entry("chair", (0, 0, 0.45)), entry(r"$\nonsense$", (0, 0.85, 0.25), "small")
    inventory, folder = write_inventory(tmp_path / "room.json", *things), tmp_path / "crops"
    arguments = "eval", inventory, "--map", room, "--no-questions", "--crops", folder
    assert s_agent(*arguments).status == 0
    for name in ("room_missed_1.png", "room_false_1.png"):
        red, green, blue = Image.open(folder / name).convert("RGB").getpixel((130, 130))
        assert green > 200 > 60 > max(red, blue)
    assert "not empty" in s_agent(*arguments).err


def test_a_question_file_may_still_end_in_json(s_agent, room, tmp_path):
    (tmp_path / "cases.json").write_text('{"question": "Is there a chair?", "answer": true}')
    report = json.loads(s_agent("eval", tmp_path / "cases.json", "--map", room, "--json").out)
    assert report["total"]["score"] == 1


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ({"objects": [entry("cup", (0, 0, 0), "tiny")]}, [], "objects.0.size"),
        ({"objects": [entry("cup", (0, 0, 0), radius=1)]}, [], "unknown key 'objects.0.radius'"),
        ({"objects": [entry("cup", (0, 0, 0))], "absent": ["Cup"]}, [], "'cup' is both"),
        ({"objects": []}, ["--map", "second.db"], "one --map for each"),
        ({"objects": []}, ["--sample", "3"], "--sample is not among them"),
    ],
)
def test_bad_input_is_refused(s_agent, room, tmp_path, content, options, cause):
    (tmp_path / "room.json").write_text(json.dumps(content))
    status, out, err = s_agent("eval", tmp_path / "room.json", "--map", room, *options)
    assert (status, out) == (2, "")
    assert cause in err
