"""Questions in everyday wording, each with the value that follows from the flat's boxes."""

import pytest
from flat import ask, converse

# fmt: off
COUNTS = [
    ("how many chairs", 3),
    ("Chair count?", 3),
    ("Could you please tell me the total number of cups in the flat?", 2),
    ("How many chairs are next to the largest table?", 2),
    ("How many things are on table_1?", 2),
    ("How many cups are on a table?", 2),
    ("How many cups are on the tables?", 2),
    ("how many objects r under the big table", 1),
    ("Count the chairs within 1.5 m of the telly", 1),
    ("How many chairs are within two metres of the telly?", 1),
    ("How many chairs are more than 3 feet from the largest table?", 1),
    ("How many chairs are not near the laptop?", 1),
    ("How many chairs and tables are there altogether?", 5),
    ("How many chairs are to my left?", 2),
    ("How many chairs face the largest table?", 2),
    ("How many chairs are in the region from (0, -4) to (4, 3.5)?", 2),
    ("How many things are taller than 1.5 m?", 1),
    ("At table_1, how many chairs are there?", 2),
    ("How many chairs near table_1 are not within 2 m of the sink?", 1),
    ("Is there a sofa around?", True),
    ("How many chairs are within a metre and a half of the telly?", 1),
    ("How many giraffes are there?", 0),
    ("Are there more chairs than tables?", True),
    ("Are there more cups or chairs?", "chairs"),
    ("Are there at least three cups?", False),
    ("Are there two cups?", True),
    ("You haven't come across a backpack, have you?", True),
    ("Have you seen my backpack?", True),
    ("Is there a piano in here?", False),
    ("do we have a fridge", True),
    ("Is there anything on the sofa?", True),
    ("Is there a cup under the largest table?", False),
    ("any cups on table_2?", True),
]
SIZES = [
    ("sofa length in cm", 200),
    ("What's the fridge's height?", 1.8),
    ("How tall is the chair?", 0.9),
    ("How high is the picture off the floor?", 1.4),
    ("How far above the ground is the top of the picture?", 2),
    ("How high up is the picture mounted, in cm?", 140),
    ("How high is the largest table?", 0.7),
    ("What is the footprint of the sofa?", 2),
    ("How much floor space does the couch take up in square feet?", 21.528),
    ("How many square metres does table_1 cover?", 2),
    ("What are the dimensions of the sofa?", [2, 1, 0.8]),
    ("How tall is the cup on the smallest table?", 0.12),
    ("How tall is the table with the laptop on it?", 0.7),
    ("How long is the table that the laptop is on?", 2),
    ("How much taller is the fridge than the sofa?", 1),
    ("What is the height difference between the plant and the sofa?", 0.2),
    ("Which is taller, the fridge or the plant?", "fridge"),
    ("Is the sofa or the telly longer?", "sofa"),
    ("Which has the bigger footprint, the couch or the fridge?", "couch"),
    ("What is the tallest thing in the room?", "refrigerator"),
    ("Is the fridge taller than the plant?", True),
    ("Is the sofa longer than 7 feet?", False),
    ("Is the fridge over 1.5 m tall?", True),
    ("Is the plant taller or shorter than the fridge?", "shorter"),
    ("is the sofa bigger then my backpack", True),
    ("Is the sofa more wide than the fridge?", True),
    ("How big is the sofa's footprint?", 2),
    ("Settle a bet for us, which is bigger, the cup on table_1 or the sofa?", "sofa"),
    ("I'm thinking of napping on that couch, how long is it in feet?", 6.56),
    ("How big is the sofa from front to back?", 1),
    ("How thick is the laptop?", 0.02),
    ("Is the picture more than 2 m above the floor?", False),
    ("Which chair next to table_1 is closest to the sink?", "chair"),
    ("how long is table two", 0.5),
    ("How far is it from the floor to the underside of the picture?", 1.4),
    ("That plant is huge! How tall is it?", 1),
    ("The picture is how many cm above the floor?", 140),
    ("By how many cm is the fridge taller than the sofa?", 100),
    ("Is the fridge the tallest object?", True),
]
DISTANCES = [
    ("distance sofa sink", 4),
    ("dist b/w sofa & sink in cm pls", 400),
    ("sofa to sink distance?", 4),
    ("How far is it from the couch to the sink?", 4),
    ("What's the gap between the sink and the sofa in inches?", 157.48),
    ("How many metres apart are the sofa and the sink?", 4),
    ("How far are you from the sofa?", 3.5),
    ("distance between you and the sofa", 3.5),
    ("How far is the chair nearest the sink from the sofa?", 2.973),
    ("How far apart are the two tables?", 2.761),
    ("How far is table 1 from the other table?", 2.761),
    ("How fra is teh sofa from the snik?", 4),
    ("HOW FAR IS THE REFRIDGERATOR FROM THE SINK", 2.683),
    ("I need to run a cable. How far is the sofa from the sink?", 4),
    ("What's the nearest thing to the fridge?", "sink"),
    ("Which chair is farthest from the laptop?", "chair"),
    ("What is the second closest object to the fridge?", "television"),
    ("Is the plant closer to the sofa than to the fridge?", True),
    ("Is the fridge closer to the sofa than the plant is?", False),
    ("What's the closest object to the backpack, the sink or the trash can?", "sink"),
    ("Which is closer to the sink, the largest table or the sofa?", "largest table"),
    ("The cup on table_1, how far is it from the laptop?", 0.91),
    ("How far from me is the sofa?", 3.5),
    ("sofa to sink, metres?", 4),
    ("The sofa is how many metres from the sink?", 4),
    ("What is the sofa's longest side?", 2),
    ("Which cup's furthest from the sink?", "cup"),
    ("Am I closer to the sink or the sofa?", "sink"),
    ("Is the sofa near or far from the fridge?", "far"),
    ("What is the angle between the sofa and the plant?", 14.8),
    ("What is the bearing of the sofa?", 14.0),
]
RELATIONS = [
    ("Is the backpack on the sofa?", True),
    ("Is the backpack on a table?", False),
    ("Is the backpack on the table?", False),
    ("is the laptop sitting on top of table_1", True),
    ("Is the bin underneath the largest table?", True),
    ("Is the bin on the largest table?", False),
    ("Is the bin on the floor?", True),
    ("Is the picture above the sofa?", True),
    ("Is the picture above or below the sink?", "above"),
    ("Is the laptop on or under table_1?", "on"),
    ("Is the backpack on the sofa or on table_1?", "sofa"),
    ("Is chair_1 next to table_1?", True),
    ("Is the fridge beside the sofa?", False),
    ("Is the fridge far from the sofa?", True),
    ("Is the plant between the sink and the sofa?", True),
    ("Is the telly in between the sink and the sofa?", False),
    ("Are all the cups on table_1?", False),
    ("Is the plant in front of the sofa?", True),
    ("What is on the sofa?", "backpack"),
    ("What's on top of the biggest table?", ["cup", "laptop"]),
    ("whats under table_1", "trash can"),
    ("What is hanging above the couch?", "picture"),
    ("What is between the sink and the sofa?", "plant"),
    ("What is next to table_1?", ["chair", "chair", "trash can"]),
    ("What is on the fridge?", []),
    ("What is on table_1, apart from the laptop?", "cup"),
    ("What's on the sofa, a cup or a backpack?", "backpack"),
    ("Are chair_1 and table_1 next to each other?", True),
    ("What is on the table nearest the sink?", ["cup", "laptop"]),
    ("the backpack's on the sofa isn't it", True),
    ("What is the laptop on?", "table"),
    ("Which table is the laptop on?", "table"),
    ("List everything on the sofa", "backpack"),
    ("Where did I leave my rucksack?", [3.9, 0.5, 0.65]),
    ("I'm looking for my laptop. Can you find it?", [-0.5, 4, 0.71]),
    ("Where is the cup nearest the sofa?", [4, 3, 0.56]),
    ("Where am I?", [0, 0, 0.5]),
]
DIRECTIONS = [
    ("Is the sofa in front of you or behind you?", "front"),
    ("Is the fridge behind me?", True),
    ("To face the telly, should you turn left or right?", "right"),
    ("If a guest stands at the sofa facing the sink, is the tv on their left?", True),
    ("If I turn around, is table_1 on my left or right?", "right"),
    ("Do I turn left or right to face the telly?", "right"),
    ("Which side of you is the plant on?", "left"),
    ("fridge: front left, front right, back left or back right?", "back right"),
    ("Standing at the sink facing away from the sofa, is the telly on my left or right?", "left"),
    ("Imagine you're at the fridge looking at the sink. Which way is the tv?", "front-right"),
    ("I'm sitting on the sofa. Is the telly to my left or right?", "left"),
    ("From the sink, facing the sofa, where would the fridge be relative to me?", "back-right"),
    ("If I stand by the sink with the sofa behind me, is the fridge in front of me?", True),
    ("Is the plant to the left or right of the sofa?", "left"),
    ("Is the telly to the right of the sofa?", True),
    ("Is the sofa facing the sink?", True),
    ("Does the sofa face away from the sink?", False),
    ("Is chair_3 facing towards or away from the telly?", "away"),
    ("Is chair_1 facing table_1 or away from it?", "facing"),
    ("Does chair_3 have its back to the telly?", True),
    ("Are chair_1 and chair_2 facing each other?", True),
    ("Do chair_1 and chair_2 face the same way?", False),
    ("Is the sofa facing me?", True),
    ("Am I facing the fridge?", False),
    ("What is the sofa facing?", "plant"),
    ("Which way is table_1 facing?", "unknown"),
    ("Can I see the telly from the sofa?", True),
    ("Is the laptop visible from the sofa?", False),
]
# fmt: on


