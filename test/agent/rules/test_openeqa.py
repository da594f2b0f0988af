"""OpenEQA's spatial questions, as people typed them, each with its right outcome in the flat.

The questions were written about other homes, so most outcomes are a Gap of a particular kind.
"""

from pathlib import Path

import pytest
from flat import ask
from openeqa import classify_gap, known_failure_mark, read_questions
from ruamel.yaml import YAML

EXPECTED = YAML(typ="safe").load(Path(__file__).with_name("openeqa_expected.yaml").read_text())


@pytest.fixture(scope="module")
def questions(data):
    return read_questions(data)


def line_numbers_with(key):
    for line_number, expected in EXPECTED.items():
        if key in expected:
            yield pytest.param(line_number, marks=known_failure_mark(expected))


def test_every_question_has_an_expected_outcome_and_gets_steps_or_advice(questions):
    assert EXPECTED.keys() == questions.keys()
    for line_number, question in questions.items():
        assert ("value" in EXPECTED[line_number]) != ("gap" in EXPECTED[line_number])
        answer = ask(question)
        assert answer.mitigation if answer.status == "gap" else answer.steps, question


@pytest.mark.parametrize("line_number", list(line_numbers_with("value")))
def test_an_answerable_question_gets_its_value_and_objects(questions, line_number):
    question, expected = questions[line_number], EXPECTED[line_number]
    answer = ask(question)
    assert answer.status == "answered", (question, answer.gap)
    assert answer.value == expected["value"], (question, answer.text)
    assert type(answer.value) is type(expected["value"])
    assert list(answer.focus_ids) == expected["objects"]


@pytest.mark.parametrize("line_number", list(line_numbers_with("gap")))
def test_an_unanswerable_question_gets_the_right_kind_of_gap(questions, line_number):
    question, expected = questions[line_number], EXPECTED[line_number]
    answer = ask(question)
    assert answer.status == "gap", (question, answer.text)
    kind, about = classify_gap(answer.gap)
    assert kind in expected["gap"], (question, answer.gap)
    assert expected.get("about", "") in about, (question, answer.gap)
