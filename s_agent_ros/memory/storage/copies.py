"""Backing a map up, restoring it, and rewriting it without what was deleted from it."""

import os
import shutil
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.memory.storage import log_seal, map_file
from s_agent_ros.memory.storage.connection import (
    LOG_INDEX_SUFFIX,
    LOG_SUFFIX,
    STALE_LOG_SUFFIX,
    beside,
    sole_access,
)

# The name is fixed, so that a later run removes what a killed one has left.
_UNFINISHED_SUFFIX = ".unfinished"


def back_up(path: Path, target: Path, *, may_replace: bool = False) -> None:
    """Write the map as it is now to one file, even while another process is mapping."""
    _check_copyable(path, target)
    if map_file.has_content(target) and not may_replace:
        raise InputError(f"{target} exists. Name a new file, or add --replace.")
    _replace_with_copy(path, target)


def restore(source: Path, path: Path) -> None:
    """Make `path` a checked copy of the map `source`. If that fails, `path` stays as it is."""
    _check_copyable(source, path)
    with map_file.write_lock(path):
        _replace_with_copy(source, path)


def rewrite(path: Path) -> None:
    """Leave no byte of deleted rows in the file or beside it. The caller holds the write lock."""
    _replace_with_copy(path, path)
    with _file_errors(path):
        beside(path, STALE_LOG_SUFFIX).unlink(missing_ok=True)


def check_replaceable(path: Path) -> None:
    """Refuse a file that is no map, or that some process has open."""
    with _file_errors(path), _unused_map(path):
        pass


def _replace_with_copy(source: Path, path: Path) -> None:
    check_replaceable(path)
    unfinished = beside(path, _UNFINISHED_SUFFIX)
    with _file_errors(path):
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(0o700)
        try:
            copy = unfinished / "map.db"
            _write_checked_copy(source, copy)
            # A private map must not become readable by others, nor a user's map become root's.
            original = (path if path.exists() else source).stat()
            with suppress(PermissionError):
                copy.chmod(original.st_mode | stat.S_IWUSR)
                if path.exists():
                    os.chown(copy, original.st_uid, original.st_gid)
            with _unused_map(path):
                # If a kill comes between these steps, the copy's seal keeps the old log off it.
                copy.replace(path.resolve())
                for suffix in (LOG_SUFFIX, LOG_INDEX_SUFFIX):
                    beside(path, suffix).unlink(missing_ok=True)
            _sync(unfinished.parent)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)


def _write_checked_copy(source: Path, copy: Path) -> None:
    with map_file.storage_errors(source):
        try:
            # Unlike SQLite's backup, this copies rows, and so leaves deleted pictures behind.
            with closing(map_file.connect(source)) as db:
                db.execute("VACUUM INTO ?", [copy.as_uri()])
            with closing(sqlite3.connect(copy)) as db:
                (problem,) = db.execute("PRAGMA integrity_check(1)").fetchone()
                if problem != "ok":
                    raise sqlite3.DatabaseError(problem)
                with db:
                    log_seal.renew(db)
                db.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            folder = copy.parents[1]
            raise map_file.StorageError(f"Cannot copy {source} into {folder}: {error}.") from error
    _sync(copy)


@contextmanager
def _unused_map(path: Path) -> Iterator[None]:
    """Keep every process off the map, which may be damaged or absent."""
    if not path.exists():
        yield
        return
    with sole_access(path) as file:
        header = file.read(map_file.HEADER_BYTES)
        if header and not map_file.is_map_header(header):
            raise InputError(
                f"{path} is not an S-Agent map, so it is not replaced. If it is what remains of "
                "one, delete it first."
            )
        yield


@contextmanager
def _file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except BlockingIOError as error:
        raise map_file.StorageError(f"Another process has {path} open. Stop it first.") from error
    except OSError as error:
        raise map_file.StorageError(f"Cannot write {path}: {error.strerror}.") from error


def _check_copyable(source: Path, target: Path) -> None:
    map_file.connect(source).close()
    map_file.check_folder(target)
    if target.exists() and target.samefile(source):
        raise InputError(f"{source} and {target} are the same file.")


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
