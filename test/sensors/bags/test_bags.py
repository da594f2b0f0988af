"""Whatever state a bag is in, it gives the same map or says what was lost."""

import shutil
import sqlite3
import time
from contextlib import closing
from itertools import product

import pytest
from camera_rig import ROOM, WALK, Rig, S, write_bag, write_ros1_bag
from support import OBEYING_PERMISSIONS, run_limited

from s_agent_ros.mapping.replay import replay
from s_agent_ros.sensors.bags.reader import BagReader
from s_agent_ros.sensors.codecs.zstd import zstd
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.settings import Settings

STORAGE_NAMES = ["MCAP", "SQLITE3", "ROS1"]


@pytest.fixture(scope="module")
def records():
    return Rig().messages()


@pytest.fixture(scope="module")
def three_laps():
    return Rig(poses=WALK * 3).messages()


def storage_of(bag):
    (path,) = (file for file in bag.iterdir() if file.name != "metadata.yaml")
    return path


def split(folder, records, storage="MCAP"):
    """Write a bag as twelve files, so that their order by number differs from that by name."""
    folder.mkdir()
    size = -(-len(records) // 12)
    for number in range(12):
        chunk = records[number * size :][:size]
        part = storage_of(write_bag(folder.with_name(f"part{number}"), chunk, storage))
        part.rename(folder / f"walk_{number}{part.suffix}")
    return folder


def cut(path, share=0.7):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])


@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_reads_the_same_without_its_metadata(
    storage, compression, records, tmp_path, maps_the_room
):
    bag = write_bag(tmp_path / "bag", records, storage, compression).rename(tmp_path / "my bag #1?")
    assert maps_the_room(bag) == ""
    reader = BagReader(bag)
    whole = list(reader.serialized(reader.topics))
    assert len(whole) == len(records)
    for damage in ("storage_identifier: ''", "rosbag2_bagfile_information: [", None):
        metadata = bag / "metadata.yaml"
        if damage:
            metadata.write_text(damage)
        else:
            metadata.unlink()
        for path in (bag, storage_of(bag)):
            assert list(BagReader(path).serialized(reader.topics)) == whole


def test_mcap_with_compressed_chunks(records, tmp_path, maps_the_room):
    assert maps_the_room(write_bag(tmp_path / "bag", records, "MCAP", "STORAGE")) == ""


@pytest.mark.parametrize(
    ("compression", "tf_type"),
    [(None, "tf2_msgs/msg/TFMessage"), ("BZ2", "tf/msg/tfMessage"), ("LZ4", "tf/msg/tfMessage")],
)
def test_a_ros_1_bag(compression, tf_type, records, tmp_path, maps_the_room):
    assert maps_the_room(write_ros1_bag(tmp_path / "walk.bag", records, compression, tf_type)) == ""


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_split_files_are_read_by_number(storage, records, tmp_path, maps_the_room):
    bag = split(tmp_path / "bag", records, storage)
    (bag / "._walk_0.mcap").write_text("A Mac's note on the file.")
    assert maps_the_room(bag) == ""


def test_a_split_bag_that_lacks_a_file(records, tmp_path, maps_the_room):
    bag = split(tmp_path / "bag", records)
    (bag / "walk_5.mcap").unlink()
    assert "the recording has a gap" in maps_the_room(bag)
    names = [f"bag/walk_{number}.mcap" for number in range(12)]
    listing = f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}"
    (bag / "metadata.yaml").write_text(listing)
    assert "lacks walk_5.mcap" in maps_the_room(bag / "metadata.yaml")


def test_a_folder_of_several_bags_is_ambiguous(records, tmp_path, refused):
    bag = write_bag(tmp_path / "bag", records)
    (bag / "metadata.yaml").unlink()
    shutil.copy(storage_of(bag), bag / "other.mcap")
    assert "several bags: bag.mcap, other.mcap" in refused(bag)


@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        ("MCAP", None),
        ("MCAP", "FILE"),
        ("SQLITE3", None),
        ("SQLITE3", "FILE"),
        ("SQLITE3", "MESSAGE"),
    ],
)
def test_a_bag_cut_short_keeps_what_came_before(
    storage, compression, three_laps, tmp_path, maps_the_room
):
    bag = write_bag(tmp_path / "bag", three_laps, storage, compression)
    cut(storage_of(bag))
    before = storage_of(bag).read_bytes()
    assert "is cut short or damaged" in maps_the_room(bag)
    assert storage_of(bag).read_bytes() == before


@pytest.mark.parametrize("compression", [None, "LZ4"])
def test_a_ros_1_bag_that_was_never_closed(compression, three_laps, tmp_path, maps_the_room):
    bag = write_ros1_bag(tmp_path / "walk.bag", three_laps, compression)
    cut(bag)
    assert "rosbag reindex" in maps_the_room(bag.rename(tmp_path / "walk.bag.active"))


