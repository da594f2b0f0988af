"""Each word of a question reaches its query, or the answer is a Gap."""

import json
import random
from dataclasses import replace

import pytest
from flat import FLAT, VOCABULARY, ask, converse
from test_language import COUNTS, DIRECTIONS, DISTANCES, RELATIONS, SIZES

from s_agent_ros.agent.language.lexicon import phrase_table
from s_agent_ros.agent.language.meaning.accounting import ACCOUNTED_FLAGS
from s_agent_ros.agent.language.parser import parse
from s_agent_ros.agent.language.queries import IGNORED_NOTE_PREFIX, NotUnderstoodError
from s_agent_ros.agent.language.restatement import restate
from s_agent_ros.tools.wording.names import Names

# The study holds table_1 with two chairs, cup_1 and the laptop. The lounge holds the sofa.
HOME = replace(
    FLAT,
    regions={
        "study": ((-2, 2.6), (2, 2.6), (2, 6), (-2, 6)),
        "lounge": ((2.5, -4), (6, -4), (6, 4), (2.5, 4)),
    },
)

# fmt: off
ANSWERS = [
    # Numbers, and the words that limit them
    ("Does table_1 have two cups on it?", False),
    ("How many tables have two things on them?", 1),
    ("How many tables have no laptop on them?", 1),
    ("Does the study have two chairs?", True),
    ("Is only one of the chairs in the lounge?", True),
    ("Are there two cups and a laptop on table_1?", False),
    ("Is there a cup or a backpack on the sofa?", True),
    ("Which table has the most things on it?", "table_1"),
    ("Which room has more chairs?", "study"),
    ("How many rooms have exactly one chair?", 1),
    ("Is there a cup in every room?", True),
    ("How many more chairs than tables are there?", 1),
    ("How many kinds of object are on the tables?", 2),
    ("Are there as many cups as tables?", True),
    # Bounds, at the boundary too
    ("Is the sofa at least 2 m long?", True),
    ("Is the sofa more than 2 m long?", False),
    ("Is the sofa 3 m long?", False),
    ("Is the sofa at most 4 m from the sink?", True),
    ("Is the sofa less than 4 m from the sink?", False),
    ("How many things are between 0.95 and 2 m tall?", 2),
    ("How many chairs are no taller than 90 cm?", 3),
    ("Is the fridge at least 2 m taller than the plant?", False),
    ("Is the fridge more than twice as tall as the sofa?", True),
    ("Is the fridge taller than 5 feet 11 inches?", False),
    ("Is the sofa longer than it is tall?", True),
    ("Is the fridge taller than everything else?", True),
    # Totals and units
    ("What is the combined length of the tables?", 2.5),
    ("What is the average height of the cups, in cm?", 11),
    ("What is the fridge's volume in litres?", 756),
    ("How many times as tall as the plant is the fridge?", 1.8),
    ("How many cups are on table_1 and the sofa?", 1),
    # Exceptions and "only"
    ("Is there anything other than the backpack on the sofa?", False),
    ("How many things other than cups are on table_1?", 1),
    ("Are all the chairs but chair_3 in the study?", True),
    ("After the fridge, what is the tallest thing?", "plant_1"),
    ("Is the laptop the only thing on table_1?", False),
    ("Is there just a cup on table_2?", True),
    ("Are chairs found only in the study?", False),
    # All, both and neither
    ("Is there a cup on every table?", True),
    ("Is there a laptop on both tables?", False),
    ("Are most of the chairs in the study?", True),
    ("Is neither cup on the sofa?", True),
    ("Are the laptop and the backpack both on table_1?", False),
    ("Are the chairs all the same height?", True),
    ("Which chair is neither in the study nor near the sofa?", "chair_3"),
    # What a closing place is said of
    ("Is there anything taller than the plant in the lounge?", False),
    ("How tall is the cup in the lounge?", 0.12),
    ("How long is the study table?", 2),
    ("Which chair in the study is nearest to the sink?", "chair_1"),
    ("What is the bin under?", "table_1"),
    # Turns
    ("If I turn left, is the fridge behind me?", True),
    ("I am at the sink facing the sofa. I do a 180. Is the tv on my left or right?", "left"),
    ("I'm at the sink facing the sofa and turn 90 degrees right. Is the tv behind me?", False),
    ("I'm at the sink facing the sofa. I spin a full 360. Is the tv left or right of me?", "right"),
    # Who holds what, and which size is meant
    ("What does the sofa have on it?", "backpack_1"),
    ("What has table_1 got under it?", "trash_can_1"),
    ("How many cups does the big table have on it?", 1),
    ("Is the laptop back on table_1?", True),
    ("How tall is the plant from the floor?", 1),
    ("How low is the picture?", 1.4),
    ("How much floor space do the chairs take up?", 0.48),
    ("What is the lowest thing off the floor?", "cup_2"),
    ("Have you seen two chairs?", True),
    # Wordings of exceptions and pairs
    ("Is the cup nearest the sofa taller than the chair nearest the sink?", False),
    ("Excluding the study, how many chairs are there?", 1),
    ("Leaving out the fridge, how tall is the tallest thing?", 1),
    ("What is the tallest thing, the fridge aside?", "plant_1"),
    ("Does the sofa have anything on it besides the backpack?", False),
    ("Is there a cup in the study except on table_1?", False),
    ("Is it false that the backpack is on the sofa?", False),
    ("Which table has both a cup and a laptop on it?", "table_1"),
    ("Is the backpack near both the sofa and the fridge?", False),
    ("How tall are the laptop and the table under it together?", 0.72),
    ("How long would the two tables be if I put them end to end?", 2.5),
    ("How far above the top of the sofa is the bottom of the picture?", 0.6),
    ("Does each room have a laptop?", False),
    ("I'm in the lounge. How many chairs are in the study?", 2),
    ("Cups aside, what is on table_1?", "laptop_1"),
    ("How many of the things on table_1 are not cups?", 1),
    ("Counting only the ones on the floor, how many chairs are there?", 3),
    ("Counting just the study, how many chairs are there?", 2),
    ("If the fridge were gone, what would be the tallest thing?", "plant_1"),
    ("Is the study the only room with a laptop?", True),
    ("Is the study the only room with a cup?", False),
    ("Is there a room without a laptop?", True),
    ("Is there a room without a cup?", False),
    ("What is the perimeter of the top of table_1?", 6),
    # Purposes and free space
    ("Where can I throw this away?", [0.1, 4, 0.15]),
    ("How much clearance is there between the two tables?", 2.76),
    ("Can the backpack go on table_1?", True),
    # A remark about other things
    ("The fridge is making that noise again. How tall is the plant?", 1),
    ("I already checked under the sofa. Is there a bin under table_1?", True),
    # A claim that is to be checked
    ("I thought there were five chairs. How many are there really?", 3),
]
FOLLOW_UPS = [
    (["How tall is the fridge, sorry, I mean the plant?"], 1),
    (["How many chairs are in the study?", "And in total?"], 3),
    (["How many chairs are in the study?", "And how many are not?"], 1),
    (["How many chairs are in the study?", "What about the lounge?"], 1),
    (["What is on table_2?", "Are there any laptops there?"], False),
    (["Is there a cup on table_2?", "Anything else?"], False),
    (["How many things are on table_1?", "Without the laptop?"], 1),
    (["How long is the sofa in feet?", "And how tall?"], 2.62),
    (["How long is the sofa?", "Is that more than 3 m?"], False),
    (["Is the fridge taller than the plant?", "By how much?"], 0.8),
    (["What is the tallest thing?", "And the second?"], "plant_1"),
    (["At the sink facing the sofa, is the tv left or right?", "I turn around. And now?"], "left"),
    # A comparative compares with what came before.
    (["How tall is the fridge?", "Is the plant taller?"], False),
    (["How tall is the fridge?", "Is the plant shorter?"], True),
    (["How long is table_1?", "Is there a longer table?"], False),
    (["How tall is the plant?", "Which things are taller?"], "refrigerator_1"),
    (["Is the fridge taller than the sofa?", "And wider?"], False),
    # A missing noun stands for the things under discussion.
    (["How tall is the fridge?", "And the plant?", "Which is shorter?"], "plant_1"),
    (["How tall is the fridge?", "And the plant?", "Which one is taller?"], "refrigerator_1"),
    (["How tall is the fridge?", "And the plant?", "How tall are they together?"], 2.8),
    (["How far is the sofa from the plant?", "Which of the two is taller?"], "plant_1"),
    (["Where is the sofa?", "And the plant?", "Which of them is taller?"], "plant_1"),
    (["Where is the sofa?", "And the tv?", "How far apart are they?", "Which is wider?"], "sofa_1"),
    (["Where is the sofa?", "Which of the cups is taller?"], "cup_2"),
    (["Which is taller, the plant or the sofa?", "Which is longer?"], "sofa_1"),
    (["Where is the plant?", "And the sofa?", "Are they both in the lounge?"], False),
    (["How many cups are there?", "Which is the tallest?"], "cup_2"),
    (["How many cups are there?", "Which are in the study?"], "cup_1"),
    (["What is the tallest thing in the lounge?", "What is the second tallest?"], "sofa_1"),
    (["What is on table_1?", "How many are cups?"], 1),
    (["What is on table_2?", "Any laptops?"], False),
    (["How many chairs are in the study?", "How many are in the lounge?"], 1),
    (["How many chairs are in the study?", "Is there one in the lounge?"], True),
    (["How many chairs are in the study?", "How many are there in total?"], 3),
    (["How many cups are on table_1?", "What about the small table?"], 1),
    (["How tall is the cup?", "the one in the lounge", "And the fridge?"], 1.8),
    (["What is on table_1?", "What is on the other table?"], "cup_2"),
    (["How tall is the cup in the lounge?", "And the other one?", "What is that in cm?"], 10),
    # A pronoun keeps its meaning.
    (["Is there a cup on table_1?", "Is there a laptop on it?"], True),
    (["Which cup is on table_1?", "What else is on it?"], "laptop_1"),
    (["Where is table_1?", "Is there a cup on it?", "And a laptop?"], True),
    (["How many chairs?", "How many of them are in the study?", "And in the lounge?"], 1),
]
GAPS = [
    ("Where should I stand?", "should"),
    ("How far do I have to drive to reach the sink?", "no walls"),
    ("How far should the tv be from the sofa?", "should"),
    ("How long was the laptop on table_1?", "how long"),
    ("Is there a cup in the fridge?", "inside refrigerator_1"),
    ("Does the fridge have any cups?", "where refrigerator_1"),
    ("How tall are the four chairs together?", "not 4"),
    ("How much taller is the plant than the fridge?", "other way round"),
    ("How many chairs are stacked?", "stacked"),
    ("Is the plant taller?", "compare with"),
    ("My sister has six cups at her place, how many have we got?", "sister"),
    ("The sofa is a mess. How many cups are there?", "mess"),
    ("I took a cup away. How many things are on table_1?", "took"),
    ("I'm in the lounge. How many chairs are there?", "lounge"),
    ("Forget the fridge, how tall is the tallest thing?", "forget"),
    ("Is there a bigger sofa?", "compare with"),
    ("What is the area of the picture?", "area"),
    ("What is on the tv?", "shown"),
    ("Was the backpack ever on table_1?", "ever"),
    ("How many kinds of cup are there?", "kinds"),
    ("I'm at the sofa but I was at the fridge. How far is the tv?", "two places"),
    ("I'm at the sofa and you're at the fridge. How far am I from the tv?", "two places"),
]
UNCLEAR_FOLLOW_UPS = [
    ["How many chairs are there?", "Plus tables?"],
    ["How many chairs are there?", "And tables?", "How many in total?"],
    ["How many chairs are in the study?", "And the rest?"],
    ["How many chairs are there?", "And the price?"],
    ["How many cups are on table_1?", "And the others?"],
    ["Is there a chair in the study?", "All of them?"],
    ["Is there a chair in the study?", "Only one?"],
    ["Is the laptop on table_1?", "How many cups are on it?"],
    ["How far is the sofa from the tv?", "How long is that in feet?"],
    ["How far is the sofa from the tv?", "Is it longer than 3 m?"],
    ["How tall is the sofa?", "What else?"],
    ["How tall is the sofa?", "What is taller?"],
    ["How tall is the sofa?", "Which is taller?"],
]
# fmt: on
WORDS_THAT_MATTER = [
    "two",
    "3",
    "not",
    "no",
    "in feet",
    "in the lounge",
    "on the floor",
    "other",
    "only",
    "at least",
    "second",
    "except the sofa",
    "yesterday",
    "should",
]  # fmt: skip


