"""Streaming the messages of a bag, as far as they can be read."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.bags.files import storage_files, storage_kind, unpacked
from s_agent_ros.sensors.bags.storage import STORAGES, Record, Topic
from s_agent_ros.sensors.codecs.zstd import ZSTD_MAGIC, unpack_zstd
from s_agent_ros.sensors.frame import Message
from s_agent_ros.sensors.topics import TF_MESSAGE

_RENAMED_TYPES = {"tf/msg/tfMessage": TF_MESSAGE}


class _Part(NamedTuple):
    path: Path
    """As the user knows it."""
    plain_path: Path
    kind: str
    is_indexed: bool = True


class BagReader:
    def __init__(self, path: Path) -> None:
        self.topics: dict[str, Topic] = {}
        """Those that hold messages."""
        self.warnings: list[str] = []
        """What could not be read. Reading may add to them."""
        self._parts: list[_Part] = []
        self._scratch = TemporaryDirectory(prefix="s_agent_bag_")
        try:
            for file in storage_files(path, self._warn):
                plain_path = unpacked(file, Path(self._scratch.name), self._warn)
                self._add(_Part(file, plain_path, storage_kind(file) or ""))
        except OSError as error:
            raise InputError(f"Cannot read or unpack the bag {path}: {error.strerror}.") from error
        if not self.topics and self.warnings:
            raise InputError(f"Cannot read the bag {path}. {' '.join(self.warnings)}")
        if not self.topics:
            raise InputError(f"The bag {path} is empty: it holds no messages.")

    @property
    def types(self) -> dict[str, str]:
        return {name: topic.message_type for name, topic in self.topics.items()}

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
        """Topic, time of receipt and message."""
        for topic, received_ns, data in self.serialized(topics):
            try:
                message = _types().deserialize_cdr(data, self.topics[topic].message_type)
            # rosbags lets the errors of struct and NumPy through.
            except Exception:
                self._warn_of_message(topic)
            else:
                yield topic, received_ns, message

    def serialized(self, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
        """Topic, time of receipt and CDR bytes, whatever form the bag has them in."""
        for part in self._parts:
            for topic, _, received_ns, data in self._records(part, topics):
                try:
                    if part.kind == ".bag":
                        data = bytes(_types().ros1_to_cdr(data, self.topics[topic].message_type))
                    elif data.startswith(ZSTD_MAGIC):
                        data = unpack_zstd(data)
                except Exception:
                    self._warn_of_message(topic)
                else:
                    yield topic, received_ns, data

    def _add(self, part: _Part) -> None:
        try:
            index = STORAGES[part.kind].survey(part.plain_path)
        except Exception:
            part = part._replace(is_indexed=False)
            counts = Counter(record[:2] for record in self._records(part, None))
            index = [(name, Topic(kind, count)) for (name, kind), count in counts.items()]
            self._warn_of_damage(part)
        self._parts.append(part)
        for name, (kind, count) in index:
            if count and isinstance(name, str):
                known = self.topics.get(name, Topic(_RENAMED_TYPES.get(kind, kind), 0))
                self.topics[name] = known._replace(message_count=known.message_count + count)

    def _records(self, part: _Part, topics: Collection[str] | None) -> Iterator[Record]:
        storage, path = STORAGES[part.kind], part.plain_path
        try:
            if part.is_indexed:
                yield from storage.read(path, topics or ())
            else:
                yield from (it for it in storage.salvage(path) if topics is None or it[0] in topics)
        # A damaged file surfaces as whichever error its storage, codec or parser raises.
        except Exception:
            self._warn_of_damage(part)

    def _warn_of_damage(self, part: _Part) -> None:
        self._warn(
            f"{part.path} is cut short or damaged, and is read only up to that point. "
            f"`{STORAGES[part.kind].repair}` may find more."
        )

    def _warn_of_message(self, topic: str) -> None:
        self._warn(f"Some messages on {topic} are damaged or over the size limit, and are skipped.")

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


@cache
def _types() -> Typestore:
    """The types that are read have never changed, so a bag needs no definitions of its own."""
    return get_typestore(Stores.ROS2_HUMBLE)
