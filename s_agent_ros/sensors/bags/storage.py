"""Reading one file of a bag, through its index or, if the index is lost, from its start."""

import io
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from mcap import records
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from s_agent_ros.limits import MAX_PAYLOAD_BYTES
from s_agent_ros.sensors.bags.damage import DamagedDataError, library_call, library_items

_ROS1_MAGIC = b"#ROSBAG V2.0\n"


class Topic(NamedTuple):
    """The type and the number of a topic's messages."""

    message_type: str
    message_count: int


class Record(NamedTuple):
    """One serialized message, as its file stores it."""

    topic: str
    message_type: str
    received_ns: int
    data: bytes | None
    """None if a damaged SQLite row holds something other than bytes."""


class Storage(NamedTuple):
    """The functions that read one storage format. Each raises DamagedDataError at any damage."""

    read_index: Callable[[Path], list[tuple[str, Topic]]]
    read_indexed: Callable[[Path, Collection[str]], Iterator[Record]]
    """Yields the messages of the given topics, in order of receipt."""
    read_unindexed: Callable[[Path], Iterator[Record]]
    """Yields the messages of every topic, in the file's order."""
    repair_command: str


def _topic_and_type(topics: Mapping[int, tuple[str, str]], topic_id: int) -> tuple[str, str]:
    if topic_id not in topics:
        raise DamagedDataError("A message belongs to a topic that the file does not declare.")
    return topics[topic_id]


def _open_rosbags(path: Path) -> closing[rosbag1.Reader | rosbag2.Reader]:
    reader_class = rosbag2.Reader if path.suffix == ".mcap" else rosbag1.Reader
    with library_call():
        reader = reader_class(path)
        reader.open()
    return closing(reader)


def _rosbags_read_index(path: Path) -> list[tuple[str, Topic]]:
    with _open_rosbags(path) as reader:
        return [
            (connection.topic, Topic(connection.msgtype, connection.msgcount))
            for connection in reader.connections
        ]


def _rosbags_read_indexed(path: Path, topics: Collection[str]) -> Iterator[Record]:
    with _open_rosbags(path) as reader:
        wanted = [connection for connection in reader.connections if connection.topic in topics]
        # rosbags reads everything when it is given no connections.
        if wanted:
            for connection, received_ns, data in library_items(reader.messages(wanted)):
                yield Record(connection.topic, connection.msgtype, received_ns, bytes(data))


def _mcap_read_unindexed(path: Path) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with library_call():
        file = path.open("rb")
    with file:
        reader = StreamReader(file, record_size_limit=2 * MAX_PAYLOAD_BYTES)
        for record in library_items(reader.records):
            if isinstance(record, records.Schema):
                types[record.id] = record.name
            elif isinstance(record, records.Channel):
                channels[record.id] = record.topic, types.get(record.schema_id, "")
            elif isinstance(record, records.Message):
                topic, message_type = _topic_and_type(channels, record.channel_id)
                yield Record(topic, message_type, record.log_time, record.data)


def _ros1_read_unindexed(path: Path) -> Iterator[Record]:
    connections: dict[int, tuple[str, str]] = {}
    with library_call():
        file = path.open("rb")
    with file:
        with library_call():
            magic = file.read(len(_ROS1_MAGIC))
        if magic != _ROS1_MAGIC:
            raise DamagedDataError("The file does not start as a ROS 1 bag does.")
        for header, data in _ros1_records(file):
            with library_call():
                record_type = header.get_uint8("op")
            if record_type == RecordType.CONNECTION:
                # The data has the format of a header, without the length in front.
                fields = io.BytesIO(len(data).to_bytes(4, "little") + data)
                with library_call():
                    message_type = normalize_msgtype(Header.read(fields).get_string("type"))
                    connection_id, topic = header.get_uint32("conn"), header.get_string("topic")
                connections[connection_id] = topic, message_type
            elif record_type == RecordType.MSGDATA:
                with library_call():
                    connection_id, received_ns = header.get_uint32("conn"), header.get_time("time")
                yield Record(*_topic_and_type(connections, connection_id), received_ns, data)


