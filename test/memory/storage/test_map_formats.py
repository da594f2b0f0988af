import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from block_world import Block
from visits import BACKPACK, visit

from s_agent_ros.memory.storage import map_file
from s_agent_ros.memory.storage.store import SceneStore

FIXTURES = Path(__file__).with_name("stored_maps")


def test_a_map_of_format_1_opens_whole(s_agent, tmp_path):
    sofa = {"object_id": "sofa_1", "class": "sofa", "center_3d": [0, 0, 1], "extent": [2, 1, 1]}
    answer = json.dumps({"status": "gap", "text": "Earlier."})
    with closing(sqlite3.connect(tmp_path / "old.db")) as db, db:
        db.executescript(Path(map_file.__file__).with_name("format_1.sql").read_text())
        db.executescript(
            f"PRAGMA application_id = {map_file.APPLICATION_ID}; PRAGMA user_version = 1"
        )
        db.execute("INSERT INTO keyframes VALUES (1, 0, '[]', '{}', 0.1, x'', x'')")
        db.execute("INSERT INTO objects VALUES ('sofa_1', NULL, ?)", [json.dumps(sofa)])
        db.execute("INSERT INTO agent_memory VALUES (1, 0, 'a', 'Hello?', ?)", [answer])

    options = "--map", tmp_path / "old.db", "--conversation", "a"
    asked = s_agent("ask", *options, "--json", "How high is the sofa above the floor?")
    assert json.loads(asked.out)["value"] == 0.4
    assert json.loads(s_agent("transcripts", *options).out.splitlines()[0])["question"] == "Hello?"


@pytest.fixture
def format_3(tmp_path):
    """Two visits to a room of blocks, with an import, edits, a region and a conversation.

    These files stand for users' maps. Never regenerate them.
    """
    return shutil.copy(FIXTURES / "format_3.db", tmp_path / "map.db")


def assert_lists_as_it_did(s_agent, path, name):
    listed = json.loads(s_agent("objects", "--map", path, "--all", "--json").out)["objects"]
    expected = json.loads((FIXTURES / name).read_text())["objects"]
    assert [
        {key: now[key] for key in then} for now, then in zip(listed, expected, strict=True)
    ] == expected


def test_a_map_of_format_4_opens_whole_and_takes_a_scale(s_agent, tmp_path):
    """A video of a 1.6 m sofa and a chair, from 1.5 m high."""
    path = shutil.copy(FIXTURES / "format_4.db", tmp_path / "map.db")
    assert_lists_as_it_did(s_agent, path, "format_4.json")
    assert s_agent("ask", "--map", path, "How long is the sofa?").status == 3
    s_agent("scale", "--map", path, "camera", "height", 1.5)
    answer = json.loads(s_agent("ask", "--map", path, "--json", "How long is the sofa?").out)
    assert answer["value"] == pytest.approx(1.6, rel=0.1)
    assert "triangulation" in " ".join(answer["assumptions"])


def test_a_map_of_format_3_opens_whole(s_agent, format_3):
    assert_lists_as_it_did(s_agent, format_3, "format_3.json")
    (episode,) = map(json.loads, s_agent("transcripts", "--map", format_3).out.splitlines())
    assert (episode["question"], episode["answer"]["value"]) == ("Has the backpack moved?", True)
    asked = s_agent("ask", "--map", format_3, "--json", "What is in the kitchen?")
    assert json.loads(asked.out)["value"] == ["backpack", "sink"]
    with closing(SceneStore(format_3)) as store:
        keyframes = store.keyframes
        assert {keyframes.color(it).shape for it in keyframes.views} == {(150, 200, 3)}
        assert all(np.isfinite(keyframes.depth(it).depth_m).any() for it in keyframes.views)
        assert len(list(keyframes.features("blocks"))) == len(keyframes.views) == 10


def test_mapping_goes_on_in_a_map_of_format_3_and_its_edits_hold(format_3, vocabulary):
    ghost = Block("suitcase", (-0.3, 0.9, 0), (0.2, 1.2, 0.6))
    scene = visit(format_3, vocabulary, 2, None, BACKPACK.moved(0, -1.3), ghost)
    assert [it.object_id for it in scene.confirmed_objects] == ["backpack_1", "sink_1", "stool_1"]


def test_a_newer_format_is_refused_untouched(s_agent, format_3):
    with closing(sqlite3.connect(format_3)) as db:
        db.execute(f"PRAGMA user_version = {map_file.FORMAT_VERSION + 1}")
    before = format_3.read_bytes()
    for command in (["objects"], ["edit", "pin", "backpack_1"], ["ask", "How many chairs?"]):
        status, _, err = s_agent(*command, "--map", format_3)
        assert (status, "Upgrade s_agent_ros" in err) == (2, True)
    assert format_3.read_bytes() == before
