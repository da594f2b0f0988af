from dataclasses import replace

import flat
import numpy as np
import pytest
from flat import ROOM, mapped, seen
from support import placed

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.tools.registry import TOOLS


def ask(question, scene=ROOM, observer=None):
    return flat.ask(question, scene, observer)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How many tables are there?", 2),
        ("how many COUCHES did you see", 1),
        ("Please count the coffee machines in this room.", 1),
        ("How many pianos are there?", 0),
        ("How long is the sofa?", 2),
        ("How long is the sofa, in centimetres?", 200),
        ("How many cm tall is the sofa?", 80),
        ("What's the height of the telly in inches?", 27.56),
        ("How wide is the sofa?", 2),
        ("How wide is the TV?", 1.2),
        ("How wide is table_1?", 1),
        ("How big is the smallest table?", 0.5),
        ("How tall is the nearest table?", 0.7),
        ("How far is the sofa from the sink?", 4),
        ("How many feet is the sofa from the sink?", 13.12),
        ("What is the distance between the centres of the sofa and the sink?", 5.004),
        ("How far apart are the sink and the sofa, centre to centre?", 5.004),
        ("How far away is the sofa?", 3.5),
        ("How far am I from the sofa?", 3.5),
        ("Which is closer to the sofa, the sink or the table?", "table"),
        ("Which is closest to the sink: the couch, the telly, or the table?", "table"),
        ("Is the sink or the tv closer to me?", "sink"),
        ("Which is farther from the sink, the sofa or the coffee machine?", "sofa"),
        ("Which table is nearest to the sofa?", "table"),
        ("What is closest to the sofa?", "table"),
        ("What is the closest object to the sofa?", "table"),
        ("Is the sofa closer to the tv or to the sink?", "tv"),
        ("Of the sofa and the sink, which is nearer to the coffee machine?", "sink"),
        ("I'm at the coffee machine. What is closest to me?", "sink"),
        ("Which is closer to the sofa, the nearest table or the sink?", "nearest table"),
        ("How far is the sofa from the nearest table?", 0.75),
        ("How far is the nearest table from the sofa?", 0.75),
        ("Standing at the sofa, how far is it to the sink? Thanks!", 4),
        ("How deep is the sofa?", 1),
        ("Where is the table closest to the sofa?", [4, 3, 0.25]),
        ("Standing at the sofa facing the nearest table, which side is the sink on?", "left"),
        ("Where is the sofa?", [4, 1, 0.4]),
        ("Where is the nearest table?", [0, 4, 0.35]),
        ("Standing at the sofa and facing the sink, is the tv to my left or my right?", "left"),
        ("If I am standing by the sink and facing the sofa, where is the tv?", "front-right"),
        (
            "I am at the sink with my back to the sofa. Is the tv in front of me or behind me?",
            "behind",
        ),
        ("Is the tv on my left or right if I stand at the sofa facing the sink?", "left"),
        ("Facing the tv, is the coffee machine to my left, right, or back?", "back"),
        ("Which direction is the television?", "front-right"),
        ("Is the television on my left?", False),
    ],
)
def test_questions_get_their_measured_value(question, value):
    answer = ask(question)
    assert answer.value == value
    assert type(answer.value) is type(value) or type(answer.value) is float
    assert answer.evidence or value == 0


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("How long is the table?", "fits 2 objects: table_1 at (0.00, 4.00, 0.35), table_2"),
        ("How far is the piano from the sofa?", "No piano was found"),
        ("How many red tables are there?", "'red tables'"),
        ("How many tables are there in the kitchen?", "kitchen"),
        ("How long is the sofa in furlongs?", "furlong"),
        ("How far is the sofa from the sofa?", "Both ends"),
        ("How far is the centre of the sofa from the sink?", "not understood"),
        ("Standing at the sofa, is the sink to my left or right?", "which way you face"),
        ("Standing at the sofa and facing the sofa, where is the sink?", "is where you stand"),
        ("Standing at the sofa facing the sink, is the sink to my left or right?", "on the line"),
        ("How many mugs are there?", "other things of the class 'cup'"),
        ("How many inches is the sofa?", "not understood"),
        ("What colour is the sofa?", "has no pixels"),
    ],
)
def test_what_cannot_be_measured_is_a_gap_and_never_another_answer(question, cause):
    answer = ask(question)
    assert (answer.status, answer.value) == ("gap", None)
    assert cause in answer.gap
    assert answer.mitigation