def _ros1_records(file: BinaryIO, *, is_chunk: bool = False) -> Iterator[tuple[Header, bytes]]:
    """Yield each record's header and data, with every chunk replaced by the records in it."""
    while True:
        with library_call():
            if not file.read(1):
                return
            file.seek(-1, io.SEEK_CUR)
            header, size_bytes = Header.read(file), read_uint32(file)
        # An uncompressed chunk's records simply follow, even if its size was never filled in.
        if header.get("compression") == b"none":
            continue
        if size_bytes > MAX_PAYLOAD_BYTES:
            raise DamagedDataError("A record is over the size limit.")
        with library_call():
            data = read_bytes(file, size_bytes)
        if "compression" not in header:
            yield header, data
        elif is_chunk:
            raise DamagedDataError("A chunk holds another chunk.")
        else:
            with library_call():
                chunk = decompressors[header.get_string("compression")](data)
            yield from _ros1_records(io.BytesIO(chunk), is_chunk=True)


def _open_sqlite(path: Path) -> closing[sqlite3.Connection]:
    # A recorder that crashed may have left its last messages in a write-ahead log.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    uri = f"{path.resolve().as_uri()}?{mode}"
    try:
        # A replay starts reading on one thread and continues on another.
        return closing(sqlite3.connect(uri, uri=True, check_same_thread=False))
    except sqlite3.OperationalError as error:
        raise DamagedDataError(repr(error)) from error


def _query(db: sqlite3.Connection, sql: str, values: Sequence[int] = ()) -> Iterator[Any]:
    """Yield the rows of a query, and raise DamagedDataError where the file is damaged."""
    try:
        cursor = db.execute(sql, values)
        while row := cursor.fetchone():
            yield row
    except sqlite3.ProgrammingError:
        # This kind of DatabaseError means that the caller misused SQLite.
        raise
    # SQLite's message may quote a damaged schema, which Python then fails to decode.
    except (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError) as error:
        raise DamagedDataError(repr(error)) from error


def _sqlite_read_index(path: Path) -> list[tuple[str, Topic]]:
    with _open_sqlite(path) as db:
        counts = dict(_query(db, "SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        return [
            (name, Topic(message_type, counts.get(topic_id, 0)))
            for topic_id, name, message_type in _query(db, "SELECT id, name, type FROM topics")
        ]


def _sqlite_read_indexed(path: Path, topics: Collection[str]) -> Iterator[Record]:
    with _open_sqlite(path) as db:
        declared = _sqlite_topics(db)
        topic_ids = [topic_id for topic_id, (topic, _) in declared.items() if topic in topics]
        sql = (
            "SELECT topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({', '.join('?' * len(topic_ids))}) ORDER BY timestamp, id"
        )
        for row in _query(db, sql, topic_ids):
            yield _sqlite_record(declared, *row)


def _sqlite_read_unindexed(path: Path) -> Iterator[Record]:
    with _open_sqlite(path) as db:
        # Without this, SQLite refuses a file that is shorter than its header says.
        list(_query(db, "PRAGMA writable_schema = ON"))
        declared = _sqlite_topics(db)
        for row in _query(db, "SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            yield _sqlite_record(declared, *row)


def _sqlite_topics(db: sqlite3.Connection) -> dict[int, tuple[str, str]]:
    rows = _query(db, "SELECT id, name, type FROM topics")
    return {topic_id: (str(name), str(message_type)) for topic_id, name, message_type in rows}


def _sqlite_record(
    topics: Mapping[int, tuple[str, str]], topic_id: int, timestamp: Any, data: Any
) -> Record:
    """Convert a row, any column of which may hold a value of any type if the file is damaged."""
    topic, message_type = _topic_and_type(topics, topic_id)
    try:
        received_ns = int(timestamp)
    except (TypeError, ValueError, OverflowError) as error:
        raise DamagedDataError("A message's timestamp is not a number.") from error
    return Record(topic, message_type, received_ns, data if isinstance(data, bytes) else None)


STORAGES = {
    ".mcap": Storage(
        _rosbags_read_index, _rosbags_read_indexed, _mcap_read_unindexed, "mcap recover"
    ),
    ".bag": Storage(
        _rosbags_read_index, _rosbags_read_indexed, _ros1_read_unindexed, "rosbag reindex"
    ),
    ".db3": Storage(
        _sqlite_read_index, _sqlite_read_indexed, _sqlite_read_unindexed, "sqlite3 FILE .recover"
    ),
}
