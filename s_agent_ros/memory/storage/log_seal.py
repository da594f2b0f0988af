"""Tying SQLite's write-ahead log to the file that it continues.

SQLite applies `MAP-wal` to whatever file is called `MAP`. If a copy is put back after a kill, the
log of the file that it replaced would corrupt it. So each transaction renews a seal, which is one
row with a new random token and the token before it. A log continues a file only if it holds the
file's token. The seals are read from the raw pages (https://www.sqlite.org/fileformat.html), since
SQLite cannot read a file that a kill has left halfway through a checkpoint without its log.
"""

import os
import re
import sqlite3
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

_NO_TOKEN = "0" * 16
# Both tokens come with the schema's version, which any copy made through SQLite changes.
_SEAL = re.compile(rb"seal ([0-9a-f]{8}) ([0-9a-f]{16}) after ([0-9a-f]{8}) ([0-9a-f]{16})")
_SEAL_BYTES = 62
_SCHEMA_VERSION_OFFSET = 40
# The log's header has the page size and a salt. Each frame's has the page's number and the salt.
_LOG_HEADER = struct.Struct(">8xI4x8s8x")
_FRAME_HEADER = struct.Struct(">I4x8s8x")


class _LogSummary(NamedTuple):
    """The states that a file passes through as the log is applied to it."""

    tokens: set[bytes]
    schema_versions: set[int]
    seal_offsets: set[int]
    """Where the seal's page ends in the map's file."""


def renew(db: sqlite3.Connection) -> None:
    """Replace the seal, within the open transaction."""
    (schema_version,) = db.execute("PRAGMA schema_version").fetchone()
    # The table's only row has a fixed size, so it is always at the end of the same page.
    db.execute("CREATE TABLE IF NOT EXISTS log_seal (seal TEXT NOT NULL)")
    stored = db.execute("SELECT seal FROM log_seal").fetchone()
    earlier = stored[0].split()[1:3] if stored else [f"{schema_version:08x}", _NO_TOKEN]
    seal = f"seal {schema_version:08x} {os.urandom(8).hex()} after {' '.join(earlier)}"
    db.execute(
        "UPDATE log_seal SET seal = ?" if stored else "INSERT INTO log_seal VALUES (?)", [seal]
    )


def is_stale(log_path: Path, map_file: BinaryIO) -> bool:
    """Return whether the log was written for another file, or another state of this one."""
    summary = _summarize(log_path)
    # A log without seals is the work of another program or an earlier release.
    if not summary.tokens:
        return False
    seals = [
        _SEAL.fullmatch(_read(map_file, end - _SEAL_BYTES, _SEAL_BYTES))
        for end in summary.seal_offsets
    ]
    tokens = {seal[2] if seal else _NO_TOKEN.encode() for seal in seals}
    versions = summary.schema_versions
    if tokens & summary.tokens and min(versions) <= _schema_version(map_file, 0) <= max(versions):
        return False
    # If the log has changed meanwhile, a running process has moved the file on.
    return _summarize(log_path) == summary


def _summarize(log_path: Path) -> _LogSummary:
    summary = _LogSummary(set(), set(), set())
    with log_path.open("rb") as log:
        for page_number, start, page_bytes in _frames(log):
            seal = _SEAL.fullmatch(_read(log, start + page_bytes - _SEAL_BYTES, _SEAL_BYTES))
            if seal:
                summary.tokens.update(seal.group(2, 4))
                summary.schema_versions.update(int(version, 16) for version in seal.group(1, 3))
                summary.seal_offsets.add(page_number * page_bytes)
            elif page_number == 1:
                summary.schema_versions.add(_schema_version(log, start))
    return summary


def _frames(log: BinaryIO) -> Iterator[tuple[int, int, int]]:
    """Yield the number, offset and size of each page in the log."""
    header = _read(log, 0, _LOG_HEADER.size)
    if len(header) < _LOG_HEADER.size:
        return
    page_bytes, log_salt = _LOG_HEADER.unpack(header)
    frame_bytes = _FRAME_HEADER.size + page_bytes
    last_start = os.fstat(log.fileno()).st_size - frame_bytes
    for start in range(_LOG_HEADER.size, last_start + 1, frame_bytes):
        frame_header = _read(log, start, _FRAME_HEADER.size).ljust(_FRAME_HEADER.size)
        page_number, salt = _FRAME_HEADER.unpack(frame_header)
        # SQLite reuses the log, and leaves frames with an earlier salt behind the new ones.
        if salt != log_salt or not page_number:
            return
        yield page_number, start + _FRAME_HEADER.size, page_bytes


def _schema_version(file: BinaryIO, page_start: int) -> int:
    return int.from_bytes(_read(file, page_start + _SCHEMA_VERSION_OFFSET, 4), "big")


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    return os.pread(file.fileno(), size, max(offset, 0))