def assert_gives(answer, value):
    given = answer.focus_ids[0] if isinstance(value, str) and "_" in value else answer.value
    assert given == (value if isinstance(value, str) else pytest.approx(value, abs=0.006)), answer
    assert isinstance(given, bool) == isinstance(value, bool)


@pytest.mark.parametrize(("question", "value"), ANSWERS)
def test_a_question_that_looks_like_a_simpler_one_gets_its_own_answer(question, value):
    assert_gives(ask(question, HOME), value)


@pytest.mark.parametrize(("questions", "value"), FOLLOW_UPS)
def test_a_follow_up_keeps_all_that_it_does_not_change(questions, value):
    assert_gives(converse(*questions, scene=HOME), value)


@pytest.mark.parametrize("questions", UNCLEAR_FOLLOW_UPS)
def test_a_follow_up_that_could_mean_two_things_is_a_gap(questions):
    answer = converse(*questions, scene=HOME)
    assert answer.status == "gap", answer.understood_as


@pytest.mark.parametrize(("question", "word"), GAPS)
def test_a_gap_names_the_word_that_it_cannot_use(question, word):
    answer = ask(question, HOME)
    assert answer.status == "gap", answer.text
    assert word in answer.gap
    assert not any(word in str(step.tool_call.arguments.get("query")) for step in answer.steps)


