"""One damaged keyframe is skipped and named, and everything else goes on."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from visits import AROUND, BACKPACK, CHAIR, room, visit

from s_agent_ros.api import SpatialMemory
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.change.change_detector import ChangeDetector
from s_agent_ros.memory.poses.correction import apply_pose_corrections
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map

BLOCKS = CHAIR, BACKPACK._replace(really="satchel")
PARTS = [
    "keyframes SET depth_png = substr(depth_png, 1, 200) WHERE id",
    "keyframes SET color_jpeg = 'none' WHERE id",
    "keyframes SET pose_json = '[0, 1' WHERE id",
    "surface_pieces SET piece = zeroblob(300) WHERE keyframe_id",
    "a page of the file",
]


@pytest.fixture(scope="module")
def original(tmp_path_factory, vocabulary):
    path = tmp_path_factory.mktemp("original") / "map.db"
    visit(path, vocabulary, 0, *BLOCKS)
    return path


def damaged(original, folder, part, keyframe_id=None):
    """Return a copy with the chair's best keyframe damaged, and that keyframe's name."""
    path = shutil.copy(original, folder / "map.db")
    keyframe_id = keyframe_id or int(read_scene(path).find("chair_1").visual_clues[0].view[3:])
    with closing(sqlite3.connect(path)) as db, db:
        query = "SELECT depth_png FROM keyframes WHERE id = ?"
        (depth_png,) = db.execute(query, [keyframe_id]).fetchone()
        if " SET " in part:
            db.execute(f"UPDATE {part} = ?", [keyframe_id])
    if " SET " not in part:
        content = bytearray(path.read_bytes())
        start = content.index(depth_png[4000:4060]) // 4096 * 4096
        content[start : start + 4096] = bytes(4096)
        path.write_bytes(content)
    return path, f"kf_{keyframe_id} "


@pytest.mark.parametrize("part", PARTS)
def test_the_report_and_the_room_s_area_name_it(part, s_agent, original, tmp_path):
    path, name = damaged(original, tmp_path, part)
    status, _, err = s_agent("report", "--map", path)
    assert (status, err.count(name)) == (0, 1)
    assert f"{name}is damaged" in path.with_suffix(".html").read_text()
    answer = json.loads(s_agent("ask", "--map", path, "--json", "How big is the room?").out)
    assert answer["value"] == pytest.approx(5.6 * 4.9, rel=0.1)
    # The area needs no image of a keyframe whose piece is whole.
    assert part in PARTS[:2] or name in " ".join(answer["assumptions"])


@pytest.mark.parametrize("keyframe_id", [None, len(AROUND)])
@pytest.mark.parametrize("part", PARTS[:3])
def test_mapping_goes_on(part, keyframe_id, original, tmp_path, vocabulary):
    path, _ = damaged(original, tmp_path, part, keyframe_id)
    with open_map(path) as scene_map, scene_map.transaction():
        # This bends the map, so that its tracks are fused again from their keyframes.
        bent = {
            keyframe_id: Pose.from_yaw((0.1, 0, 0), 0) @ view.pose
            for keyframe_id, view in list(scene_map.keyframes.views.items())[:3]
        }
        assert apply_pose_corrections(bent, scene_map, ChangeDetector(scene_map, vocabulary))
    path, _ = damaged(original, tmp_path, part, keyframe_id)
    scene = visit(path, vocabulary, 1, *BLOCKS, poses=AROUND[1::3])
    assert [(item.object_id, item.history) for item in scene.index.named] == [
        ("backpack_1", ()),
        ("chair_1", ()),
    ]


@pytest.mark.parametrize("part", [*PARTS[:3], "features SET arrays_npz = 'none' WHERE keyframe_id"])
def test_a_search_goes_on(part, original, tmp_path, monkeypatch):
    path, _ = damaged(original, tmp_path, part)
    monkeypatch.setattr(
        "s_agent_ros.perception.models.loading.load_models", lambda *_: room(*BLOCKS).models
    )
    with SpatialMemory(path) as memory:
        assert memory.ask("Is there a satchel?").value is True
        assert memory.ask("Is there a red chair?").value is True


def test_a_map_of_format_4_is_converted_all_the_same(s_agent, tmp_path):
    path = shutil.copy(Path(__file__).with_name("stored_maps") / "format_4_visits.db", tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        (keyframe_id,) = db.execute("SELECT min(id) FROM keyframes").fetchone()
        db.execute(f"UPDATE {PARTS[0]} = ?", [keyframe_id])
    status, _, err = s_agent("edit", "--map", path, "pin", "sink_1")
    assert (status, f"kf_{keyframe_id} is damaged" in err) == (0, True)
