import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from s_agent_ros.memory.storage.agent_memory import AgentMemory

SOFA = {"class": "sofa", "center_3d": [3, 0, 0.4], "extent": [2, 1, 0.8]}
SINK = {"class": "sink", "center_3d": [-1, 0, 0.6], "extent": [1, 0.5, 0.2]}
QUESTION = "How far is the sofa from the sink?"


@pytest.fixture
def write_list(tmp_path):
    def write(*objects, **fields):
        path = tmp_path / "list.json"
        path.write_text(json.dumps({"objects": objects, **fields}), encoding="utf-8-sig")
        return path

    return write


@pytest.fixture
def room(s_agent, write_list, tmp_path):
    assert s_agent("import", write_list(SOFA, SINK), "--map", tmp_path / "room.db").status == 0
    return tmp_path / "room.db"


def listed(s_agent, map_path):
    return json.loads(s_agent("objects", "--map", map_path, "--json").out)


def test_the_text_answer_has_the_method_s_format(s_agent, room):
    status, out, err = s_agent("ask", "--map", room, QUESTION)
    assert (status, err) == (0, "")
    assert out.startswith("Step 1\nThought: ")
    assert '\nTool call: detect {"query": "sofa"}\nExpected evidence: ' in out
    assert out.endswith(
        "Final Answer: 2.50 m between sofa_1 and sink_1.\n"
        "Evidence:\n"
        "- sofa (id: sofa_1) center_3d = (3.00, 0.00, 0.40), source = import\n"
        "- sink (id: sink_1) center_3d = (-1.00, 0.00, 0.60), source = import\n"
        "- Relation: measure distance = 2.5 m\n"
        "Confidence: high\n"
        "Assumptions: Measured between the closest points of their boxes.\n"
        "Understood as: What is the straight distance between the sofa and the sink, in m?\n"
    )


def test_the_json_answer_has_the_documented_fields(s_agent, room):
    answer = json.loads(s_agent("ask", "--map", room, QUESTION, "--json", "--planner", "rules").out)
    assert " ".join(answer) == (
        "status text value unit uncertainty confidence evidence relation observer assumptions "
        "gap mitigation understood_as goal route steps"
    )
    assert " ".join(answer["evidence"][0]) == "object_id class center_3d source"
    assert " ".join(answer["steps"][0]) == (
        "step thought tool_call expected_evidence result conclusion failure_note"
    )


def test_a_gap_exits_with_3(s_agent, room):
    status, out, _ = s_agent("ask", "--map", room, "Where is the piano?")
    assert status == 3
    assert "\nGap: No piano was found in the map.\nMitigation: " in out


def test_a_batch_answers_every_line_and_the_map_remembers(s_agent, room, tmp_path):
    lines = [QUESTION, "", "Where is the piano?", "x" * 3000, "How many sinks?"]
    (tmp_path / "questions.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    status, out, _ = s_agent("ask", "--map", room, "--batch", tmp_path / "questions.txt")
    assert status == 0
    assert [json.loads(line)["value"] for line in out.splitlines()] == [2.5, None, None, 1]
    with closing(AgentMemory(room)) as memory:
        episodes = list(memory.episodes())
    assert [episode.question for episode in episodes] == [QUESTION, lines[2], lines[4]]
    assert episodes[0].answer_json == out.splitlines()[0]


def test_an_exported_list_imports_unchanged_and_only_once(s_agent, room, write_list, tmp_path):
    exported = listed(s_agent, room)
    s_agent("import", write_list(SOFA, SINK), "--map", room)
    s_agent("import", write_list(*exported["objects"]), "--map", room)
    s_agent("import", write_list(*exported["objects"]), "--map", tmp_path / "copy.db")
    assert listed(s_agent, room) == listed(s_agent, tmp_path / "copy.db") == exported


def test_unconfirmed_objects_are_listed_only_with_all(s_agent, room, write_list):
    s_agent("import", write_list(SOFA | {"class": "bed", "confirmed": False}), "--map", room)
    assert "bed" not in s_agent("objects", "--map", room).out
    assert "unconfirmed" in s_agent("objects", "--map", room, "--all").out


def test_a_label_stays_text(s_agent, room, write_list, tmp_path):
    label = "[/bold] $\\oops{$'); DROP TABLE objects; --"
    s_agent("import", write_list(SOFA | {"class": label}), "--map", room)
    status, out, _ = s_agent("objects", "--map", room, "--picture", tmp_path / "map.png")
    assert status == 0
    assert label in out
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("objects", "fields", "cause"),
    [
        (
            [SOFA, {"class": "bed", "center_3d": [0, 0, 0]}],
            {},
            "'objects.1.extent': Field required",
        ),
        ([SOFA | {"rotaton": [0, 0, 0, 1]}], {}, "unknown key 'objects.0.rotaton'"),
        ([SOFA | {"rotation": [0, 0, 0, 0]}], {}, "must not be all zeros"),
        ([SOFA | {"rotation": [0, 0, 90, 1]}], {}, "not angles"),
        ([SOFA | {"extent": [1, -1, 1]}], {}, "objects.0.extent.1"),
        ([SOFA | {"center_3d": [float("nan"), 0, 0]}], {}, "objects.0.center_3d.0"),
        ([SOFA | {"object_id": "a"}, SINK | {"object_id": "a"}], {}, "id 'a' to more than one"),
        ([SOFA], {"frame": "odom"}, "mapped in the frame 'map'"),
    ],
)
def test_a_bad_list_changes_nothing(s_agent, room, write_list, objects, fields, cause):
    before = room.read_bytes()
    status, out, err = s_agent("import", write_list(*objects, **fields), "--map", room)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert room.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "question is empty"),
        ([], "either a question"),
        (["Hi", "--planner", "model"], "needs planner.model"),
    ],
)
def test_a_bad_question_changes_nothing(s_agent, room, arguments, cause):
    before = room.read_bytes()
    status, out, err = s_agent("ask", "--map", room, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert room.read_bytes() == before


def test_a_map_of_a_later_format_is_refused(s_agent, room):
    with closing(sqlite3.connect(room)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "map format 99" in s_agent("objects", "--map", room).err


@pytest.mark.parametrize(
    "table_and_column", ["objects SET record_json", "properties SET value_json"]
)
def test_a_damaged_record_is_named_as_damage(s_agent, room, table_and_column):
    with closing(sqlite3.connect(room)) as db, db:
        db.execute(f"UPDATE {table_and_column} = '{{'")
    assert "is damaged" in s_agent("objects", "--map", room).err


def test_asking_a_map_that_is_not_there_does_not_create_it(s_agent, tmp_path):
    assert "There is no map" in s_agent("ask", "--map", tmp_path / "typo.db", QUESTION).err
    assert list(tmp_path.iterdir()) == []


def test_asking_loads_neither_torch_nor_ros(room):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "s_agent_ros",
        "ask",
        "--map",
        room,
        QUESTION,
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "s_agent_ros.agent" in imports
    assert "torch" not in imports.split()
    assert "rclpy" not in imports.split()