@pytest.mark.parametrize(
    ("question", "restated"),
    [
        ("sofa length in cm pls", "What is the length of the sofa, in cm?"),
        (
            "Is there anything but the cup on table_2?",
            "Is there any object (other than the cup) on table_2?",
        ),
        (
            "How far is the piano?",
            "What is the straight distance between the piano and the observer, in m?",
        ),
    ],
)
def test_answers_and_gaps_restate_the_question(question, restated):
    assert ask(question).understood_as == restated


def test_every_flag_of_the_lexicon_is_accounted_for():
    kinds = {kind for symbols in phrase_table().values() for kind, _ in symbols}
    assert {kind for kind in kinds if kind.islower()} <= ACCOUNTED_FLAGS


@pytest.mark.parametrize("seed", range(4))
def test_an_inserted_word_changes_the_query_or_gives_a_gap(seed):
    names, chance = Names(HOME, VOCABULARY), random.Random(seed)
    questions = [text for text, _ in COUNTS + SIZES + DISTANCES + RELATIONS + DIRECTIONS + ANSWERS]
    lost, understood_count = [], 0
    for _ in range(600):
        question, word = chance.choice(questions), chance.choice(WORDS_THAT_MATTER)
        # A word cannot add what the question says already.
        if word.split()[-1] in question or word in restate(parse(question, names)[0], names):
            continue
        words = question.rstrip("?").split()
        words.insert(chance.randrange(1, len(words) + 1), word)
        changed = " ".join(words) + "?"
        try:
            after = parse(changed, names)
        except NotUnderstoodError:
            continue
        understood_count += 1
        # A word that lands in a remark is reported with that remark.
        is_reported = any(note.startswith(IGNORED_NOTE_PREFIX) for note in after[0].notes)
        before = [replace(reading, notes=()) for reading in parse(question, names)]
        if not is_reported and any(replace(reading, notes=()) in before for reading in after):
            lost.append(changed)
    assert understood_count > 30
    assert lost == []


def test_the_misread_questions_all_get_their_values(data, s_agent, tmp_path):
    path = tmp_path / "flat.db"
    s_agent("import", data / "misread/flat.json", "--map", path)
    s_agent("edit", "--map", path, "region", "kitchen", 5, 0, 9, 6)
    report = json.loads(
        s_agent("eval", data / "misread/questions.jsonl", "--map", path, "--json").out
    )
    assert report["total"]["right_rate"] == 1
