"""A mapping process that is killed, or runs out of disk, loses nothing that it had committed."""

import multiprocessing
import os
import resource
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from block_world import observe
from support import OBEYING_PERMISSIONS, run_limited
from visits import AROUND, BACKPACK, CHAIR, room, visit

from s_agent_ros.errors import InputError
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.scene.snapshot import keyframe_id_of
from s_agent_ros.memory.storage.reader import MapReader, read_scene
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.perception.config import DetectionConfig
from s_agent_ros.perception.perceiver import Perceiver

WORLD = room(CHAIR, BACKPACK)
PROCESSES = multiprocessing.get_context("fork")


@pytest.fixture(scope="module")
def map_on(vocabulary):
    """Maps lap after lap. `report` is given each keyframe's number once it is committed."""
    perceiver = Perceiver(WORLD.detect, vocabulary, DetectionConfig())
    lap = [observe(perceiver, WORLD.frame(pose)) for pose in AROUND]

    def run(path, report):
        with open_map(path, create=True) as scene_map:
            scene_map.subscribe(lambda _: report(scene_map.keyframes.latest_id))
            backend = Backend(scene_map, WORLD.classify, vocabulary, MemoryConfig())
            for number in count(scene_map.keyframes.latest_id + 1):
                seen = lap[number % len(lap)]
                backend.add(replace(seen, view=replace(seen.view, stamp_ns=number)))

    return run


def check_whole(path, committed):
    scene = read_scene(path)
    assert committed <= scene.keyframes_taken <= committed + 1
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        stored = {row[0] for row in db.execute("SELECT id FROM keyframes")}
    cited = {keyframe_id_of(clue.view) for item in scene.objects for clue in item.visual_clues}
    assert cited <= stored
    # The latest keyframe came with its sightings, or not at all.
    assert not stored or max(stored) in cited
    return scene


def test_fifty_kills_at_random_moments(map_on, tmp_path):
    path, committed = tmp_path / "map.db", PROCESSES.RawValue("q", 0)
    delays_s = np.sort(np.random.default_rng(0).uniform(0, 0.55, 50) ** 2)
    for delay_s in delays_s:
        process = PROCESSES.Process(
            target=map_on, args=(path, lambda it: setattr(committed, "value", it))
        )
        process.start()
        time.sleep(delay_s)
        os.kill(process.pid, signal.SIGKILL)
        process.join()
        assert process.exitcode == -signal.SIGKILL
        if committed.value or path.exists():
            committed.value = check_whole(path, committed.value).keyframes_taken
    assert committed.value > 0


def test_a_full_disk_is_a_clear_error_and_mapping_resumes_after_it(map_on, tmp_path):
    path, committed, said = tmp_path / "map.db", PROCESSES.RawValue("q", 0), PROCESSES.SimpleQueue()

    def fill(limit_bytes):
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))
        try:
            map_on(path, lambda it: setattr(committed, "value", it))
        except InputError as error:
            said.put(str(error))

    for limit_bytes in (500_000, 1_500_000):
        before = committed.value
        process = PROCESSES.Process(target=fill, args=(limit_bytes,))
        process.start()
        process.join()
        assert process.exitcode == 0
        assert said.get().startswith(f"Cannot use the map {path}")
        assert check_whole(path, committed.value).keyframes_taken == committed.value > before


@pytest.mark.parametrize("obstacle", ["full disk", "read-only file", "read-only folder"])
def test_a_map_that_cannot_be_written_answers_and_stays_as_it_is(obstacle, vocabulary, tmp_path):
    path = tmp_path / "map.db"
    visit(path, vocabulary, 0, CHAIR, poses=AROUND[:3])
    before = path.read_bytes()
    if obstacle == "full disk":
        limit = ["prlimit", "--fsize=0"]
    else:
        limit = OBEYING_PERMISSIONS
        (path if obstacle == "read-only file" else tmp_path).chmod(0o555)

    asked = run_limited(limit, "ask", "--map", path, "Where is the chair?")
    assert (asked.returncode, "chair_1" in asked.stdout) == (0, True)
    edited = run_limited(limit, "edit", "--map", path, "pin", "chair_1")
    assert (edited.returncode, f"Cannot use the map {path}" in edited.stderr) == (2, True)
    assert path.read_bytes() == before

    for place in (path, tmp_path):
        place.chmod(0o755)
    limit = [] if obstacle == "full disk" else limit
    assert run_limited(limit, "edit", "--map", path, "pin", "chair_1").returncode == 0


def test_a_reader_that_may_not_write_follows_a_map_that_is_in_use(
    vocabulary, tmp_path, monkeypatch
):
    path = tmp_path / "map.db"
    visit(path, vocabulary, 0, CHAIR, poses=AROUND[:3])
    with open_map(path) as scene_map:
        monkeypatch.setattr("os.access", lambda *_: False)
        with closing(MapReader(path)) as reader:
            assert reader.scene().regions == {}
            with scene_map.transaction():
                scene_map.set_properties(regions={"hall": ((0, 0), (1, 0), (1, 1))})
            assert list(reader.scene().regions) == ["hall"]
