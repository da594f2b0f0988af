from dataclasses import replace

import pytest
from flat import ask, converse, seen
from support import placed

from s_agent_ros.memory.scene.objects import Event
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.tools.wording.times import span_text

DAY_MINUTES = 1440
MINUTE_NS = 60 * 10**9
NOW_NS = 1_700_478_000 * 10**9


def minutes_ago(minutes):
    return NOW_NS - minutes * MINUTE_NS


def tracked(object_id, center, last_seen_minutes=1, *history, **fields):
    times = {
        "first_seen_ns": minutes_ago(5000),
        "last_seen_ns": minutes_ago(last_seen_minutes),
        "history": history,
    }
    return seen(placed(object_id, center), **times | fields)


OFFICE = Scene(
    "map",
    (
        tracked("sofa_1", (0, 0, 0.2), former_ids=("bed_1",)),
        tracked("lamp_1", (9, 9, 0.2), 4000),
        tracked(
            "chair_1",
            (3, 0, 0.2),
            2,
            Event("moved", minutes_ago(50), minutes_ago(20), (3, 0, 0.2), (1, 0, 0.2)),
        ),
        tracked(
            "backpack_1",
            (0.5, 0, 0.2),
            300,
            Event("went_missing", minutes_ago(300), minutes_ago(150), (0.5, 0, 0.2)),
            status="missing",
        ),
        tracked(
            "plant_1",
            (5, 5, 0.2),
            3,
            Event("appeared", minutes_ago(4000), minutes_ago(3000), (5, 5, 0.2)),
        ),
        tracked("cup_1", (2, 2, 0.2), 9),
        tracked(
            "cup_2",
            (2, 3, 0.2),
            4,
            Event("moved", minutes_ago(3500), minutes_ago(3000), (2, 3, 0.2), (7, 3, 0.2)),
        ),
    ),
    keyframe_count=20,
    detector_pass_counts={"backpack": 20, "piano": 20},
    regions={"kitchen": ((4, 1), (8, 1), (8, 6), (4, 6))},
    latest_ns=NOW_NS,
    visit_start_ns=minutes_ago(30),
)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Where did you last see the backpack?", [0.5, 0, 0.2]),
        ("where was my rucksack last seen", [0.5, 0, 0.2]),
        ("Where did you see the backpack last?", [0.5, 0, 0.2]),
        ("What's the last known location of backpack_1?", [0.5, 0, 0.2]),
        ("Where did you last see a cup?", [2, 3, 0.2]),
        ("Where was the chair before?", [1, 0, 0.2]),
        ("What changed in the last hour?", "chair"),
        ("What has changed in the past 3 hours?", ["chair", "backpack"]),
        ("In the last ten minutes, what changed?", []),
        ("What changed in the last half an hour?", "chair"),
        ("What changed since your last visit?", "chair"),
        ("What changed?", ["chair", "backpack", "plant", "cup"]),
        ("What changed in the kitchen?", ["plant", "cup"]),
        ("What's new?", "plant"),
        ("What is missing?", "backpack"),
        ("Which things have moved in the last day?", ["chair", "backpack"]),
        ("Has anything changed in the last 5 minutes?", False),
        ("Is anything missing?", True),
        ("Has the chair moved?", True),
        ("Did the chair move?", True),
        ("Did someone move the chair?", True),
        ("Has the chair been moved in the last 10 minutes?", False),
        ("Has the sofa moved?", False),
        ("Has the backpack moved?", True),
        ("Is the backpack gone?", True),
        ("Is the chair missing?", False),
        ("Is the backpack still there?", False),
        ("Is the sofa still there?", True),
        ("Is the chair still there?", False),
        ("Are the cups still there?", True),
        ("Is the sofa where it was?", True),
        ("What just moved?", "chair"),
        ("What changed in the last 25 min?", "chair"),
        ("Are there any new objects?", True),
        ("How far did the chair move?", 2),
        ("Where did the chair move to?", [3, 0, 0.2]),
        ("Where did the chair move from?", [1, 0, 0.2]),
        ("Have you seen my backpack?", True),
        ("How many things are outside the kitchen?", 5),
        ("How many cups have moved?", 1),
        ("How many backpacks are there?", 0),
        ("Is there a backpack?", False),
        ("Where is bed_1?", [0, 0, 0.2]),
    ],
)
def test_questions_about_time(question, value):
    answer = ask(question, OFFICE)
    assert answer.value == value, answer.text


def test_a_when_question_gives_a_date_and_says_what_happened_since():
    answer = ask("When did you last see the backpack?", OFFICE)
    assert answer.value.startswith(("2023-11-19", "2023-11-20"))
    assert "5 hours before the latest view. It has gone from there since." in answer.text
    assert "moved 2.00 m" in ask("When did the chair move?", OFFICE).text