@pytest.mark.parametrize("question", ["", " \n", "a " * 1001, "Where is the \udcff?"])
def test_an_empty_or_overlong_question_is_refused(question):
    with pytest.raises(InputError, match=r"empty|limit|UTF-8"):
        ask(question)


def test_each_object_goes_through_the_tool_levels_in_order():
    steps = ask("Which is closer to me, the largest table or the sofa?").steps
    assert [TOOLS[step.tool_call.name].level for step in steps] == [1, 2, 3, 1, 2, 2, 3]


def test_a_failed_call_is_a_step_with_a_failure_note():
    (step,) = ask("Where is the red sofa?").steps
    assert step.result is None
    assert step.failure_note.startswith("Nothing called 'red sofa'")


def test_the_observer_is_stated_and_can_be_given():
    assert "robot's latest pose" in ask("Which way is the sofa?").assumptions[0]
    turned = Observer((0, 0, 0), (-1, 0, 0))
    answer = ask("Which way is the sofa?", observer=turned)
    assert (answer.value, answer.observer) == ("back-right", turned)
    assert ask("Which way is the sofa?", replace(ROOM, camera_pose=None)).status == "gap"


def test_the_text_names_landmarks_and_instances():
    assert "0.56 m from the sink (sink_1)" in ask("Where is the coffee machine?").text
    assert ask("Which table is farthest from the sofa?").text.startswith("table_1 is farthest")


def test_the_height_of_a_tilted_box_is_its_vertical_side():
    lying = Box(Pose.from_quaternion((0, 0, 1), (1, 0, 0, 1)), np.array([0.9, 2.0, 0.1]))
    scene = Scene("map", (replace(placed("door_1", (0, 0, 0)), box=lying),))
    assert ask("How tall is the door?", scene).value == 2


def test_imported_names_count_however_they_are_typed():
    names = ["chair_1", "Chairs_1", "office_chair_1", "double_bed_1", "bed_1"]
    scene = Scene("map", tuple(placed(name, (x, 0, 0)) for x, name in enumerate(names)))
    assert ask("How many chairs are there?", scene).value == 3
    beds = ask("How many beds are there?", scene)
    assert beds.confidence == "low"
    assert "double_bed_1" in beds.text


def test_a_count_of_zero_needs_a_search_for_the_class():
    scene = mapped(seen(ROOM.objects[0]))
    answer = ask("How many beds are there?", scene)
    assert (answer.value, answer.confidence) == (0, "low")
    assert "Searched 20 keyframes" in answer.assumptions[0]
    assert "no image has been searched" in ask("How many pianos are there?", scene).gap
    assert "Too few views" in ask("How many ovens are there?", scene).gap


@pytest.mark.parametrize(
    "doubtful",
    [
        seen(placed("bed_1", (0, 0, 0)), 2, confirmed=False),
        seen(ROOM.objects[0], rival_class="bed"),
    ],
    ids=["unconfirmed", "may be mislabelled"],
)
def test_a_doubtful_object_is_not_counted_but_is_reported(doubtful):
    assert doubtful.object_id in ask("How many beds are there?", mapped(doubtful)).gap
    count = ask("How many beds are there?", mapped(doubtful, seen(placed("bed_2", (0, 5, 0)))))
    assert (count.value, count.uncertainty, count.confidence) == (1, 1, "low")
    assert ask("Where is the bed?", mapped(doubtful)).mitigation.startswith("Look at (")


