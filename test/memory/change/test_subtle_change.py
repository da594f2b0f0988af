"""Changes that leave no place empty: slides, flat things and swaps."""

import shutil
from functools import partial

import numpy as np
import pytest
from block_world import UNNOTICED, Block, BlockWorld, build, orbit
from flat import ask
from visits import AROUND, BACKPACK, CHAIR, HOUR_NS, MONDAY_NS, event_kinds, visit

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.sensors.frame import NS_PER_S

SOFA = Block("sofa", (-1, -0.45, 0), (1, 0.45, 0.8))
FRIDGE = Block("refrigerator", (2.4, -0.35, 0), (3.1, 0.35, 1.7))
ROUND_SOFA = [
    Pose.looking_at((0.6 + 3.2 * np.cos(angle), 2.6 * np.sin(angle), 1.5), (0.8, 0, 0.4))
    for angle in np.linspace(0.5, 2 * np.pi - 0.5, 12)
]

DESK = Block("desk", (-0.7, 1.5, 0), (0.7, 2.3, 0.75))
LAPTOP = Block("laptop", (-0.17, 1.75, 0.75), (0.17, 2.0, 0.77))
TELEVISION = Block("television", (-0.6, 2.46, 1.1), (0.6, 2.5, 1.75))
AT_DESK = [Pose.looking_at((x, 0.3, 1.5), (0, 2.1, 1.05)) for x in np.linspace(-0.9, 0.9, 6)]
UNCHANGED_DESK = {"desk_1": [], "laptop_1": [], "television_1": []}


def circle_sofa(path, vocabulary, start_ns, *blocks, poses=ROUND_SOFA, **changes):
    build(path, BlockWorld(*blocks), poses, vocabulary, MONDAY_NS + start_ns, **changes)
    return read_scene(path)


@pytest.fixture(scope="module")
def maps(tmp_path_factory, vocabulary):
    folder = tmp_path_factory.mktemp("subtle")
    circle_sofa(folder / "sofa.db", vocabulary, 0, SOFA, FRIDGE)
    visit(folder / "desk.db", vocabulary, 0, DESK, LAPTOP, TELEVISION, poses=AT_DESK)
    visit(folder / "room.db", vocabulary, 0, CHAIR, BACKPACK)
    return folder


@pytest.fixture
def sofa_again(maps, tmp_path, vocabulary):
    return partial(circle_sofa, shutil.copy(maps / "sofa.db", tmp_path / "map.db"), vocabulary)


@pytest.fixture
def desk_again(maps, tmp_path, vocabulary):
    return partial(
        visit, shutil.copy(maps / "desk.db", tmp_path / "map.db"), vocabulary, poses=AT_DESK
    )


@pytest.fixture
def room_again(maps, tmp_path, vocabulary):
    return partial(visit, shutil.copy(maps / "room.db", tmp_path / "map.db"), vocabulary)


@pytest.mark.parametrize(
    ("shift_m", "after_ns", "poses"),
    [
        ((0.9, 0), HOUR_NS, ROUND_SOFA),
        ((0.9, 0), 12 * NS_PER_S, ROUND_SOFA),
        ((0.4, 0), HOUR_NS, orbit((0.4, 0, 0.4), 2.9, 12)[1:]),
        ((-0.6, 0), HOUR_NS, ROUND_SOFA[::-1]),
        ((0, 0.4), HOUR_NS, ROUND_SOFA),
    ],
)
def test_a_sofa_that_slides_has_moved_and_keeps_its_length(sofa_again, shift_m, after_ns, poses):
    scene = sofa_again(after_ns, SOFA.moved(*shift_m), FRIDGE, poses=poses)
    assert event_kinds(scene) == {"refrigerator_1": [], "sofa_1": ["moved"]}
    gap_m = ask("How far is the sofa from the fridge?", scene).value
    assert gap_m == pytest.approx(1.4 - shift_m[0], abs=0.06)
    assert ask("How long is the sofa?", scene).value == pytest.approx(2, abs=0.08)
    moved_m = ask("How far did the sofa move?", scene).value
    assert moved_m == pytest.approx(np.hypot(*shift_m), abs=0.08)


def test_a_sofa_that_slides_back_has_moved_twice(sofa_again):
    sofa_again(HOUR_NS, SOFA.moved(0.9, 0), FRIDGE)
    scene = sofa_again(2 * HOUR_NS, SOFA, FRIDGE)
    assert event_kinds(scene) == {"refrigerator_1": [], "sofa_1": ["moved", "moved"]}
    assert scene.find("sofa_1").box.center[0] == pytest.approx(0, abs=0.05)


