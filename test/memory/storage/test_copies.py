"""Backing up and restoring, by the commands or by hand, also after a kill."""

import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from support import OBEYING_PERMISSIONS, run_limited
from visits import AROUND, CHAIR, visit

from s_agent_ros.memory.storage.copies import back_up
from s_agent_ros.memory.storage.reader import MapReader, read_scene
from s_agent_ros.memory.storage.writer import open_map

PROCESSES = multiprocessing.get_context("fork")
FORMAT_4_MAP = Path(__file__).with_name("stored_maps") / "format_4_visits.db"
OUTLINE = ((0, 0), (1, 0), (1, 1))


@pytest.fixture(scope="module")
def original(tmp_path_factory, vocabulary):
    path = tmp_path_factory.mktemp("original") / "map.db"
    visit(path, vocabulary, 0, CHAIR, poses=AROUND[:4])
    return path


@pytest.fixture
def path(original, tmp_path):
    return shutil.copy(original, tmp_path / "map.db")


def name_regions(scene_map, *names):
    for name in names:
        with scene_map.transaction():
            scene_map.set_properties(regions={**scene_map.properties.regions, name: OUTLINE})


def killed_after(work, path):
    """Have another process change the map, and die with the changes in the log."""

    def run():
        with open_map(path) as scene_map:
            work(scene_map)
            os.kill(os.getpid(), signal.SIGKILL)

    process = PROCESSES.Process(target=run)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert Path(f"{path}-wal").stat().st_size


@contextmanager
def read_by_another_process(path):
    is_open, may_close = PROCESSES.Event(), PROCESSES.Event()

    def run():
        with closing(MapReader(path)):
            is_open.set()
            may_close.wait(60)

    process = PROCESSES.Process(target=run)
    process.start()
    is_open.wait(60)
    try:
        yield
    finally:
        may_close.set()
        process.join()


def regions_of(path):
    regions = list(read_scene(path).regions)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return regions


def test_a_backup_of_a_map_in_use_has_what_is_only_in_the_log(s_agent, path, tmp_path):
    path.chmod(0o600)
    with open_map(path) as scene_map:
        name_regions(scene_map, "hall", "den")
        assert s_agent("backup", "--map", path, tmp_path / "copy.db").status == 0
        name_regions(scene_map, "loft")
    assert sorted(file.name for file in tmp_path.glob("copy*")) == ["copy.db"]
    assert (tmp_path / "copy.db").stat().st_mode & 0o777 == 0o600
    assert regions_of(tmp_path / "copy.db") == ["hall", "den"]
    assert regions_of(path) == ["hall", "den", "loft"]


def test_restoring_after_a_kill_applies_no_log(s_agent, path, tmp_path):
    s_agent("backup", "--map", path, tmp_path / "copy.db")
    killed_after(lambda scene_map: name_regions(scene_map, "hall", "den"), path)
    assert s_agent("restore", tmp_path / "copy.db", "--map", path).status == 0
    assert not Path(f"{path}-wal").exists()
    assert regions_of(path) == []


@pytest.mark.parametrize("way", ["before", "format 4", "backup", "cp in use", "sqlite3 in use"])
def test_a_copy_that_is_put_back_by_hand_after_a_kill_gets_no_log(way, path, tmp_path, caplog):
    copy = tmp_path / "copy.db"
    if way == "format 4":
        shutil.copy(FORMAT_4_MAP, path)
    expected = regions_of(path)
    shutil.copy(path, copy)

    def work(scene_map):
        name_regions(scene_map, "hall")
        if way == "cp in use":
            os.spawnlp(os.P_WAIT, "cp", "cp", path, copy)
        name_regions(scene_map, "den")
        if way == "backup":
            back_up(path, copy, may_replace=True)
        with closing(sqlite3.connect(path)) as db:
            if way == "sqlite3 in use":
                copy.unlink()
                db.execute("VACUUM INTO ?", [str(copy)])
            else:
                db.execute("PRAGMA wal_checkpoint(RESTART)")
        name_regions(scene_map, "loft", "yard")

    killed_after(work, path)
    shutil.copy(copy, path)
    expected += {"before": [], "format 4": [], "cp in use": ["hall"]}.get(way, ["hall", "den"])
    assert regions_of(path) == expected
    assert "map.db-wal.stale" in caplog.text


