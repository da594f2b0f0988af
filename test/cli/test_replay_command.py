import sqlite3
from contextlib import closing

import pytest
from block_world import Block, BlockWorld, orbit
from excerpts import filtered

from s_agent_ros.evaluation.bag_writer import CAMERA_INFO_TOPIC, DEPTH_TOPIC
from s_agent_ros.memory.storage.reader import read_scene

WORLD = BlockWorld(Block("chair", (-0.25, -0.25, 0), (0.25, 0.25, 0.8)))


@pytest.fixture
def bag(tmp_path):
    return WORLD.record(tmp_path / "bag", orbit((0, 0, 0.4)))


@pytest.fixture
def room(s_agent, bag, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("s_agent_ros.mapping.replay.load_models", lambda *_: WORLD.models)
        assert s_agent("replay", bag, "--map", tmp_path / "room.db").status == 0
    return tmp_path / "room.db"


@pytest.fixture
def refusal(s_agent, room, tmp_path):
    """The message of a replay that must neither change a map nor create one."""

    def run(*arguments):
        before = room.read_bytes()
        for map_path in (room, tmp_path / "new.db"):
            status, out, err = s_agent("replay", *arguments, "--map", map_path)
            assert (status, out, err.count("\n")) == (2, "", 1), err
        assert room.read_bytes() == before
        assert not list(tmp_path.glob("new.db*"))
        return err

    return run


def test_the_summary_counts_frames_drops_and_objects(s_agent, bag, tmp_path, monkeypatch):
    monkeypatch.setattr("s_agent_ros.mapping.replay.load_models", lambda *_: WORLD.models)
    tf_ends_early = filtered(bag, lambda topic, time_ns: topic != "/tf" or time_ns < 1.5e9)
    status, out, err = s_agent("replay", tf_ends_early, "--map", tmp_path / "room.db")
    assert status == 0
    assert "7 used, 3 dropped, 7 keyframes" in out
    assert out.endswith("Objects: chair 1.\n")
    assert "Mapping" in err
    assert "3 of 10 frames dropped: no pose in TF" in err
    last_posed = orbit((0, 0, 0.4))[6]
    assert read_scene(tmp_path / "room.db").camera_pose.distance_m(last_posed) < 1e-6


def test_a_mapped_room_can_be_drawn(s_agent, room, tmp_path):
    above, frames = tmp_path / "above.svg", tmp_path / "frames.svg"
    assert s_agent("objects", "--map", room, "--picture", above, "--overlay", frames).status == 0
    assert above.read_text().count("chair_1") == 1
    assert frames.read_text().count("chair_1") == 10


@pytest.mark.parametrize(
    ("keep", "cause"),
    [
        (lambda topic, _: False, "is empty"),
        (lambda topic, _: not topic.startswith("/tf"), "has no TF"),
        (lambda topic, _: topic != "/tf", "does not link the camera frame"),
        (lambda topic, _: topic != "/tf_static", "does not link the camera frame"),
        (lambda topic, _: topic != CAMERA_INFO_TOPIC, "no CameraInfo"),
        (lambda topic, time_ns: topic.startswith("/tf") == (time_ns < 1e9), "no pose in TF"),
    ],
)
def test_a_bag_that_lacks_something(refusal, bag, keep, cause):
    assert cause in refusal(filtered(bag, keep))


def test_a_depth_camera_s_preset_does_not_do_without_depth(refusal, bag, tmp_path):
    (config := tmp_path / "config.yaml").write_text("input: {camera: realsense}")
    without_depth = filtered(bag, lambda topic, _: topic != DEPTH_TOPIC)
    assert "no realsense depth topic" in refusal(without_depth, "--config", config)


def test_a_source_that_is_missing_or_no_recording(refusal, bag, tmp_path):
    assert "does not exist" in refusal(tmp_path / "absent")
    (tmp_path / "folder").mkdir()
    assert "neither a bag's" in refusal(tmp_path / "folder")
    (tmp_path / "empty.mcap").touch()
    assert "Cannot read the bag" in refusal(tmp_path / "empty.mcap")
    (tmp_path / "folder" / "rgb.txt").touch()
    assert "--intrinsics" in refusal(tmp_path / "folder")
    assert "no usable calibration" in refusal(bag, "--intrinsics", 0, 0, 100, 75)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("keyframes:\n  mvoe_m: 1", "unknown key 'keyframes.mvoe_m'"),
        ("keyframes:\n  move_m: -1", "'keyframes.move_m': Input should be greater than 0"),
        ("keyframes:\n\tmove_m: 1", "line 2"),
        ("memory: {min_views: 3}\nmemory: {min_views: 4}", 'duplicate key "memory"'),
        ("detection: {vocabulary_file: absent.yaml}", "absent.yaml"),
        ("models: {detector: /absent/owl}", "Cannot load the model '/absent/owl'"),
    ],
)
def test_a_bad_setting(refusal, bag, tmp_path, text, cause):
    (tmp_path / "config.yaml").write_text(text)
    assert cause in refusal(bag, "--config", tmp_path / "config.yaml")


@pytest.mark.parametrize("is_database", [False, True])
@pytest.mark.parametrize("command", ["replay", "import", "objects", "ask"])
def test_a_file_that_is_not_a_map_is_left_alone(s_agent, bag, tmp_path, command, is_database):
    path, objects = tmp_path / "notes", tmp_path / "list.json"
    objects.write_text('{"objects": []}')
    if is_database:
        with closing(sqlite3.connect(path)) as db:
            db.execute("CREATE TABLE messages (id)")
    else:
        path.write_text("My only copy.")
    before, siblings = path.read_bytes(), set(tmp_path.iterdir())
    argument = {"replay": [bag], "import": [objects], "objects": [], "ask": ["Where is the sofa?"]}
    status, _, err = s_agent(command, *argument[command], "--map", path)
    assert (status, err.count("\n")) == (2, 1)
    assert "is not an S-Agent map" in err
    assert (path.read_bytes(), set(tmp_path.iterdir())) == (before, siblings)


@pytest.mark.parametrize("content", [b"", b"x"])
def test_a_tiny_file_is_only_taken_as_a_new_map_when_it_is_empty(s_agent, tmp_path, content):
    (tmp_path / "list.json").write_text('{"objects": []}')
    (tmp_path / "tiny").write_bytes(content)
    status = s_agent("import", tmp_path / "list.json", "--map", tmp_path / "tiny").status
    assert status == (2 if content else 0)