def test_a_slide_shows_in_the_leading_end_alone(sofa_again):
    at_end = [Pose.looking_at((x, -1.7, 1.5), (x + 0.2, 0, 0.5)) for x in (1.0, 1.2, 1.4, 1.6)]
    scene = sofa_again(HOUR_NS, SOFA.moved(0.9, 0), FRIDGE, poses=at_end)
    assert event_kinds(scene) == {"refrigerator_1": [], "sofa_1": ["moved"]}
    assert ask("How far is the sofa from the fridge?", scene).value == pytest.approx(0.5, abs=0.06)


def test_one_view_of_a_slide_raises_a_doubt(sofa_again):
    scene = sofa_again(HOUR_NS, SOFA.moved(0.9, 0), FRIDGE, poses=ROUND_SOFA[3:4] * 3)
    assert scene.find("sofa_1").status == "inferred"
    assert ask("Has the sofa moved?", scene).confidence == "low"


def test_a_sofa_has_not_moved_because_something_stands_against_it(sofa_again):
    crate = Block(UNNOTICED, (1, -0.45, 0), (1.6, 0.45, 0.8))
    assert event_kinds(sofa_again(HOUR_NS, SOFA, FRIDGE, crate))["sofa_1"] == []


def test_flat_things_that_were_taken_away_are_missing(desk_again):
    scene = desk_again(1, DESK)
    gone = {"laptop_1": ["went_missing"], "television_1": ["went_missing"]}
    assert event_kinds(scene) == UNCHANGED_DESK | gone
    assert "has gone from" in ask("Where is the laptop?", scene).text
    scene = desk_again(2, DESK, LAPTOP)
    assert event_kinds(scene)["laptop_1"] == ["went_missing", "returned"]


def test_a_flat_thing_keeps_its_id_along_the_desk(desk_again):
    scene = desk_again(1, DESK, LAPTOP.moved(0.5, 0), TELEVISION)
    assert event_kinds(scene) == UNCHANGED_DESK | {"laptop_1": ["moved"]}


def test_a_flat_thing_that_was_put_down_has_appeared(tmp_path, vocabulary):
    visit(tmp_path / "map.db", vocabulary, 0, DESK, poses=AT_DESK)
    scene = visit(tmp_path / "map.db", vocabulary, 1, DESK, LAPTOP, poses=AT_DESK)
    assert event_kinds(scene) == {"desk_1": [], "laptop_1": ["appeared"]}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"color": lambda frame: frame.color // 2},
        {"color": lambda frame: frame.color // 30},
        {"pose": lambda frame: Pose(np.array([0.1, 0.02, 0])) @ frame.pose},
    ],
    ids=["same", "dim", "dark", "pose error"],
)
def test_flat_things_that_the_detector_misses_are_not_gone(desk_again, changes):
    undetected = (block._replace(label=UNNOTICED) for block in (LAPTOP, TELEVISION))
    assert event_kinds(desk_again(1, DESK, *undetected, **changes)) == UNCHANGED_DESK


def test_a_television_that_is_switched_on_is_the_same_television(desk_again):
    assert event_kinds(desk_again(1, DESK, LAPTOP, None, TELEVISION)) == UNCHANGED_DESK


@pytest.mark.parametrize(("label", "new_id"), [("backpack", "backpack_2"), ("crate", "crate_1")])
def test_a_thing_of_the_same_shape_in_its_place_is_another_thing(room_again, label, new_id):
    scene = room_again(1, CHAIR, None, BACKPACK._replace(label=label))
    assert event_kinds(scene) == {
        "backpack_1": ["went_missing"],
        new_id: ["appeared"],
        "chair_1": [],
    }


def test_two_things_that_trade_places_have_both_moved(tmp_path, vocabulary):
    crate = BACKPACK.moved(-1.2, -0.6)._replace(label="crate")
    visit(tmp_path / "map.db", vocabulary, 0, BACKPACK, crate)
    traded = BACKPACK.moved(-1.2, -0.6), crate.moved(1.2, 0.6)
    scene = visit(tmp_path / "map.db", vocabulary, 1, *traded, poses=AROUND[::-1])
    assert event_kinds(scene) == {"backpack_1": ["moved"], "crate_1": ["moved"]}
    assert scene.find("crate_1").box.center[:2] == pytest.approx((0.675, 0.575), abs=0.05)