@pytest.mark.parametrize(
    ("fields", "confidence"),
    [
        ({}, "high"),
        ({"views": 3}, "medium"),
        ({"status": "occluded"}, "medium"),
        ({"status": "partially_seen", "uncertainty_m": 0.15}, "high"),
        ({"status": "partially_seen", "uncertainty_m": 0.5}, "medium"),
        ({"label_agreement": 0.85}, "medium"),
        ({"label_agreement": 0.65}, "low"),
    ],
)
def test_confidence_follows_the_evidence(fields, confidence):
    scene = mapped(seen(ROOM.objects[0], **fields), seen(ROOM.objects[1]))
    assert ask("How far is the sofa from the sink?", scene).confidence == confidence


@pytest.mark.parametrize(
    ("status", "confidence"), [("tracked", "high"), ("partially_seen", "medium")]
)
def test_a_size_has_high_confidence_only_if_the_object_was_seen_whole(status, confidence):
    scene = mapped(seen(ROOM.objects[0], status=status))
    assert ask("How long is the sofa?", scene).confidence == confidence


def test_a_side_that_was_seen_whole_stays_exact_beside_one_that_was_not():
    sofa = seen(
        placed("sofa_1", (0, 0, 0.4), (1.4, 0.9, 0.8)),
        status="partially_seen",
        lower_bound_sides=(True, False, False),
        whole_side_uncertainty_m=0.04,
    )
    scene = mapped(replace(sofa, uncertainty_m=0.12))
    height, length = (ask(f"How {word} is the sofa?", scene) for word in ("tall", "long"))
    assert "is 0.80 m tall" in height.text
    assert (height.uncertainty, height.confidence) == (pytest.approx(0.057), "high")
    assert "is at least 1.40 m long" in length.text
    assert (length.uncertainty, length.confidence) == (pytest.approx(0.17), "medium")


@pytest.mark.parametrize("uncertainty_m", [0, 0.06, 0.25])
def test_what_hangs_on_the_wall_is_not_on_the_furniture_below(uncertainty_m):
    objects = [
        placed("sofa_1", (0, 0, 0.4), (2, 0.9, 0.8)),
        placed("backpack_1", (0.5, 0, 0.6), (0.4, 0.3, 0.4)),
        placed("poster_1", (0, 0.43, 1.55), (1.2, 0.04, 1.5)),
        placed("clock_1", (-0.8, 0.45, 1.2), (0.3, 0.08, 0.3)),
        placed("cabinet_1", (4, 0, 0.25), (1.4, 0.4, 0.5)),
        placed("television_1", (4, 0.05, 0.85), (1.1, 0.04, 0.7)),
    ]
    scene = mapped(*(replace(seen(item), uncertainty_m=uncertainty_m) for item in objects))
    assert ask("What is on the sofa?", scene).focus_ids == ("backpack_1",)
    assert ask("Is the television on the cabinet?", scene).value is True


def test_a_direction_near_a_boundary_has_low_confidence():
    scene = replace(mapped(seen(placed("sofa_1", (3, 0.02, 0)))), camera_pose=ROOM.camera_pose)
    assert ask("Is the sofa to my left or right?", scene).confidence == "low"


@pytest.mark.parametrize(
    "question",
    ["How tall are you?", "How high is the camera?", "How wide am I?", "What is your height?"],
)
def test_the_robot_s_own_size_is_not_that_of_the_last_object(question):
    assert flat.converse("How long is the sofa?", question).status == "gap"


def test_a_landmark_must_exist_even_where_only_one_object_could_be_meant():
    assert flat.ask("How long is the sofa nearest the sink?").value == 2
    assert flat.ask("How long is the sofa nearest the piano?").status == "gap"


def test_an_answer_that_leaves_out_far_objects_to_the_side_says_so():
    answer = ask("What is to the left of the picture?", flat.FLAT)
    assert "Only objects within 1.5 m of picture_1 count." in answer.assumptions


@pytest.mark.parametrize(
    ("plural", "class_name"), [("tubes", "bathtub"), ("tubas", "bathtub"), ("canes", "can")]
)
def test_a_plural_is_not_taken_for_that_of_a_shorter_word(plural, class_name):
    scene = Scene("map", (placed(f"{class_name}_1", (0, 0, 0)),))
    assert ask(f"How many {plural} are there?", scene).value == 0