def test_a_copy_with_the_same_objects_and_no_checkpoint_since_gets_no_log(original, path):
    killed_after(lambda scene_map: name_regions(scene_map, "hall", "den"), path)
    shutil.copy(original, path)
    assert regions_of(path) == []


def test_a_read_only_copy_that_is_put_back_gets_no_log(original, path):
    killed_after(lambda scene_map: name_regions(scene_map, "hall", "den"), path)
    shutil.copy(original, path)
    path.chmod(0o444)
    listed = run_limited(OBEYING_PERMISSIONS, "objects", "--map", path)
    assert (listed.returncode, "chair_1" in listed.stdout, "den" in listed.stdout) == (
        0,
        True,
        False,
    )


@pytest.mark.parametrize("page_count", [0, 1, 2, 20, 10**6])
def test_a_map_s_own_log_is_applied_wherever_a_kill_stopped_the_checkpoint(
    page_count, path, tmp_path, vocabulary
):
    def work(scene_map):
        name_regions(scene_map, "hall", *(f"room {number}" * 300 for number in range(9)))

    killed_after(work, path)
    # A map may be moved together with its log.
    (tmp_path / "moved").mkdir()
    for suffix in ("", "-wal"):
        shutil.copy(f"{path}{suffix}", tmp_path / "moved")
    expected = regions_of(path)
    with (tmp_path / "moved/map.db").open("r+b") as file:
        file.write(path.read_bytes()[: 4096 * page_count])
    assert len(expected) == 10
    assert regions_of(tmp_path / "moved/map.db") == expected


def test_a_damaged_map_is_restored(s_agent, original, path):
    path.write_bytes(path.read_bytes()[:5000])
    assert s_agent("objects", "--map", path).status == 2
    assert s_agent("restore", original, "--map", path).status == 0
    assert "chair_1" in s_agent("objects", "--map", path).out


def test_what_could_lose_data_is_refused(s_agent, original, path, tmp_path):
    notes, cut = tmp_path / "notes.txt", tmp_path / "cut.db"
    notes.write_text("Buy milk.")
    cut.write_bytes(path.read_bytes()[:-20_000])
    before = path.read_bytes()

    def refusal(*arguments):
        status, _, err = s_agent(*arguments)
        assert status == 2
        return err

    assert "add --replace" in refusal("backup", "--map", original, path)
    assert "same file" in refusal("backup", "--map", path, path, "--replace")
    assert "not an S-Agent map" in refusal("backup", "--map", path, notes, "--replace")
    assert "folder does not exist" in refusal("backup", "--map", path, tmp_path / "no/copy.db")
    assert "not an S-Agent map" in refusal("restore", path, "--map", notes)
    assert "not an S-Agent map" in refusal("restore", notes, "--map", path)
    assert "damaged" in refusal("restore", cut, "--map", path)
    with open_map(path):
        assert "Stop it first" in refusal("restore", original, "--map", path)
    with read_by_another_process(path):
        assert "Stop it first" in refusal("restore", original, "--map", path)
        assert "Stop it first" in refusal("forget", "--map", path, "--since", "0 s")
    assert (path.read_bytes(), notes.read_text()) == (before, "Buy milk.")


def test_a_disk_that_fills_keeps_the_earlier_backup(original, path, tmp_path):
    before = path.read_bytes()
    saved = run_limited(
        ["prlimit", "--fsize=50000"], "backup", "--map", original, path, "--replace"
    )
    assert (saved.returncode, "Cannot copy" in saved.stderr) == (2, True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