@pytest.mark.parametrize(("question", "value"), COUNTS + SIZES + DISTANCES + RELATIONS + DIRECTIONS)
def test_a_question_gets_the_value_that_the_boxes_give(question, value):
    answer = ask(question)
    assert answer.value == (
        value if isinstance(value, bool | str) else pytest.approx(value, abs=2e-3)
    ), answer.text
    assert isinstance(answer.value, bool) == isinstance(value, bool)


@pytest.mark.parametrize(
    ("questions", "value"),
    [
        (["Where is the fridge?", "and how tall is it?"], 1.8),
        (["How long is the sofa?", "And the height?"], 0.8),
        (["How long is the sofa?", "in feet?"], 6.56),
        (["How tall is the sofa?", "What about the fridge?", "and in cm?"], 180),
        (["What is on the sofa?", "How far is it from the sink?"], 4.251),
        (["How far is the sofa from the fridge?", "and from the sink?"], 4),
        (["How many chairs are there?", "How many of them are next to table_1?"], 2),
        (["How many chairs are there?", "and cups?"], 2),
        (["Where is the sofa?", "And how far from me?"], 3.5),
        (["Where is the sofa?", "Is there another sofa?"], False),
        (["How many cups are there?", "Which one is taller?", "Where is it?"], [4, 3, 0.56]),
        (["What is on table_1?", "and under it?"], "trash can"),
        (["How long is the table?", "table_2"], 0.5),
        (["How long is the table?", "the bigger one"], 2),
        (["How long is the largest table?", "And the smallest?"], 0.5),
        (["How long is table_1?", "How long is the other one?"], 0.5),
        (["Where is the sofa?", "How far is it to the sink?"], 0.901),
    ],
)
def test_a_follow_up_takes_what_it_lacks_from_the_conversation(questions, value):
    answer = converse(*questions)
    assert answer.value == (value if isinstance(value, str) else pytest.approx(value, abs=2e-3)), (
        answer.text
    )


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("How tall is the tv stand?", "'tv stand'"),
        ("Where is the picture of the sofa?", "'picture of sofa'"),
        ("How far is the sofa cushion?", "'sofa cushion'"),
        ("Standing at table_1, how many chairs are there?", "not understood"),
        ("Is there space on table_1?", "not understood"),
        ("Horizontally, how far is the sofa from the sink?", "not understood"),
        ("How long is the sofa, the red one?", "not understood"),
        ("Forget the small one. How many tables are there?", "not understood"),
        ("I am near the sofa now. Is the sink on my left?", "which way you face"),
        ("How tall is it?", "not clear what 'it' refers to"),
        ("And the sofa?", "no question came before"),
        ("What is on the table?", "fits 2 objects: table_1 at (0.00, 4.00, 0.35), table_2"),
        ("Is the laptop on the table?", "fits 2 objects"),
        ("How tall is the cup?", "fits 2 objects"),
        ("Where is the soda?", "No soda was found"),
        ("Where is the cable?", "No cable was found"),
        ("Where is chair_9?", "chair_9"),
        ("How long is the red sofa?", "'red sofa'"),
        ("How far is the sofa from the sink without stepping on the rug?", "'stepping'"),
        ("How far was the sofa from the sink yesterday?", "yesterday"),
        ("How long is the sofa and how tall is the fridge?", "not understood"),
        ("How many chairs are in the kitchen?", "'kitchen'"),
        ("How many chairs are there in centimetres?", "'in centimetres'"),
        ("Is there room for a laptop on the sofa?", "where its seat is"),
        ("Which cup is on the sofa and under the picture near the fridge?", None),
        ("Where is the cup on the sofa?", "No cup fits"),
        ("How big is the room?", "no walls or floor"),
        ("Is the sofa" + " near the sink" * 12 + "?", None),
        ("Is the sofa" + " near the sink" * 100 + "?", "too many parts"),
    ],
)
def test_what_is_unclear_is_a_gap_and_never_another_answer(question, cause):
    answer = ask(question)
    if cause is None:
        assert not answer.value
    else:
        assert (answer.status, answer.value) == ("gap", None), answer.text
        assert cause in answer.gap


def test_a_corrected_typo_and_an_ignored_remark_are_reported():
    answer = ask("I want to buy a cover. How long is the sofaa?")
    assert answer.assumptions[:2] == (
        "Read 'sofaa' as 'sofa'.",
        "Not taken into account: 'i want to buy a cover'.",
    )
    assert answer.confidence == "medium"


@pytest.mark.parametrize(
    "question",
    [
        "Is there a person on the sofa?",
        "Where is the report?",
        "Is the tv on?",
        "Is the fridge over 2 m?",
        "Is the picture more than 2 m above the sofa?",
        "How many cups are on each table?",
        "How many chairs are left?",
        "How long has the backpack been on the sofa?",
        "Has the backpack ever been on table_1?",
        "How many chairs have gone?",
        "How many chairs do I need?",
        "Where should I charge the laptop?",
        "What is the distance around table_1?",
        "Is there a cool backpack?",
        "How many chairs are in my kitchen?",
    ],
)
def test_no_word_that_matters_is_dropped_or_filled_in_from_the_question_before(question):
    answer = converse("Is the backpack on the sofa?", question)
    assert answer.status == "gap", answer.text
