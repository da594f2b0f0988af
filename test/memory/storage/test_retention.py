import sqlite3
from contextlib import closing

import numpy as np
from block_world import UNNOTICED, orbit
from visits import AROUND, BACKPACK, CHAIR, visit

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.scene.snapshot import keyframe_id_of


def query_column(path, query):
    with closing(sqlite3.connect(path)) as db:
        return [row[0] for row in db.execute(query)]


def test_laps_of_one_room_level_off(tmp_path, vocabulary):
    path, random, sizes = tmp_path / "map.db", np.random.default_rng(0), []
    for lap in range(10):
        poses = [Pose(random.normal(0, 0.03, 3)) @ pose for pose in AROUND]
        scene = visit(path, vocabulary, lap, CHAIR, BACKPACK, poses=poses)
        assert [item.object_id for item in scene.confirmed_objects] == ["backpack_1", "chair_1"]
        sizes.append((scene.keyframe_count, path.stat().st_size))
    assert scene.keyframes_taken == 120
    assert np.all(np.array(sizes[-1]) < 1.15 * np.array(sizes[4]))


def test_one_frame_repeated_levels_off(tmp_path, vocabulary):
    scene = visit(tmp_path / "map.db", vocabulary, 0, CHAIR, poses=AROUND[:1] * 60)
    assert scene.keyframe_count == 21
    assert {len(item.visual_clues) for item in scene.objects} == {1}


def test_the_limits_spare_an_objects_only_evidence(tmp_path, vocabulary):
    path, config = tmp_path / "map.db", MemoryConfig(max_keyframes=30, max_sightings=16)
    at_backpack = [Pose.looking_at((x, -0.6, 1.2), (0.7, 0.6, 0.2)) for x in (0.6, 1.0, 1.4)]
    visit(path, vocabulary, 0, CHAIR, BACKPACK, poses=at_backpack, config=config)
    at_chair = [
        Pose.looking_at((0.2, y, z), (-0.9, 0, 0.4))
        for y in np.linspace(-1.6, 0.2, 7)
        for z in np.linspace(0.9, 2.4, 7)
    ]
    scene = visit(
        path,
        vocabulary,
        1,
        CHAIR,
        BACKPACK._replace(label=UNNOTICED),
        poses=at_chair,
        config=config,
    )
    backpack, chair = scene.confirmed_objects
    assert (scene.keyframe_count, len(backpack.visual_clues)) == (30, 3)
    assert len(chair.visual_clues) <= 16
    cited = {keyframe_id_of(clue.view) for item in scene.objects for clue in item.visual_clues}
    assert cited <= set(query_column(path, "SELECT id FROM keyframes"))
    assert query_column(path, "PRAGMA foreign_key_check") == []


def test_a_change_is_found_though_the_views_before_it_are_evicted(tmp_path, vocabulary):
    poses = orbit((0, 0, 0.3), 2.2, 30)
    visit(tmp_path / "map.db", vocabulary, 0, CHAIR, poses=poses)
    scene = visit(tmp_path / "map.db", vocabulary, 1, CHAIR, BACKPACK, poses=poses * 2)
    assert [event.kind for event in scene.find("backpack_1").history] == ["appeared"]
