"""Object lists and question files as people correct and type them."""

import json
import re

import numpy as np
import pytest

from s_agent_ros.memory.storage.reader import read_scene

SOFA = {"class": "sofa", "center_3d": [1.7, 0.9, 0.4], "extent": [2.04, 0.9, 0.8]}
POSTER = {"class": "poster", "center_3d": [0, 2, 1.5], "extent": [0.6, 0.004, 0.9]}
CHAIR = {"class": "chair", "center_3d": [0, 0, 0.45], "extent": [0.5, 0.5, 0.9]}
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def moved(entry, x, y=0):
    return entry | {"center_3d": np.add(entry["center_3d"], (x, y, 0)).tolist()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.db"


@pytest.fixture
def take(s_agent, path):
    def run(*entries, name="list.json"):
        path.with_name(name).write_text(json.dumps({"objects": entries}))
        return s_agent("import", path.with_name(name), "--map", path)

    return run


def places(path):
    return {item.object_id: round(item.box.center[0], 2) for item in read_scene(path).objects}


@pytest.mark.parametrize("name", ["list.json", "corrected.json"])
def test_a_small_correction_updates_each_object(name, take, path):
    take(SOFA, POSTER, CHAIR, moved(CHAIR, 0.5))
    corrected = [moved(entry, 0.02, 0.02) for entry in (moved(CHAIR, 0.5), CHAIR, POSTER, SOFA)]
    take(*corrected[:3], corrected[3] | {"class": "Couch"}, name=name)
    assert places(path) == {"sofa_1": 1.72, "poster_1": 0.02, "chair_1": 0.02, "chair_2": 0.52}


def test_a_revised_list_moves_renames_and_drops(take, path):
    take(moved(SOFA, 9), name="upstairs.json")
    take(SOFA, POSTER, CHAIR, moved(CHAIR, 1), moved(CHAIR, 2), moved(CHAIR, 3))
    out = take(
        moved(SOFA, 3), POSTER, CHAIR | {"class": "stool"}, moved(CHAIR, 1), moved(CHAIR, 2)
    ).out
    assert "no longer has them: chair_4." in out
    assert places(path) == {
        "sofa_1": 10.7, "sofa_2": 4.7, "poster_1": 0, "chair_1": 0, "chair_2": 1, "chair_3": 2
    }  # fmt: skip
    assert read_scene(path).find("chair_1").class_name == "stool"


def test_a_file_that_may_be_a_revision_or_another_list_is_refused(take, path):
    take(SOFA, CHAIR, moved(CHAIR, 1), moved(CHAIR, 2))
    before = places(path)
    chairs = [moved(CHAIR, x) for x in (5, 6, 7)]
    status, _, err = take(SOFA, POSTER, *chairs)
    assert (status, places(path)) == (2, before)
    assert "object_id" in err
    take(SOFA, POSTER, chairs[0] | {"object_id": "chair_1"}, *chairs[1:])
    assert [places(path).get(f"chair_{number}") for number in (1, 2, 3, 4)] == [5, 7, 6, None]


def test_other_lists_add_their_objects(take, path):
    take(SOFA, CHAIR)
    take(POSTER)
    take(moved(CHAIR, 0.45), name="more.json")
    assert set(places(path)) == {"sofa_1", "poster_1", "chair_1", "chair_2"}


@pytest.mark.parametrize(
    ("unit", "factor"),
    [("centimetres", 100), ("millimetres", 1000), ("inches", 39.4), ("feet", 3.28)],
)
def test_another_unit_is_named(unit, factor, take, path):
    table = {"class": "table", "center_3d": [4, 0, 0.4], "extent": [1.6, 0.9, 0.75]}
    entries = [
        entry | {key: np.multiply(entry[key], factor).tolist() for key in ("center_3d", "extent")}
        for entry in (SOFA, CHAIR, table)
    ]
    status, _, err = take(*entries)
    assert (status, f"seems to be in {unit}" in err, path.exists()) == (2, True, False)


def test_one_entry_in_centimetres_is_named(take):
    assert "its sofa would be 204 m" in take(CHAIR, SOFA | {"extent": [204, 90, 80]}).err


@pytest.mark.parametrize(
    "name",
    [
        "chair.",
        " Chair ,",
        '"chair"',
        "\x1b[31mchair\x1b[0m",
        "chair\x1b]0;title\x07",
        "\u200bchair\r",
    ],
)
def test_a_class_counts_as_its_clean_form(name, take, path, s_agent):
    take(CHAIR, moved(CHAIR, 1) | {"class": name})
    assert set(places(path)) == {"chair_1", "chair_2"}
    assert json.loads(s_agent("ask", "--map", path, "--json", "How many chairs?").out)["value"] == 2


def test_no_command_sends_users_text_to_the_terminal_as_a_command(take, path, s_agent):
    codes = "\x1b]0;title\x07\x9b2J\u202e\x08"
    outcomes = [
        take(CHAIR | {"reasons": [codes], "former_ids": [codes], "rival_class": f"stool{codes}"}),
        take(CHAIR | {codes: 1}),
        s_agent("objects", "--map", path, "--reasons"),
        s_agent("objects", "--map", path, "--json"),
        s_agent("ask", "--map", path, f"Where is the {codes}?"),
        s_agent("ask", "--map", path, "--json", f"Where is the {codes}?"),
        s_agent("edit", "--map", path, "pin", f"sofa{codes}"),
        s_agent("objects", "--map", path.with_name(codes)),
        s_agent("transcripts", "--map", path),
    ]
    assert not [text for _, *texts in outcomes for text in texts if CONTROLS.search(text)]
    assert json.loads(outcomes[-1].out.splitlines()[0])["question"] == f"Where is the {codes}?"


def test_quoted_answers_score_as_plain_ones(take, path, s_agent):
    take(SOFA, CHAIR)

    def scored(*cases):
        lines = [json.dumps({"question": question, "answer": answer}) for question, answer in cases]
        path.with_name("cases.jsonl").write_text("\n".join(lines))
        return s_agent("eval", path.with_name("cases.jsonl"), "--map", path, "--json")

    outcome = scored(
        ("How long is the sofa?", "2.04"),
        ("How many chairs are there?", " 1"),
        ("Is there a sofa?", "Yes"),
        ("Is there a bed?", "FALSE"),
        ("Where is the sofa?", ["1.7", "0.9", "0.4"]),
        ("Where is the sofa?", "[1.7, 0.9, 0.4]"),
        ("What is closest to the sofa?", "Chair."),
    )
    assert json.loads(outcome.out)["total"]["right_rate"] == 1
    for answer in ("2,04", "204 cm"):
        assert "line 1: 'answer': give a number" in scored(("How long is the sofa?", answer)).err
