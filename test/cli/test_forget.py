"""`s-agent forget`, on two walled rooms that were mapped two hours apart."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from block_world import Block, BlockWorld, build, orbit
from visits import CHAIR, HOUR_NS, MONDAY_NS

from s_agent_ros.memory.storage.reader import read_scene

BED = Block("bed", (5, -0.7, 0), (7, 0.7, 0.6))
BEDROOM = BlockWorld(None, BED, walls=((3.2, -2.4), (8.8, 2.5)))
IN_BEDROOM = orbit((6, 0, 0.3), 2.2, 6)
BETWEEN = datetime.fromtimestamp((MONDAY_NS + HOUR_NS) // 10**9).astimezone()
SCOPES = [
    ["--region", "The Bedroom"],
    ["--area", 8.8, -2.4, 3.2, 2.5],
    ["--since", f"{BETWEEN:%Y-%m-%d %H:%M}", "--until", f"{BETWEEN.year}-12-31"],
]


@pytest.fixture(scope="module")
def original(tmp_path_factory, vocabulary):
    path = tmp_path_factory.mktemp("original") / "map.db"
    # Every wall is within the depth's range. A ray without depth might reach the bedroom.
    hall = BlockWorld(CHAIR, walls=((-2.2, -2.2), (2.2, 2.2)))
    build(path, hall, orbit((0, 0, 0.3), 1.9, 6), vocabulary, MONDAY_NS)
    return build(path, BEDROOM, IN_BEDROOM, vocabulary, MONDAY_NS + 2 * HOUR_NS)


@pytest.fixture
def path(original, tmp_path, s_agent):
    path = shutil.copy(original, tmp_path / "map.db")
    s_agent("edit", "--map", path, "region", "bedroom", 3.2, -2.4, 8.8, 2.5)
    for question in ("How long is the bed, precisely?", "How tall is the chair?"):
        s_agent("ask", "--map", path, question)
    return path


def stored_parts(path, condition):
    """Return short runs of bytes from the pictures, depths, surfaces and features of keyframes."""
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute(
            f"""SELECT color_jpeg, depth_png, piece, arrays_npz FROM keyframes
            JOIN surface_pieces ON surface_pieces.keyframe_id = id
            JOIN features ON features.keyframe_id = id WHERE {condition}"""
        ).fetchall()
    return {blob[at : at + 40] for row in rows for blob in row for at in range(0, len(blob), 20)}


def all_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def questions(s_agent, path):
    lines = s_agent("transcripts", "--map", path).out.splitlines()
    return [json.loads(line)["question"] for line in lines]


@pytest.mark.parametrize("scope", SCOPES)
def test_no_byte_of_the_room_is_left(scope, s_agent, path, tmp_path):
    with closing(sqlite3.connect(path)) as db:
        kept = b"".join(
            blob
            for query in (
                "SELECT color_jpeg, depth_png FROM keyframes WHERE id <= 6",
                "SELECT piece FROM surface_pieces WHERE keyframe_id <= 6",
                "SELECT arrays_npz FROM features WHERE keyframe_id <= 6",
            )
            for row in db.execute(query)
            for blob in row
        )
    secrets = {part for part in stored_parts(path, "id > 6") if len(set(part)) > 25}
    secrets = {part for part in secrets if part not in kept} | {b"precisely", b"bed_1"}
    Path(f"{path}-wal.stale").write_bytes(b"precisely")
    before = all_bytes(tmp_path)
    assert sum(secret in before for secret in secrets) > 500

    status, out, _ = s_agent("forget", "--map", path, *scope)
    assert (status, "6 of 12 keyframes and 1 questions" in out, "bed_1" in out) == (0, True, True)
    after = all_bytes(tmp_path)
    assert not [secret for secret in secrets if secret in after]
    assert questions(s_agent, path) == ["How tall is the chair?"]
    assert [item.object_id for item in read_scene(path).index.named] == ["chair_1"]
    # What was forgotten is unknown, and not absent.
    assert s_agent("ask", "--map", path, "Is there a bed in the bedroom?").status == 3
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute("DELETE FROM agent_memory")


def test_pictures_taken_from_outside_go_too(s_agent, path):
    s_agent("forget", "--map", path, "--area", -0.95, -0.25, -0.45, 0.25)
    scene = read_scene(path)
    assert (scene.keyframe_count, scene.find("chair_1")) == (6, None)


def test_an_object_keeps_its_other_views(s_agent, path):
    s_agent("forget", "--map", path, "--until", f"{MONDAY_NS // 10**9 + 1}")
    views = {clue.view for clue in read_scene(path).find("chair_1").visual_clues}
    assert views == {"kf_3", "kf_4", "kf_5", "kf_6"}
    assert len(questions(s_agent, path)) == 2


def test_questions_go_by_when_they_were_asked(s_agent, path):
    out = s_agent("forget", "--map", path, "--since", f"{BETWEEN.year + 1}-01-01T00:00Z").out
    assert "0 of 12 keyframes and 2 questions" in out
    assert questions(s_agent, path) == []


@pytest.mark.parametrize(("until", "count"), [("1 s", 2), ("1.0 s", 1), ("0 s", 1)])
def test_a_span_includes_the_whole_of_its_last_second(s_agent, tmp_path, vocabulary, until, count):
    path = tmp_path / "simulated.db"
    build(path, BEDROOM, IN_BEDROOM, vocabulary, 500_000_000)
    out = s_agent("forget", "--map", path, "--until", until, "--dry-run").out
    assert f"erase {count} of" in out


def test_mapping_goes_on_with_new_ids(s_agent, path, vocabulary):
    s_agent("forget", "--map", path, "--region", "bedroom")
    build(path, BEDROOM, IN_BEDROOM, vocabulary, MONDAY_NS + 5 * HOUR_NS)
    views = {clue.view for clue in read_scene(path).find("bed_2").visual_clues}
    assert views <= {f"kf_{number}" for number in range(13, 19)}


def test_a_map_that_has_forgotten_everything_denies_nothing(s_agent, path):
    s_agent("forget", "--map", path, "--since", "0 s")
    assert s_agent("ask", "--map", path, "Is there a chair?").status == 3
    assert s_agent("report", "--map", path).status == 0


def test_a_map_of_format_4_forgets_too(s_agent, tmp_path):
    stored = Path(__file__).parents[1] / "memory/storage/stored_maps/format_4_visits.db"
    path = shutil.copy(stored, tmp_path / "map.db")
    assert s_agent("forget", "--map", path, "--region", "kitchen").status == 0
    assert b"Has the backpack moved?" not in all_bytes(tmp_path)


@pytest.mark.parametrize(
    ("scope", "status", "words"),
    [
        (["--region", "bedroom", "--dry-run"], 0, "Would erase 6 of 12"),
        ([], 2, "Say what to forget"),
        (["--region", "attic"], 2, "Its regions: bedroom"),
        (["--region", ""], 2, "no region"),
        (["--area", 1, 1, 1, 2], 2, "no area"),
        (["--since", "2023"], 2, "not a time"),
        (["--since", ""], 2, "not a time"),
        (["--since", "2023-13-01"], 2, "not a time"),
        (["--since", "2023-11-21", "--until", "2023-11-20"], 2, "later than"),
    ],
)
def test_a_dry_run_or_a_mistake_erases_nothing(scope, status, words, s_agent, path):
    before = path.read_bytes()
    outcome = s_agent("forget", "--map", path, *scope)
    assert (outcome.status, words in outcome.out + outcome.err) == (status, True)
    assert path.read_bytes() == before
