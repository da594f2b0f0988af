"""What users see of objects that no label fits."""

import json

from flat import ask, judged, surveyed, unknown

from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.views.colors import color_of

TABLE = judged("table_1", (0, 0, 0.35), {"table": 0.95}, (2, 1, 0.7), reasons=("It is <flat>.",))
CUP = judged("cup_1", (0.6, 0, 0.75), {"cup": 0.95}, (0.1, 0.1, 0.1))
SOFA = judged("sofa_1", (4, 0, 0.4), {"sofa": 0.95}, (1, 2, 0.8))
THING = unknown(3, (0.3, 0, 0.85), {"crate": 0.31, "basket": 0.12}, (0.3, 0.3, 0.3))
SCENE = surveyed(TABLE, CUP, SOFA, THING)


def test_an_unknown_object_is_addressed_by_its_id_or_as_unknown():
    assert ask("How tall is unknown_3?", SCENE).value == 0.3
    assert ask("How many unknown objects are there?", SCENE).value == 1
    assert ask("Where is the unidentified thing?", SCENE).value == [0.3, 0, 0.85]
    assert ask("How many unknown objects are there?", surveyed(TABLE)).value == 0


def test_asking_what_an_object_is_gives_its_class_or_the_guesses():
    assert ask("What is cup_1?", SCENE).value == "cup"
    assert "Best guesses: crate 0.31, basket 0.12." in ask("What is unknown_3?", SCENE).gap


def test_lists_and_counts_give_the_named_objects_and_mention_the_unknown():
    answer = ask("What is on the table?", SCENE)
    assert answer.value == "cup"
    assert answer.text.endswith("Also there, but not counted: 1 unknown (unknown_3).")
    count = ask("How many objects are there?", SCENE)
    assert (count.value, count.uncertainty) == (3, 1)


def test_a_place_that_holds_only_an_unknown_object_is_not_empty():
    scene = surveyed(TABLE, SOFA, THING)
    assert "unknown_3" in ask("What is on the table?", scene).gap
    assert ask("Is there anything on the table?", scene).value is True
    assert ask("What is on the sofa?", scene).value == []


def test_an_unknown_object_is_no_landmark_and_no_name():
    assert "unknown" not in ask("Where is the cup?", SCENE).text
    beside = surveyed(SOFA, TABLE, unknown(1, (3, 0, 0.2), {}))
    assert ask("What is closest to the sofa?", beside).value == "table"


def test_an_unknown_object_blocks_the_view():
    screen = unknown(1, (2, 0, 1), {}, (0.2, 3, 2))
    scene = surveyed(TABLE, SOFA, screen, floor_z_m=0.0)
    assert "in the way: unknown_1" in ask("Can I see the table from the sofa?", scene).text


def test_unknown_objects_share_one_neutral_colour():
    assert color_of("unknown") == color_of("unknown_3")
    assert max(color_of("unknown")) - min(color_of("unknown")) < 40


def test_the_list_and_the_report_give_probabilities_guesses_and_reasons(s_agent, tmp_path):
    path = tmp_path / "map.db"
    vase = judged("vase_1", (0, 2, 0), {"vase": 0.6, "cup": 0.2})
    with open_map(path, create=True) as scene_map, scene_map.transaction():
        scene_map.set_properties(frame="map")
        for item in (THING, TABLE, vase):
            scene_map.save_object(item)
    picture = tmp_path / "map.png"
    _, *rows = s_agent("objects", "--map", path, "--reasons", "--picture", picture).out.splitlines()
    assert rows.pop(1) == "     It is <flat>."
    assert [row.split()[0] for row in rows] == ["table_1", "vase_1", "unknown_3"]
    assert rows[0].split()[-1] == "0.95"
    assert "crate 0.31, basket 0.12" in rows[2]
    records = json.loads(s_agent("objects", "--map", path, "--json").out)["objects"]
    assert records[2]["label_probabilities"] == {"crate": 0.31, "basket": 0.12}

    assert s_agent("report", "--map", path).status == 0
    page = path.with_suffix(".html").read_text()
    for text in ("and 1 unknown", "with probability 0.60", "crate 0.31", "It is &lt;flat&gt;."):
        assert text in page
