"""The Agent Memory and `eval`, through the command line."""

import json
import sqlite3
from contextlib import closing

import pytest

from s_agent_ros.agent.answer_reuse import REUSED


def box(object_id, x, length=1):
    name = object_id.rpartition("_")[0]
    return {
        "object_id": object_id,
        "class": name,
        "center_3d": [x, 0, 0.5],
        "extent": [length, 0.5, 1],
    }


@pytest.fixture
def room(s_agent, tmp_path):
    class Room:
        path, listed = tmp_path / "map.db", tmp_path / "list.json"

        def add(self, *objects):
            self.listed.write_text(json.dumps({"objects": objects}))
            assert s_agent("import", self.listed, "--map", self.path).status == 0

        def ask(self, question, *options):
            return json.loads(s_agent("ask", "--map", self.path, "--json", question, *options).out)

        def recall(self, question):
            answer = self.ask(question)
            return answer["value"], REUSED in answer["assumptions"]

    made = Room()
    made.add(box("sofa_1", 0, 2), box("sink_1", 4))
    return made


def test_an_answer_is_reused_only_while_its_objects_are_unchanged(room):
    question = "How far is the sofa from the sink?"
    assert [room.recall(question), room.recall(question)] == [(2.5, False), (2.5, True)]
    room.add(box("plant_1", 9))
    assert room.recall(question) == (2.5, True)
    room.add(box("sink_1", 5))
    assert room.recall(question) == (3.5, False)


def test_an_answer_stored_by_another_version_is_not_reused(room, monkeypatch):
    question = "How far is the sofa from the sink?"
    with monkeypatch.context() as patch:
        patch.setattr("s_agent_ros.agent.answer_reuse.__version__", "0.0.1")
        assert [room.recall(question), room.recall(question)] == [(2.5, False), (2.5, True)]
    assert [room.recall(question), room.recall(question)] == [(2.5, False), (2.5, True)]


@pytest.mark.parametrize(
    ("question", "newcomer", "before", "after"),
    [
        ("How many sinks are there?", box("sink_2", 9), 1, 2),
        ("Is there a plant?", box("plant_1", 9), False, True),
        ("What is nearest the sofa?", box("plant_1", 2), "sink", "plant"),
        ("How far is the sofa from the sink?", box("sink_2", 9), 2.5, None),
    ],
)
def test_a_new_object_that_bears_on_an_answer_ends_its_reuse(
    room, question, newcomer, before, after
):
    assert room.recall(question) == (before, False)
    room.add(newcomer)
    assert room.recall(question) == (after, False)


def test_follow_ups_stay_within_their_conversation(room):
    room.ask("Where is the sofa?", "--conversation", "a")
    room.ask("Where is the sink?", "--conversation", "b")
    lengths = [room.ask("And how long is it?", "--conversation", name)["value"] for name in "abc"]
    assert lengths == [2, 1, None]
    assert room.ask("And how long is it?")["status"] == "gap"


def test_a_batch_is_one_conversation(room, s_agent, tmp_path):
    (tmp_path / "questions.txt").write_text("Where is the sofa?\nand how long is it?\nin cm?\n")
    lines = s_agent("ask", "--map", room.path, "--batch", tmp_path / "questions.txt").out
    assert [json.loads(line)["value"] for line in lines.splitlines()[1:]] == [2, 200]


def test_transcripts_are_json_lines_and_cannot_be_rewritten(room, s_agent):
    questions = ["How long is the sofa?", 'Where is the "piano"\n; DROP TABLE objects']
    answers = [
        room.ask(question, "--conversation", name)
        for question, name in zip(questions, "ab", strict=True)
    ]
    records = list(map(json.loads, s_agent("transcripts", "--map", room.path).out.splitlines()))
    assert [(record["question"], record["answer"]) for record in records] == list(
        zip(questions, answers, strict=True)
    )
    assert s_agent("transcripts", "--map", room.path, "--conversation", "b").out.count("\n") == 1
    with closing(sqlite3.connect(room.path)) as db:
        for statement in ("DELETE FROM agent_memory", "UPDATE agent_memory SET question = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                db.execute(statement)


CASES = [
    {"kind": "size", "question": "How long is the sofa?", "answer": 2.0},
    {"kind": "size", "question": "How long is the sink?", "answer": 1.28},
    {"kind": "size", "question": "How long is the piano?", "answer": 1.5},
    {"kind": "other", "question": "Is the sofa near the sink?", "answer": 0},
    {"kind": "other", "question": "Which is longer, the couch or the sink?", "answer": "Sofa"},
    {"kind": "other", "question": "Where is the piano?", "answer": None},
    {"kind": "other", "question": "Is the sink left or right?", "answer": "right",
     "observer": {"stand_at": [2, 0, 0], "face_toward": [0, 1, 0]}},
]  # fmt: skip


@pytest.mark.parametrize("source", ["path", "listed"])
def test_eval_scores_by_kind_and_leaves_the_map_alone(room, s_agent, tmp_path, source):
    lines = "\r\n".join(map(json.dumps, CASES)) + "\r\n\r\n"
    (tmp_path / "questions.jsonl").write_bytes(lines.encode("utf-8-sig"))
    before = room.path.read_bytes()
    arguments = "eval", tmp_path / "questions.jsonl", "--map", getattr(room, source)
    report = json.loads(s_agent(*arguments, "--json").out)
    # 1 m for 1.28 m meets the six tolerances from 25% up.
    assert report["kinds"]["size"] == pytest.approx(
        {
            "questions": 3,
            "score": 1.6 / 3,
            "right_rate": 1 / 3,
            "wrong_rate": 1 / 3,
            "gap_rate": 1 / 3,
        },
        abs=1e-4,
    )
    assert report["total"]["score"] == pytest.approx((1.6 / 3 + 0.75) / 2, abs=1e-4)
    assert report["confidences"]["high"] == {"answers": 5, "wrong": 2, "wrong_rate": 0.4}
    assert "33.3%" in s_agent(*arguments).out
    assert room.path.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no questions"),
        ('{"question": "a", "answer": 1}\nHow long?', "line 2"),
        ('{"question": "a"}', "'answer': Field required"),
        ('{"question": "a", "answer": 1}', "needs a 'scene'"),
        ('{"question": "a", "answer": 1, "scene": "attic"}', "no attic.db or attic.json"),
        ('{"question": "a", "answer": 1, "scene": "../list"}', "'scene'"),
    ],
)
def test_eval_names_the_error_in_a_question_file(s_agent, tmp_path, text, cause):
    (tmp_path / "questions.jsonl").write_text(text)
    outcome = s_agent("eval", tmp_path / "questions.jsonl", "--map", tmp_path)
    assert outcome.status == 2
    assert cause in outcome.err


def test_the_benchmark_on_labelled_boxes(s_agent, data):
    report = json.loads(s_agent("eval", data / "vsi/questions.jsonl", "--json").out)
    assert (report["total"]["questions"], len(report["kinds"])) == (1356, 5)
    assert report["total"]["score"] >= 0.97
    assert min(kind["score"] for kind in report["kinds"].values()) >= 0.95
