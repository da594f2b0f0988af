"""Opening, creating and locking the SQLite file that holds a map."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from s_agent_ros.errors import InputError
from s_agent_ros.memory.storage import log_seal
from s_agent_ros.memory.storage.connection import (
    LOG_INDEX_SUFFIX,
    LOG_SUFFIX,
    MapConnection,
    beside,
)

APPLICATION_ID = int.from_bytes(b"SAGT", "big")
FORMAT_VERSION = 5
HEADER_BYTES = 100

_FIRST_RELEASED_FORMAT = 4
_APPLICATION_ID_BYTES = slice(68, 72)
# SQLite's index of the log has at least this size while it is in use.
_LOG_INDEX_BYTES = 32_768


class StorageError(InputError):
    """The map's file is locked by another process, read-only, or on a full disk."""


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_map_header(header: bytes) -> bool:
    return int.from_bytes(header[_APPLICATION_ID_BYTES], "big") == APPLICATION_ID


def connect(path: Path, *, for_writing: bool = False) -> MapConnection:
    """Connect to the map at `path`. Any other file is refused untouched."""
    if not path.exists():
        raise InputError(f"There is no map at {path}. Make one with `replay` or `import`.")
    # Even to read, SQLite makes two files beside the map, unless the map is opened as immutable.
    # That is safe only if no process has the map open, and none has left writes in the log.
    log, log_index = beside(path, LOG_SUFFIX), beside(path, LOG_INDEX_SUFFIX)
    is_in_use = log_index.exists() and log_index.stat().st_size >= _LOG_INDEX_BYTES
    may_be_immutable = not (is_in_use or has_content(log))
    with storage_errors(path):
        # Those two files would be read-only too, and would block writes after a later `chmod`.
        if may_be_immutable and not os.access(path, os.W_OK):
            return _connect(path, immutable=True)
        try:
            return _connect(path)
        except sqlite3.OperationalError:
            # A map on a full disk or in a read-only folder can still answer questions.
            if for_writing or not may_be_immutable:
                raise
            return _connect(path, immutable=True)


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def create_if_absent(path: Path) -> None:
    """Build an empty map aside and rename it, so that a crash leaves a whole map or none."""
    if path.exists() and path.stat().st_size:
        return
    path = path.resolve()
    check_folder(path)
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    try:
        with storage_errors(path), write_lock(path), TemporaryDirectory(dir=path.parent) as scratch:
            unfinished = Path(scratch, path.name)
            with closing(sqlite3.connect(unfinished)) as db:
                db.executescript(
                    f"""
                    BEGIN;
                    PRAGMA application_id = {APPLICATION_ID};
                    PRAGMA user_version = {FORMAT_VERSION};
                    {schema}
                    COMMIT;
                    PRAGMA journal_mode = WAL;
                    """
                )
                with db:
                    log_seal.renew(db)
            if not has_content(path):
                # SQLite would apply a deleted map's leftover log to the new map.
                for suffix in (LOG_SUFFIX, LOG_INDEX_SUFFIX):
                    beside(path, suffix).unlink(missing_ok=True)
                unfinished.replace(path)
    except OSError as error:
        raise InputError(f"Cannot create the map {path}: {error.strerror}.") from error


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"Cannot create the map {path}: its folder does not exist.")


def copy_map(path: Path, target: Path) -> None:
    """Make a quick working copy, damage included, even while another process is mapping."""
    with (
        closing(connect(path)) as db,
        closing(sqlite3.connect(target)) as copy,
        storage_errors(path),
    ):
        db.backup(copy)


@contextmanager
def write_lock(path: Path) -> Iterator[None]:
    """Be the only process that changes the map, or refuse at once."""
    # filelock is slow to import, and most questions only read.
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path.resolve()}.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise StorageError(
            f"Another process is writing to the map {path}. Stop it first."
        ) from error
    except OSError as error:
        raise StorageError(f"Cannot write beside the map {path}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    """Report a foreign, damaged, locked, read-only or full database as an InputError."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StorageError(f"Cannot use the map {path}: {error}.") from error
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        # These are our own bugs, and say nothing about the file.
        raise
    except (json.JSONDecodeError, ValidationError) as error:
        raise InputError(f"The map {path} is damaged: a record cannot be read.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is not an S-Agent map, or is damaged: {error}.") from error


def _connect(path: Path, *, immutable: bool = False) -> MapConnection:
    db = MapConnection.open(path, immutable=immutable)
    try:
        _check_format(db, path)
    except BaseException:
        db.close()
        raise
    return db


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is not an S-Agent map.")
    version = format_of(db)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has map format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade s_agent_ros."
        )
    if version < _FIRST_RELEASED_FORMAT:
        raise InputError(
            f"{path} has map format {version}, which was never released. Open it once with "
            "version 0.1.0, which converts it."
        )
