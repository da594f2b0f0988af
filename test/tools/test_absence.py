"""When the map may say "No", and how confidence follows the judge's probabilities."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from block_world import Block, BlockWorld, build, orbit
from flat import VOCABULARY, ask, judged, surveyed, unknown
from scripted_chat import ScriptedChat
from support import placed

from s_agent_ros.agent.model.planner import plan_by_model
from s_agent_ros.agent.offline import open_agent
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.snapshot import Scene, SearchRecord
from s_agent_ros.settings import Settings
from s_agent_ros.tools.evidence.detect import is_worth_searching
from s_agent_ros.tools.wording.names import Names

TABLE = judged("table_1", (0, 0, 0.35), {"table": 0.95}, (2, 1, 0.7))
SOFA = judged("sofa_1", (4, 0, 0.4), {"sofa": 0.95}, (1, 2, 0.8))
ON_TABLE, ELSEWHERE = (0.3, 0, 0.75), (0, 5, 0.05)
SMALL = (0.1, 0.1, 0.1)


def cup_candidate(center, probability, number=7):
    cup = judged("cup_0", center, {"cup": probability}, SMALL, confirmed=False)
    return replace(cup, object_id=f"candidate_{number}")


@pytest.mark.parametrize(
    "suspect",
    [
        cup_candidate(ON_TABLE, 0.3),
        judged("vase_1", ON_TABLE, {"vase": 0.6, "cup": 0.3}, SMALL),
        unknown(1, ON_TABLE, {"bowl": 0.35, "cup": 0.3}, SMALL),
    ],
    ids=lambda item: item.object_id,
)
@pytest.mark.parametrize(
    "question",
    [
        "Is there a cup?",
        "How many cups are there?",
        "Is there a cup on the table?",
        "Where is the cup?",
    ],
)
def test_what_could_be_the_thing_is_named_in_place_of_a_no(suspect, question):
    answer = ask(question, surveyed(TABLE, suspect))
    assert f"{suspect.object_id} at (0.30, 0.00, 0.75)" in answer.gap
    assert "probability 0.30" in answer.gap
    assert answer.mitigation.startswith("Look at (0.30, 0.00, 0.75)")


def test_a_suspect_elsewhere_does_not_stop_a_no_about_one_place():
    scene = surveyed(TABLE, cup_candidate(ELSEWHERE, 0.4))
    assert ask("Is there a cup on the table?", scene).text == (
        "No: no cup was found on table_1, in what the camera saw."
    )


def test_a_doubtful_anchor_stops_a_no():
    table = replace(TABLE, confirmed=False)
    scene = surveyed(table, judged("cup_1", ON_TABLE, {"cup": 0.9}, SMALL))
    assert "It could be: table_1" in ask("Is there a cup on a table?", scene).gap


def test_suspects_are_tested_against_every_condition():
    listed_cup = judged("cup_1", ELSEWHERE, {"cup": 0.9}, SMALL)
    question = "Is there a cup taller than 0.2 m?"
    tall = replace(cup_candidate(ON_TABLE, 0.4), box=placed("x_1", ON_TABLE, (0.1, 0.1, 0.3)).box)
    assert "candidate_7" in ask(question, surveyed(listed_cup, tall)).gap
    assert ask(question, surveyed(listed_cup, cup_candidate(ON_TABLE, 0.4))).value is False


def test_small_probabilities_add_up_unless_they_are_in_one_place():
    apart = [cup_candidate((x, 5, 0), 0.04, x) for x in range(6)]
    together = [cup_candidate(ELSEWHERE, 0.04, number) for number in range(6)]
    assert ask("Is there a cup?", surveyed(*apart)).status == "gap"
    assert ask("Is there a cup?", surveyed(*together)).value is False


def test_one_confusion_on_many_chairs_counts_once():
    chairs = [judged(f"chair_{x}", (x, 0, 0), {"chair": 0.9, "sofa": 0.04}) for x in range(12)]
    assert ask("Is there a sofa?", surveyed(*chairs)).value is False


def test_a_group_word_adds_up_its_classes():
    scene = surveyed(unknown(1, ELSEWHERE, {"oven": 0.16, "stove": 0.16, "dishwasher": 0.16}))
    assert ask("Is there an oven?", scene).value is False
    assert "unknown_1" in ask("Is there an appliance?", scene).gap


def test_a_group_is_not_denied_while_one_of_its_classes_cannot_be():
    scene = surveyed(unknown(1, ELSEWHERE, {"kettle": 0.2}, SMALL))
    assert "unknown_1" in ask("Is there a kettle?", scene).gap
    assert "unknown_1" in ask("Is there an appliance?", scene).gap


def test_what_may_be_built_into_a_kitchen_is_not_denied_there():
    sink = judged("sink_1", (0, 5, 0.8), {"sink": 0.95}, (0.5, 0.4, 0.2))
    kitchen = surveyed(TABLE, sink)
    assert "could be built in near sink_1" in ask("Is there a dishwasher?", kitchen).gap
    assert ask("Is there a dishwasher on the table?", kitchen).value is False
    assert ask("Is there a dishwasher?", surveyed(TABLE)).value is False


def test_an_unjudged_unknown_object_could_be_any_class_of_its_size():
    scene = surveyed(unknown(1, ELSEWHERE, {}, (2, 1.5, 0.6)))
    assert "unknown_1" in ask("Is there a bed?", scene).gap
    assert ask("Is there a cup?", scene).value is False
    ruled_out = surveyed(unknown(1, ELSEWHERE, {"sofa": 0.3}, (2, 1.5, 0.6)))
    assert ask("Is there a bed?", ruled_out).value is False


def test_a_piece_of_an_unknown_object_could_be_something_larger():
    assert ask("Is there a bed?", surveyed(unknown(1, ELSEWHERE, {}))).value is False
    assert ask("Is there a bed?", surveyed(unknown(1, ELSEWHERE, {}, is_whole=False))).gap


def test_a_searched_word_is_denied_only_if_it_was_tried_on_the_unknown_objects():
    def answer(**fields):
        scene = surveyed(unknown(1, ELSEWHERE, {"crate": 0.3}, **fields))
        return ask(
            "Is there a bongo?", replace(scene, word_searches={"bongo": SearchRecord(20, 20)})
        )

    assert "unknown_1" in answer().gap
    assert answer(also_called={"bongo": 0.01}).value is False


def test_a_part_of_a_listed_object_is_no_suspect():
    laptop = judged("laptop_1", ON_TABLE, {"laptop": 0.9})
    keys = judged("keyboard_0", ON_TABLE, {"keyboard": 0.8}, SMALL, confirmed=False)
    assert ask("Is there a keyboard?", surveyed(laptop, keys)).value is False
    assert ask("Is there a keyboard?", surveyed(keys)).text.startswith("Yes, probably")


def test_several_likely_candidates_give_a_probable_yes():
    scene = surveyed(cup_candidate(ELSEWHERE, 0.3, 2), cup_candidate(ON_TABLE, 0.45))
    answer = ask("Is there a cup?", scene)
    assert (answer.value, answer.confidence) == (True, "low")
    assert answer.text == "Yes, probably: candidate_7 at (0.30, 0.00, 0.75)."
    assert ask("How many cups are there?", scene).status == "gap"


def test_candidates_without_probabilities_never_give_a_yes():
    old = [replace(cup_candidate((x, 5, 0), 0.9, x), label_probabilities={}) for x in range(9)]
    assert ask("Is there a cup?", surveyed(*old)).status == "gap"


def test_only_a_probability_worth_mentioning_is_doubtful():
    cups = [cup_candidate((x, 5, 0), 0.02, x) for x in range(9)] + [cup_candidate(ON_TABLE, 0.3, 9)]
    listed_cups = [judged(f"cup_{x}", (x, 9, 0), {"cup": 0.95}) for x in (1, 2)]
    answer = ask("How many cups are there?", surveyed(*listed_cups, *cups))
    assert answer.text == "2: cup_1, cup_2. Not counted: 1 doubtful (candidate_9)."
    assert answer.confidence == "medium"


def test_the_keyframes_are_searched_if_anything_could_be_the_thing():
    def is_searched(*objects, **fields):
        return is_worth_searching("cup", Names(replace(surveyed(*objects), **fields), VOCABULARY))

    assert is_searched(unknown(1, ELSEWHERE, {"cup": 0.1}, SMALL))
    assert is_searched(glimpse_counts={"cup": 3})
    assert not is_searched(cup_candidate(ELSEWHERE, 0.02))


def test_glimpses_stop_a_no_until_they_are_checked():
    scene = replace(surveyed(TABLE), glimpse_counts={"television": 5})
    assert "5 keyframes seem to show" in ask("Is there a television?", scene).gap
    checked = replace(scene, word_searches={"television": SearchRecord(20, 20)})
    assert ask("Is there a television?", checked).value is False


@pytest.mark.parametrize("word", ["man", "child", "rug"])
def test_what_is_never_mapped_is_never_denied(word):
    scene = replace(surveyed(TABLE), word_searches={word: SearchRecord(20, 20)})
    assert "never lists" in ask(f"Is there a {word}?", scene).gap


def test_an_object_list_is_taken_as_complete():
    scene = Scene("map", (placed("cup_1", ELSEWHERE, confirmed=False),))
    answers = [ask(f"Is there a {name}?", scene) for name in ("bed", "cup")]
    assert [(answer.value, answer.confidence) for answer in answers] == [
        (False, "high"),
        (False, "low"),
    ]


@pytest.mark.parametrize(("probability", "status"), [(0.01, "answered"), (0.3, "gap")])
def test_a_model_s_own_no_needs_the_same_evidence(probability, status):
    verdict = "judge", {"steps": [1, 3], "value": False, "text": "There is no cup."}
    planner = partial(plan_by_model, ScriptedChat(*[verdict] * 3), 5)
    scene = surveyed(TABLE, cup_candidate(ELSEWHERE, probability))
    answer = ask("Is there a cup, or just the table?", scene, planner=planner)
    assert answer.status == status
    assert status == "answered" or "candidate_7" in answer.gap


@pytest.mark.parametrize(
    ("probabilities", "views", "confidence"),
    [
        ([0.95], 6, "high"),
        ([0.95], 1, "medium"),
        ([0.8], 6, "medium"),
        ([0.6], 6, "low"),
        ([0.55, 0.95], 6, "high"),
        ([0.8, 0.8], 6, "high"),
        ([0.55] * 5, 6, "medium"),
        ([0.95] * 5, 1, "medium"),
    ],
)
def test_a_yes_takes_the_chance_that_any_one_is_right(probabilities, views, confidence):
    chairs = [
        judged(f"chair_{number}", (number, 0, 0), {"chair": probability}, views=views)
        for number, probability in enumerate(probabilities, start=1)
    ]
    answer = ask("Is there a chair?", surveyed(*chairs))
    assert (answer.value, answer.confidence) == (True, confidence)


def test_of_several_the_likeliest_is_pointed_to():
    cups = judged("cup_1", ELSEWHERE, {"cup": 0.6}), judged("cup_2", ON_TABLE, {"cup": 0.95})
    assert ask("Where can I find a cup?", surveyed(*cups)).focus_ids == ("cup_2",)


def test_a_lower_bound_settles_only_what_the_unseen_part_cannot_change():
    door = judged("door_1", (0, 3, 1), {"door": 0.95}, (0.17, 0.05, 2), is_whole=False)
    scene = surveyed(door, SOFA)
    for word in ("wider", "narrower"):
        assert "at least 0.17 m" in ask(f"Is door_1 {word} than 0.5 m?", scene).gap
    assert ask("Is door_1 taller than 1.5 m?", scene).value is True
    assert ask("Is door_1 taller than 5 m?", scene).value is False
    for question in ("Is the sofa wider than the door?", "Which is wider, the door or the sofa?"):
        assert ask(question, scene).confidence == "low"


# The place must have been seen.

CABINET = Block("cabinet", (-0.4, -0.4, 0), (0.4, 0.4, 0.9))
WORLD = BlockWorld(CABINET, walls=((-2.5, -2.5), (2.5, 2.5)))
AROUND = orbit(np.array([0, 0, 0.5]), 2.2, 8)


@pytest.fixture(scope="module")
def ask_after(tmp_path_factory, vocabulary):
    """Map the room from the given poses, once for each list, and ask about it."""
    paths = {}

    def run(poses, question):
        if id(poses) not in paths:
            path = tmp_path_factory.mktemp("room") / "map.db"
            paths[id(poses)] = build(path, WORLD, poses, vocabulary), poses
        with open_agent(paths[id(poses)][0], Settings(), WORLD.models, None, vocabulary) as agent:
            return agent.ask(question)

    return run


def test_a_no_is_surer_for_a_large_thing_than_for_a_small_one(ask_after):
    answers = [ask_after(AROUND, f"Is there a {name}?") for name in ("bed", "cup")]
    assert [(answer.value, answer.confidence) for answer in answers] == [
        (False, "medium"),
        (False, "low"),
    ]


def test_a_few_views_of_one_corner_deny_nothing_with_confidence(ask_after):
    corner = [Pose.looking_at((x, 1, 1.2), (2.2, 2.2, 0)) for x in (0.6, 0.9, 1.2, 1.5)]
    answer = ask_after(corner, "Is there a bed?")
    assert (answer.value, answer.confidence) == (False, "low")
    assert any(note.startswith("Only part of the room was seen") for note in answer.assumptions)


def test_the_inside_of_a_closed_thing_was_not_seen(ask_after):
    assert ask_after(AROUND, "Is there a cup on the cabinet?").value is False
    assert "saw only 0% of that place" in ask_after(AROUND, "Is there a cup in the cabinet?").gap


def test_a_top_above_the_camera_was_not_seen(ask_after):
    low = [Pose.looking_at((*pose.position[:2] * 0.7, 0.25), (0, 0, 0.4)) for pose in AROUND]
    answer = ask_after(low, "Is there a cup on the cabinet?")
    assert "the camera saw only" in answer.gap
    assert answer.mitigation.startswith("Look at (")


def test_a_region_must_have_been_seen(ask_after):
    assert ask_after(AROUND, "How many beds are in the region 0, 0 to 2, 2?").value == 0
    assert "saw only" in ask_after(AROUND, "How many beds are in the region 2, 0 to 8, 2?").gap