def test_a_bag_cut_before_its_first_message(records, tmp_path, refused):
    bag = write_bag(tmp_path / "bag", records)
    cut(storage_of(bag), 0.001)
    assert "mcap recover" in refused(bag)


def test_messages_still_in_sqlite_s_log_are_read(records, tmp_path):
    bag = write_bag(tmp_path / "bag", records, "SQLITE3")
    with closing(sqlite3.connect(storage_of(bag))) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("INSERT INTO messages SELECT NULL, topic_id, timestamp, data FROM messages")
        db.commit()
        crashed = shutil.copytree(bag, tmp_path / "crashed")
    assert BagReader(crashed).topics["/tf"].message_count == 2 * len(WALK)


def test_humble_s_schema_and_a_damaged_message(records, tmp_path, maps_the_room):
    bag = write_bag(tmp_path / "bag", records, "SQLITE3")
    bomb = zstd.compress(bytes(2**28))
    with closing(sqlite3.connect(storage_of(bag))) as db, db:
        db.execute("DROP TABLE message_definitions")
        db.execute("ALTER TABLE topics DROP COLUMN type_description_hash")
        db.execute("UPDATE schema SET schema_version = 3")
        db.execute("UPDATE messages SET data = substr(data, 1, 40) WHERE id = 20")
        db.execute("UPDATE messages SET data = ? WHERE id = 40", (bomb,))
    assert "are damaged or over the size limit, and are skipped" in maps_the_room(bag)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ("data = 'text'", "are skipped"),
        ("data = 7", "are skipped"),
        ("timestamp = 'text'", "is cut short or damaged"),
    ],
)
def test_a_sqlite_row_with_a_value_of_the_wrong_type(change, warning, records, tmp_path):
    bag = write_bag(tmp_path / "bag", records, "SQLITE3")
    with closing(sqlite3.connect(storage_of(bag))) as db, db:
        db.execute(f"UPDATE messages SET {change} WHERE id = 20")
    reader = BagReader(bag)
    assert len(list(reader.messages(reader.topics))) == len(records) - 1
    (reported,) = reader.warnings
    assert warning in reported


@pytest.mark.parametrize(
    ("storage", "is_truncated", "function"),
    [
        *product(STORAGE_NAMES, [False], ["storage.Topic", "reader._typestore"]),
        *product(STORAGE_NAMES, [False, True], ["storage.Record"]),
        ("SQLITE3", False, "reader.unpack_zstd"),
    ],
)
@pytest.mark.parametrize("error_type", [KeyError, TypeError])
def test_a_bug_in_our_code_is_not_reported_as_damage(
    storage, is_truncated, function, error_type, records, tmp_path, monkeypatch
):
    # The libraries raise these same types on damaged input.
    def broken(*_):
        raise error_type("Our bug.")

    if storage == "ROS1":
        path = write_ros1_bag(tmp_path / "walk.bag", records)
    else:
        compression = "MESSAGE" if function == "reader.unpack_zstd" else None
        path = storage_of(write_bag(tmp_path / "bag", records, storage, compression))
    if is_truncated:
        cut(path, 0.9)
    monkeypatch.setattr(f"s_agent_ros.sensors.bags.{function}", broken)
    with pytest.raises(error_type, match="Our bug"):
        list(BagReader(path).messages(["/tf"]))


@pytest.mark.parametrize("offset_ns", [-5 * S, 5 * S])
def test_static_tf_holds_wherever_it_was_recorded(offset_ns, records, tmp_path, maps_the_room):
    (topic, at_ns, static), *others = records
    moved = sorted([(topic, at_ns + offset_ns, static), *others], key=lambda record: record[1])
    assert maps_the_room(write_bag(tmp_path / "bag", moved)) == ""


def test_a_failed_replay_does_not_read_on_through_a_parked_robot_s_images(tmp_path):
    def fail(color):
        raise RuntimeError("The detector broke.")

    bag = write_bag(tmp_path / "parked", Rig(poses=WALK[:1] * 300).messages())
    recording = open_recording(bag, InputConfig())
    captures, seen = recording.captures, []

    def slowly():
        for capture in captures():
            seen.append(capture)
            time.sleep(0.05)
            yield capture

    recording.captures = slowly
    with pytest.raises(RuntimeError, match="detector broke"):
        replay(recording, tmp_path / "map.db", Settings(), ROOM.models._replace(detector=fail))
    assert len(seen) < 300


def test_a_file_that_may_not_be_read_is_not_called_damaged(records, tmp_path):
    bag = write_bag(tmp_path / "bag", records)
    storage_of(bag).chmod(0)
    refused = run_limited(OBEYING_PERMISSIONS, "doctor", bag)
    assert (refused.returncode, "Permission denied" in refused.stderr) == (2, True)