@pytest.mark.parametrize(
    ("question", "level"),
    [
        ("Has the chair moved?", "high"),
        ("Has the sofa moved?", "high"),
        ("Has the lamp moved?", "low"),
        ("Has the cup moved?", "low"),
        ("Where was the chair?", "low"),
        ("Was cup_2 ever in the kitchen?", "low"),
        ("Did you see the lamp today?", "low"),
        ("Where was the sofa?", "high"),
        ("Has the chair moved in the last 30 minutes?", "medium"),
        ("What changed in the last hour?", "medium"),
    ],
)
def test_confidence_follows_what_was_seen_again(question, level):
    assert ask(question, OFFICE).confidence == level


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("Where is the backpack?", "backpack_1 has gone from (0.50, 0.00, 0.20)"),
        ("How far is backpack_1 from the sofa?", "backpack_1 has gone from"),
        ("Where did you last see the piano?", "No piano was found"),
        ("When did the sofa move?", "No move was seen"),
        ("Which cups near the sofa have moved?", "cannot be narrowed"),
        ("What changed in the last days?", "not understood"),
        ("What changed yesterday?", "yesterday"),
        ("What changed in the last hour of Monday?", "not understood"),
        ("Has the chair not moved?", "not understood"),
        ("Has the chair moved to the sofa?", "not understood"),
        ("Can the sofa be moved?", "not understood"),
        ("Who moved the chair?", "not understood"),
        ("Have both cups moved?", "not understood"),
        ("Have two cups moved?", "not understood"),
        ("Is everything gone?", "not understood"),
        ("What else has moved?", "not understood"),
        ("Has the chair moved again?", "not understood"),
        ("Will the chair be moved?", "not understood"),
        ("Have you moved?", "not understood"),
        ("How many changes were there?", "not understood"),
        ("Where did the backpack move to?", "went missing from"),
        ("Where did you last see a cup in the kitchen?", "confirmed there"),
        ("How many chairs were there in the last hour?", "not understood"),
    ],
)
def test_what_the_history_cannot_tell_is_a_gap(question, cause):
    answer = ask(question, OFFICE)
    assert (answer.status, answer.value) == ("gap", None), answer.text
    assert cause in answer.gap


def test_a_returned_object_is_present_but_was_removed():
    place = 0, 0, 0.2
    trip = (
        Event("went_missing", minutes_ago(25), minutes_ago(20), place),
        Event("returned", minutes_ago(20), minutes_ago(9), place),
    )
    scene = replace(OFFICE, objects=(tracked("crate_1", place, 1, *trip),))
    questions = "Is the crate still there?", "Is the crate gone?", "Was the crate removed?"
    assert [ask(question, scene).value for question in questions] == [True, False, True]


def test_a_follow_up_keeps_its_subject_or_its_question():
    assert converse("Where is the chair?", "Has it moved?", scene=OFFICE).value is True
    assert converse("Has the chair moved?", "And the sofa?", scene=OFFICE).value is False
    for first in ("Is the backpack gone?", "Where is the backpack?"):
        assert converse(first, "Where did you last see it?", scene=OFFICE).value == [0.5, 0, 0.2]


def test_a_size_from_a_partial_view_stays_a_lower_bound_while_it_is_occluded():
    sofa = replace(OFFICE.objects[0], status="occluded", is_whole=False)
    assert "at least 0.40 m" in ask("How long is the sofa?", replace(OFFICE, objects=(sofa,))).text


def test_a_robot_that_does_not_fit_the_map_is_no_observer():
    answer = ask("Which way is the sofa?", replace(OFFICE, disagreement="Another origin."))
    assert answer.gap == "The robot's pose does not fit the map."


@pytest.mark.parametrize(
    ("name", "minutes", "level"),
    [
        ("backpack", 30, "high"),
        ("backpack", 180, "medium"),
        ("backpack", 180 * DAY_MINUTES, "low"),
        ("sofa", 3 * DAY_MINUTES, "high"),
        ("sofa", 180 * DAY_MINUTES, "medium"),
        ("sink", 900 * DAY_MINUTES, "high"),
    ],
)
def test_age_lowers_confidence_for_what_people_move(name, minutes, level):
    scene = replace(OFFICE, objects=(tracked(f"{name}_1", (1, 1, 0.2), minutes),))
    answer = ask(f"Where is the {name}?", scene)
    assert answer.confidence == level
    age = f"{span_text(minutes * MINUTE_NS)} before the latest view"
    assert any(age in assumption for assumption in answer.assumptions)
    assert (age in answer.text) == (level != "high")
    assert ask(f"Where did you last see the {name}?", scene).confidence == "high"


def test_a_measurement_is_as_old_as_its_oldest_object():
    objects = tracked("sofa_1", (0, 0, 0.2)), tracked("cart_1", (3, 0, 0.2), 20 * DAY_MINUTES)
    answer = ask("How far is the sofa from the cart?", replace(OFFICE, objects=objects))
    assert answer.confidence == "low"
    assert "cart_1 was last seen at 2023-1" in answer.text


def test_a_clock_that_is_behind_the_map_is_named():
    answer = ask("Where is the sofa?", replace(OFFICE, newest_ns=minutes_ago(-3 * DAY_MINUTES)))
    assert answer.confidence == "low"
    assert any("clock is 3 days behind" in assumption for assumption in answer.assumptions)


@pytest.mark.parametrize("visit_minutes", [30, 9000])
@pytest.mark.parametrize("question", ["Is anything missing?", "What is missing?", "What changed?"])
def test_an_answer_about_change_says_what_was_not_checked(question, visit_minutes):
    chairs = [tracked(f"chair_{n}", (n, 0, 0.2), 5 if n <= 20 else 3000) for n in range(1, 36)]
    scene = replace(OFFICE, objects=tuple(chairs), visit_start_ns=minutes_ago(visit_minutes))
    answer = ask(question, scene)
    assert not answer.value
    unchecked = ", ".join(chair.object_id for chair in chairs[20:])
    assert f"Not checked, 15 of 35: {unchecked}, last seen 2 days before" in answer.text


def test_a_hidden_object_was_not_checked_even_if_another_is_missing():
    objects = (*OFFICE.objects[2:4], replace(OFFICE.objects[0], status="occluded"))
    answer = ask("Is anything missing?", replace(OFFICE, objects=objects))
    assert answer.value is True
    assert "Not checked, 1 of 3: sofa_1," in answer.text
