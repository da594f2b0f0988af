"""Whatever is typed, the outcome is an answer or a gap."""

import random

import pytest
from flat import FLAT, ask, converse

from s_agent_ros.agent.language.lexicon import phrase_table
from s_agent_ros.errors import InputError

NOUN_PHRASES = [
    "the sofa",
    "the sink",
    "table_1",
    "chairs",
    "a cup",
    "the table",
    "it",
    "me",
    "2",
    "kf_3",
]


def random_questions(generator):
    """Yield random words. Every symbol is equally likely, so that rare rules are reached."""
    by_symbols = {}
    for words, symbols in phrase_table().items():
        by_symbols.setdefault(symbols, " ".join(words))
    pools = [
        sorted(by_symbols.values()),
        NOUN_PHRASES,
        ["is", "which", "or", "and", "to", "of", ","],
    ]
    while True:
        parts = generator.choices(pools, [4, 4, 2], k=generator.randint(1, 7))
        yield " ".join(map(generator.choice, parts))


def test_words_in_any_order_give_an_answer_or_a_gap():
    questions = random_questions(random.Random(1))
    earlier = ["What is on table_1?", "How far is the sofa from the sink?", "How big is the room?"]
    answered = 0
    for number in range(1500):
        question = next(questions)
        answer = converse(earlier[number % 3], question) if number % 4 == 0 else ask(question)
        assert answer.mitigation if answer.status == "gap" else answer.steps, question
        answered += answer.status == "answered"
    assert answered > 25


@pytest.mark.parametrize(
    "question",
    ["?", "🛋️?", "Wo ist das Sofa?", "沙发在哪里", "1e999 m", "." * 2000, "x" * 2000,
     "What is in kf_" + "9" * 99,
     "Is the sofa within 1.2.3 m of the sink?", "'; DROP TABLE objects; --", "sofa " * 400,
     "What is in kf_0?", "Are there ٣ chairs?", "Is there " + "9" * 400 + " chairs?"],
)  # fmt: skip
def test_odd_text_raises_nothing(question):
    answer = ask(question, FLAT)
    assert answer.mitigation if answer.status == "gap" else answer.steps


def test_a_question_over_the_limit_is_refused_before_any_planner_runs():
    def planner(question, workspace):
        pytest.fail("The planner ran.")

    with pytest.raises(InputError, match="limit of 2000"):
        ask("a" * 2001, planner=planner)
