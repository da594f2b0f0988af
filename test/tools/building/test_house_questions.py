"""An operator's questions about the house, each with the value that its plan gives."""

import numpy as np
import pytest
import shapely
from house import GROUND, PLANK, standing_at

approx = pytest.approx
UPSTAIRS = standing_at(4.2, 3, floor_z_m=3)

# fmt: off
ANSWERS = [
    # Storeys
    ("How many storeys are there?", 2),
    ("Is the microwave on the floor?", False),
    ("Is the bed on the floor?", True),
    ("How high is the microwave above the floor?", approx(0.9, abs=0.05)),
    ("Is the microwave in the kitchen?", False),
    ("Is the microwave upstairs?", True),
    # Rooms, walls and doorways
    ("How many rooms are there?", 5),
    ("How many rooms are upstairs?", 2),
    ("Which room is the fridge in?", "kitchen"),
    ("Which room is the bed in?", "bedroom"),
    ("Are the fridge and the stove in the same room?", True),
    ("Are the fridge and the sofa in the same room?", False),
    ("What is in the kitchen?", ["cardboard box", "refrigerator", "sink", "stove", "table"]),
    ("How big is the kitchen?", approx(3.5 * 3.98, rel=0.05)),
    ("How high is the ceiling?", approx(2.5, abs=0.03)),
    ("How wide is the kitchen door?", approx(1, abs=0.07)),
    ("How wide is the corridor?", approx(1.6, abs=0.08)),
    ("How much headroom is there in the kitchen?", approx(2.5, abs=0.03)),
    ("How far is the wall ahead?", approx(6.8, abs=0.1)),
    ("How far is the wall on my right?", approx(0.8, abs=0.07)),
    ("Is there a wall between the sink and the sofa?", True),
    ("How far is the stool from the nearest wall?", approx(0.1, abs=0.07)),
    # Routes. The sink and the sofa are a metre apart, with a wall between.
    ("How far do I have to drive to reach the sink?", approx(4.1, rel=0.1)),
    ("How far is it to drive from the sink to the sofa?", approx(11, rel=0.1)),
    ("How long is the drive from here to the sink?", approx(4.1, rel=0.1)),
    ("What is the narrowest point on the way to the sofa?", approx(0.8, abs=0.08)),
    ("Can a 0.5 m wide robot get to the sofa?", True),
    # Clearance. These pairs stand against one wall, which is not between them.
    ("How much clearance is there between the fridge and the stove?", approx(0.55, abs=0.08)),
    ("Would a 0.6 m wide cart fit between the stove and the sink?", True),
    ("Would a 1 m wide cart fit between the stove and the sink?", False),
    ("Is the floor at (3.4, 0.3) free?", False),
    ("Is the floor at (5, 0.8) free?", True),
    # Seats, tops and purposes
    ("Which seats are free?", ["sofa", "stool"]),
    ("Is the chair free?", False),
    ("How many people can sit on the sofa?", 3),
    ("Is the table empty?", False),
    ("Is there room for a laptop on the table?", True),
    ("Where can I wash my hands?", approx([3, 5.4, 0.45], abs=0.15)),
    ("Where can I sit?", approx([5.4, 5.3, 0.25], abs=0.15)),
]
GAPS = [
    ("Take me to the bed.", "No route uses stairs"),
    ("Is the floor at (9, 3) free?", "has not been seen"),
    ("Go to (9, 3).", "(9, 3)"),
    ("Don't take me to the sofa.", "not understood"),
    ("Move the sofa to the kitchen.", "not understood"),
    ("Is the walk to the sofa shorter than 3 m?", "not understood"),
    ("Is the way to the sofa wider than 1 m?", "not understood"),
    ("Would a 0.7 by 0.7 m box fit on the table?", "No room was seen"),
    ("How big is the bathroom?", "No room is known as 'bathroom'"),
    ("Where should I stand?", "should"),
]
# fmt: on


@pytest.mark.parametrize(("question", "value"), ANSWERS)
def test_a_question_gets_the_value_of_the_plan(ask, question, value):
    answer = ask(question)
    assert answer.value == value, answer.text


@pytest.mark.parametrize(("question", "reason"), GAPS)
def test_what_was_not_measured_is_a_gap(ask, question, reason):
    answer = ask(question)
    assert (answer.status, answer.goal) == ("gap", None)
    assert reason in answer.gap


def test_each_storey_has_its_own_ceiling_and_hides_the_other(ask):
    assert ask("How high is the ceiling?", UPSTAIRS).value == approx(2.4, abs=0.03)
    assert ask("Can I see the bed from here?", UPSTAIRS).value is True
    assert ask("Can I see the sofa from here?", UPSTAIRS).value is False


def test_a_wall_that_two_things_stand_against_is_not_between_them(ask):
    assert ask("Is there a wall between the fridge and the sink?").value is not True
    assert ask("Is there a wall between me and the bed?", UPSTAIRS).value is not True


def test_here_and_a_point_are_where_the_observer_is(ask):
    assert ask("Is there a bed here?", UPSTAIRS).value is True
    assert ask("Is there a sofa here?", UPSTAIRS).value is not True
    assert ask("What room is (5, 3) in?").value == "living room"
    assert ask("What room is (5, 3) in?", UPSTAIRS).value == "bedroom"


def test_a_route_keeps_clear_of_walls_furniture_and_a_low_thing_without_a_name(ask):
    answer = ask("Take me to the sofa.", standing_at(2, 0.4))
    way = shapely.LineString(np.array(answer.route)[:, :2])
    assert way.distance(PLANK.footprint) >= 0.27
    assert GROUND.free_floor(0.27).covers(way)
    assert GROUND.rooms[2].floor.contains(shapely.Point(answer.route[-1][:2]))


def test_a_robot_that_is_too_wide_is_told_which_door_stops_it(ask):
    answer = ask("Can a 0.9 m wide robot get to the sofa?")
    assert (answer.value, answer.goal) == (False, None)
    assert "at (5.5" in answer.text


def test_a_thing_is_put_on_the_bare_part_of_a_top(ask):
    x, y, z = ask("Where can I put a laptop?").value
    assert (2.7 < x < 3.5, 3.05 < y < 3.8, z) == (True, True, approx(0.7, abs=0.04))


def test_the_distance_to_a_wall_is_a_bound_if_the_back_was_not_seen(ask):
    answer = ask("How far is the stove from the nearest wall?")
    assert answer.value < 0.05 or (answer.text.startswith("At most") and answer.confidence == "low")
