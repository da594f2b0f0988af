"""Opening, creating and recognising the SQLite file that holds a map."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from s_agent_ros.errors import InputError

APPLICATION_ID = int.from_bytes(b"SAGT", "big")
FORMAT_VERSION = 4

_BUSY_TIMEOUT_S = 10.0
_INDEX_BYTES = 32_768


def open_map(path: Path, *, create: bool = False) -> sqlite3.Connection:
    """Connect to the map at `path`. Any other file is refused untouched."""
    if not create and not path.exists():
        raise InputError(f"There is no map at {path}. Make one with `replay` or `import`.")
    with storage_errors(path):
        if create and not _size(path):
            _create(path)
        # A node's threads share connections, which Python's cache of statements is not safe for.
        connection = sqlite3.connect(
            _address(path, create),
            uri=True,
            timeout=_BUSY_TIMEOUT_S,
            check_same_thread=False,
            cached_statements=0,
        )
        try:
            _check_format(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    """Report a foreign, damaged, locked or full database as a fault of the file."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(f"Cannot use the map {path}: {error}.") from error
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except (json.JSONDecodeError, ValidationError) as error:
        raise InputError(f"The map {path} is damaged: a record cannot be read.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is not an S-Agent map, or is damaged: {error}.") from error


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    # Slow to import, and most questions only read.
    from filelock import FileLock, Timeout

    lock = FileLock(f"{path.resolve()}.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another process is writing to the map {path}. Stop it first.") from error
    except OSError as error:
        raise InputError(f"Cannot write beside the map {path}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def shadow_scene_tables(connection: sqlite3.Connection) -> None:
    """Copy what Scene Memory writes into temporary tables, which SQLite finds before the file's."""
    with connection:
        connection.execute("BEGIN")
        for table in ("properties", "tracks", "sightings", "objects"):
            query = "SELECT sql FROM main.sqlite_master WHERE name = ?"
            (definition,) = connection.execute(query, (table,)).fetchone()
            connection.execute(definition.replace("CREATE TABLE", "CREATE TEMP TABLE"))
            connection.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")


def _address(path: Path, for_writing: bool) -> str:
    """Even reading in WAL mode makes files beside the map, unless a writer already has."""
    path = path.resolve()
    if not path.exists():
        return path.as_uri()
    log, index = (Path(f"{path}{suffix}") for suffix in ("-wal", "-shm"))
    is_writable = all(os.access(place, os.W_OK) for place in (path, path.parent))
    has_room = _size(index) >= _INDEX_BYTES or shutil.disk_usage(path).free > 2 * _INDEX_BYTES
    if is_writable and has_room:
        return path.as_uri()
    if for_writing:
        cause = "is on a full disk" if is_writable else "or its folder is read-only"
        raise InputError(f"The map {path} {cause}.")
    is_in_use = _size(log) or _size(index) >= _INDEX_BYTES
    return f"{path.as_uri()}?{'mode=ro' if is_in_use else 'immutable=1'}"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _create(path: Path) -> None:
    """Built aside and then renamed, so that a crash leaves a whole map or none."""
    path = path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"Cannot create the map {path}: its folder does not exist.")
    try:
        with sole_writer(path), TemporaryDirectory(dir=path.parent) as scratch:
            with closing(sqlite3.connect(unfinished := Path(scratch, path.name))) as connection:
                _upgrade(connection, 0)
                connection.execute("PRAGMA journal_mode = WAL")
            if not _size(path):
                # SQLite would apply what a deleted map left here to the new one.
                for suffix in ("-wal", "-shm"):
                    Path(f"{path}{suffix}").unlink(missing_ok=True)
                unfinished.replace(path)
    except OSError as error:
        raise InputError(f"Cannot create the map {path}: {error.strerror}.") from error


def _upgrade(connection: sqlite3.Connection, version: int) -> None:
    """In one transaction. A new map takes the same steps as an old one."""
    steps = (
        Path(__file__).with_name(f"format_{it + 1}.sql") for it in range(version, FORMAT_VERSION)
    )
    connection.executescript(
        f"""
        BEGIN IMMEDIATE;
        PRAGMA application_id = {APPLICATION_ID};
        PRAGMA user_version = {FORMAT_VERSION};
        {"".join(step.read_text(encoding="utf-8") for step in steps)}
        COMMIT;
        """
    )


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if _pragma(connection, "application_id") != APPLICATION_ID:
        raise InputError(f"{path} is not an S-Agent map.")
    if (version := _pragma(connection, "user_version")) > FORMAT_VERSION:
        raise InputError(
            f"{path} has map format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade s_agent_ros."
        )
    if version < FORMAT_VERSION:
        _upgrade(connection, version)


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return connection.execute(f"PRAGMA {name}").fetchone()[0]
