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
from s_agent_ros.memory.storage.writer import open_map

FIXTURES = Path(__file__).with_name("stored_maps")


@pytest.fixture
def visited_map(tmp_path):
    """Two visits to a room of blocks, with an import, edits, a region and a conversation.

    These files stand for users' maps. Never regenerate them.
    """
    return shutil.copy(FIXTURES / "format_4_visits.db", tmp_path / "map.db")


def assert_lists_as_it_did(s_agent, path, name):
    listed = json.loads(s_agent("objects", "--map", path, "--all", "--json").out)["objects"]
    expected = json.loads((FIXTURES / name).read_text())["objects"]
    assert [
        {key: now[key] for key in then} for now, then in zip(listed, expected, strict=True)
    ] == expected


def test_a_map_of_a_video_opens_whole_and_takes_a_scale(s_agent, tmp_path):
    """A video of a 1.6 m sofa and a chair, from 1.5 m high."""
    path = shutil.copy(FIXTURES / "format_4_video.db", tmp_path / "map.db")
    assert_lists_as_it_did(s_agent, path, "format_4_video.json")
    assert s_agent("ask", "--map", path, "How long is the sofa?").status == 3
    s_agent("scale", "--map", path, "camera", "height", 1.5)
    answer = json.loads(s_agent("ask", "--map", path, "--json", "How long is the sofa?").out)
    assert answer["value"] == pytest.approx(1.6, rel=0.1)
    assert "triangulation" in " ".join(answer["assumptions"])


def test_a_map_of_two_visits_opens_whole(s_agent, visited_map):
    assert_lists_as_it_did(s_agent, visited_map, "format_4_visits.json")
    (episode,) = map(json.loads, s_agent("transcripts", "--map", visited_map).out.splitlines())
    assert (episode["question"], episode["answer"]["value"]) == ("Has the backpack moved?", True)
    asked = s_agent("ask", "--map", visited_map, "--json", "What is in the kitchen?")
    assert json.loads(asked.out)["value"] == ["backpack", "sink"]
    with open_map(visited_map, create=True) as scene_map:
        keyframes = scene_map.keyframes
        assert {keyframes.color(it).shape for it in keyframes.views} == {(150, 200, 3)}
        assert all(np.isfinite(keyframes.depth(it).depth_m).any() for it in keyframes.views)
        assert len(list(keyframes.features("blocks"))) == len(keyframes.views) == 10


def test_mapping_goes_on_in_a_stored_map_and_its_edits_hold(visited_map, vocabulary):
    ghost = Block("suitcase", (-0.3, 0.9, 0), (0.2, 1.2, 0.6))
    scene = visit(visited_map, vocabulary, 2, None, BACKPACK.moved(0, -1.3), ghost)
    assert [it.object_id for it in scene.confirmed_objects] == ["backpack_1", "sink_1", "stool_1"]


@pytest.mark.parametrize(
    ("version", "advice"),
    [(map_file.FORMAT_VERSION + 1, "Upgrade s_agent_ros"), (3, "never released")],
)
def test_another_format_is_refused_untouched(s_agent, visited_map, version, advice):
    with closing(sqlite3.connect(visited_map)) as db:
        db.execute(f"PRAGMA user_version = {version}")
    before = visited_map.read_bytes()
    for command in (["objects"], ["edit", "pin", "backpack_1"], ["ask", "How many chairs?"]):
        status, _, err = s_agent(*command, "--map", visited_map)
        assert (status, advice in err) == (2, True)
    assert visited_map.read_bytes() == before
