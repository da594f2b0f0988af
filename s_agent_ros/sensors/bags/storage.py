"""Reading one file of a bag: through its index or, where that is lost, from its start."""

import io
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap import records
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from s_agent_ros.limits import MAX_PAYLOAD_BYTES, check_payload


class Topic(NamedTuple):
    message_type: str
    message_count: int


class Record(NamedTuple):
    topic: str
    message_type: str
    received_ns: int
    data: bytes


class Storage(NamedTuple):
    """Each function raises whichever error its parser meets first."""

    survey: Callable[[Path], list[tuple[str, Topic]]]
    read: Callable[[Path, Collection[str]], Iterator[Record]]
    """These topics, in order of receipt."""
    salvage: Callable[[Path], Iterator[Record]]
    """Every topic, in the file's order, without the index."""
    repair: str


def _rosbags_reader(path: Path) -> rosbag1.Reader | rosbag2.Reader:
    return rosbag2.Reader(path) if path.suffix == ".mcap" else rosbag1.Reader(path)


def _rosbags_survey(path: Path) -> list[tuple[str, Topic]]:
    with _rosbags_reader(path) as reader:
        return [(it.topic, Topic(it.msgtype, it.msgcount)) for it in reader.connections]


def _rosbags_read(path: Path, topics: Collection[str]) -> Iterator[Record]:
    with _rosbags_reader(path) as reader:
        # rosbags reads everything when it is given no connections.
        if connections := [it for it in reader.connections if it.topic in topics]:
            for connection, received_ns, data in reader.messages(connections):
                yield Record(connection.topic, connection.msgtype, received_ns, bytes(data))


def _mcap_salvage(path: Path) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, record_size_limit=2 * MAX_PAYLOAD_BYTES).records:
            if isinstance(record, records.Schema):
                types[record.id] = record.name
            elif isinstance(record, records.Channel):
                channels[record.id] = record.topic, types.get(record.schema_id, "")
            elif isinstance(record, records.Message):
                yield Record(*channels[record.channel_id], record.log_time, record.data)


def _ros1_salvage(path: Path) -> Iterator[Record]:
    connections: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        if file.readline(20) != b"#ROSBAG V2.0\n":
            raise ValueError("It does not start as a ROS 1 bag does.")
        for header, data in _ros1_records(file):
            if (kind := header.get_uint8("op")) == RecordType.CONNECTION:
                fields = Header.read(io.BytesIO(len(data).to_bytes(4, "little") + data))
                message_type = normalize_msgtype(fields.get_string("type"))
                connections[header.get_uint32("conn")] = header.get_string("topic"), message_type
            elif kind == RecordType.MSGDATA:
                yield Record(*connections[header.get_uint32("conn")], header.get_time("time"), data)


def _ros1_records(file: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    while file.read(1):
        file.seek(-1, io.SEEK_CUR)
        header, size = Header.read(file), read_uint32(file)
        # A plain chunk's records simply follow, even where its size was never filled in.
        if header.get("compression") != b"none":
            check_payload(size)
            data = read_bytes(file, size)
            if "compression" in header:
                chunk = decompressors[header.get_string("compression")](data)
                yield from _ros1_records(io.BytesIO(chunk))
            else:
                yield header, data


def _sqlite(path: Path) -> closing[sqlite3.Connection]:
    """A recorder that died may have left its last messages in a log beside the file."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    # A replay starts to read on one thread, and goes on on another.
    address = f"{path.resolve().as_uri()}?{mode}"
    return closing(sqlite3.connect(address, uri=True, check_same_thread=False))


def _sqlite_survey(path: Path) -> list[tuple[str, Topic]]:
    with _sqlite(path) as db:
        counts = dict(db.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        rows = db.execute("SELECT id, name, type FROM topics")
        return [(name, Topic(kind, counts.get(key, 0))) for key, name, kind in rows]


def _sqlite_read(path: Path, topics: Collection[str]) -> Iterator[Record]:
    with _sqlite(path) as db:
        names = _sqlite_topics(db)
        keys = [key for key, (topic, _) in names.items() if topic in topics]
        query = (
            "SELECT topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({', '.join('?' * len(keys))}) ORDER BY timestamp, id"
        )
        for key, received_ns, data in db.execute(query, keys):
            yield Record(*names[key], int(received_ns), data)


def _sqlite_salvage(path: Path) -> Iterator[Record]:
    with _sqlite(path) as db:
        # Only thus does SQLite open a file that is shorter than its header says.
        db.execute("PRAGMA writable_schema = ON")
        names = _sqlite_topics(db)
        query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        for key, received_ns, data in db.execute(query):
            yield Record(*names[key], int(received_ns), data)


def _sqlite_topics(db: sqlite3.Connection) -> dict[int, tuple[str, str]]:
    rows = db.execute("SELECT id, name, type FROM topics")
    return {key: (str(name), str(kind)) for key, name, kind in rows}


STORAGES = {
    ".mcap": Storage(_rosbags_survey, _rosbags_read, _mcap_salvage, "mcap recover"),
    ".bag": Storage(_rosbags_survey, _rosbags_read, _ros1_salvage, "rosbag reindex"),
    ".db3": Storage(_sqlite_survey, _sqlite_read, _sqlite_salvage, "sqlite3 FILE .recover"),
}
