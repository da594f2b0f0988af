"""What an object rests on, where the floor is unseen or the supports overlap."""

import pytest
from flat import ask, judged, surveyed

DESK = judged("desk_1", (0, 0, 0.74), {"desk": 0.95}, (1, 0.6, 0.02), status="partially_seen")


def partly_seen(class_name, center, extent):
    return judged(f"{class_name}_1", center, {class_name: 0.95}, extent, status="partially_seen")


@pytest.mark.parametrize(
    ("item", "is_ruled_out"),
    [
        pytest.param(partly_seen("plant", (0, 0, 1), (0.3, 0.3, 0.5)), True, id="on the desk"),
        pytest.param(partly_seen("monitor", (0, 0.4, 1.05), (0.6, 0.1, 0.4)), True, id="over it"),
        pytest.param(partly_seen("cup", (3, 0, 0.9), (0.1, 0.1, 0.1)), True, id="too short"),
        pytest.param(judged("lamp_1", (3, 0, 1.5), {"lamp": 0.95}), True, id="seen whole"),
        pytest.param(partly_seen("plant", (0, 0.5, 1), (0.3, 0.3, 0.5)), False, id="behind it"),
        pytest.param(partly_seen("chair", (0, 0.5, 0.9), (0.4, 0.1, 0.2)), False, id="a backrest"),
        pytest.param(partly_seen("cup", (3, 0, 0.3), (0.1, 0.1, 0.1)), False, id="the lowest"),
    ],
)
def test_with_no_floor_seen_only_what_cannot_reach_it_is_off_it(item, is_ruled_out):
    answer = ask(f"Is the {item.class_name} on the floor?", surveyed(DESK, item))
    if is_ruled_out:
        assert answer.value is False
    else:
        assert answer.gap == "The floor has not been seen."


def test_what_lies_on_a_table_is_not_on_the_chair_that_is_pushed_under_it():
    table = judged("table_1", (0, 0, 0.37), {"table": 0.95}, (2, 1, 0.74))
    chair = judged("chair_1", (0, 0.3, 0.4), {"chair": 0.95}, (0.5, 0.5, 0.8))
    basket = judged("basket_1", (0, 0.3, 0.8), {"basket": 0.95}, (0.3, 0.3, 0.12))
    book = judged("book_1", (0, 0.3, 0.47), {"book": 0.95}, (0.2, 0.15, 0.04))
    scene = surveyed(table, chair, basket, book)
    assert ask("What is the basket on?", scene).value == "table"
    assert ask("What is on the chair?", scene).value == "book"


def test_many_objects_with_the_same_caveat_share_a_sentence():
    chairs = [
        judged(f"chair_{number}", (number, 0, 0.4), {"chair": 0.95}, status="partially_seen")
        for number in (1, 2, 3)
    ]
    assumptions = ask("How many chairs are there?", surveyed(*chairs)).assumptions
    (caveat,) = [sentence for sentence in assumptions if "partly measured" in sentence]
    assert caveat.startswith("Each of chair_1, chair_2")
