"""Streaming the messages of a rosbag2 folder or file."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.frame import Message


class Topic(NamedTuple):
    message_type: str
    message_count: int


class BagReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as reader:
            self.topics = {
                name: Topic(info.msgtype, info.msgcount)
                for name, info in reader.topics.items()
                if info.msgcount and info.msgtype
            }
            """Those that hold messages."""
        if not self.topics:
            raise InputError(f"The bag {path} is empty: it holds no messages.")

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Message]]:
        with self._opened() as reader:
            for topic, message_type, _, data in _records(reader, topics):
                yield topic, reader.deserialize(data, message_type)

    def serialized(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """Topic, time of receipt and CDR bytes."""
        with self._opened() as reader:
            for topic, _, received_ns, data in _records(reader, topics):
                yield topic, received_ns, data

    @contextmanager
    def _opened(self) -> Iterator[AnyReader]:
        # Humble's sqlite3 bags carry no type definitions.
        standard_types = get_typestore(Stores.ROS2_HUMBLE)
        try:
            with AnyReader([self._path], default_typestore=standard_types) as reader:
                yield reader
        # A damaged file surfaces as whichever error its storage, codec or parser raises.
        except Exception as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise InputError(f"Cannot read the bag {self._path}: {cause}") from error


def _records(reader: AnyReader, topics: Collection[str]) -> Iterator[tuple[str, str, int, bytes]]:
    connections = [connection for connection in reader.connections if connection.topic in topics]
    # rosbags reads everything when it is given no connections.
    if connections:
        for connection, received_ns, data in reader.messages(connections):
            yield connection.topic, connection.msgtype, received_ns, bytes(data)
