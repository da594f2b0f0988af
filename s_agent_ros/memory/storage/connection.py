"""Connections to a map's file that never apply a stale log, and sole access to that file."""

import fcntl
import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from weakref import WeakKeyDictionary

from s_agent_ros.memory.storage import log_seal

LOG_SUFFIX = "-wal"
LOG_INDEX_SUFFIX = "-shm"
STALE_LOG_SUFFIX = "-wal.stale"

_BUSY_TIMEOUT_MS = 10_000
# Every SQLite connection to a file in WAL mode holds a shared lock on these bytes.
_SHARED_LOCK_START = 2**30 + 2
_SHARED_LOCK_BYTES = 510

_log = logging.getLogger(__name__)

# Closing a file drops all of a process's locks on it, so none is opened beside a connection.
_connected_paths: WeakKeyDictionary[sqlite3.Connection, Path] = WeakKeyDictionary()
_connecting_lock = threading.RLock()


class MapConnection(sqlite3.Connection):
    """A connection to a map's file. Every write must be made inside `transaction`."""

    _has_emptied_log = False

    @classmethod
    def open(cls, path: Path, *, immutable: bool = False) -> "MapConnection":
        """Connect to the file. An immutable connection ignores its log, and takes no locks."""
        path = path.resolve()
        with _connecting_lock:
            immutable = immutable or not _clear_stale_log(path)
            db = cls(
                path.as_uri() + ("?immutable=1" if immutable else ""),
                uri=True,
                timeout=_BUSY_TIMEOUT_MS / 1000,
                # Threads share connections, which Python's statement cache is not safe for.
                check_same_thread=False,
                cached_statements=0,
            )
            if not immutable:
                _connected_paths[db] = path
        return db

    def close(self) -> None:
        with _connecting_lock:
            super().close()
            _connected_paths.pop(self, None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the block's writes together, or none of them."""
        with self:
            self.execute("BEGIN IMMEDIATE")
            log_seal.renew(self)
            yield
        if not self._has_emptied_log:
            self._empty_log()

    def _empty_log(self) -> None:
        """Move the new seal into the file, so that no earlier copy of it fits the log any more."""
        # If a reader is in the way, the next transaction tries again.
        self.execute("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.OperationalError):
            is_busy, _, _ = self.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            self._has_emptied_log = not is_busy
        self.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")


def beside(path: Path, suffix: str) -> Path:
    """Return the path of a file that belongs to the map, such as its log."""
    return Path(f"{path.resolve()}{suffix}")


@contextmanager
def sole_access(path: Path) -> Iterator[BinaryIO]:
    """Open the map's file, and keep SQLite off it. Raise BlockingIOError if it is in use."""
    with _connecting_lock:
        if path.resolve() in _connected_paths.values():
            raise BlockingIOError
        with path.open("r+b") as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, _SHARED_LOCK_BYTES, _SHARED_LOCK_START)
            yield file


def _clear_stale_log(path: Path) -> bool:
    """Set a stale log aside. Return False if there is one that this process cannot move."""
    log = beside(path, LOG_SUFFIX)
    if not log.exists() or path in _connected_paths.values():
        return True
    try:
        with sole_access(path) as file:
            if log_seal.is_stale(log, file):
                beside(path, LOG_INDEX_SUFFIX).unlink(missing_ok=True)
                aside = log.replace(beside(path, STALE_LOG_SUFFIX))
                _log.warning(
                    "%s was replaced after a crash. The log of the earlier file is not applied, "
                    "and is now %s, which you may delete.",
                    path,
                    aside.name,
                )
    except (BlockingIOError, FileNotFoundError):
        # Whichever process has the map open, or has just closed it, has made this check.
        pass
    except OSError:
        with suppress(OSError), path.open("rb") as file:
            return not log_seal.is_stale(log, file)
    return True
