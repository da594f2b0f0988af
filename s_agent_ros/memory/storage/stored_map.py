"""A map as a question meets it: a snapshot to read, and a way to add what it learns."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Protocol

from s_agent_ros.errors import InputError
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.storage.map_file import open_map, storage_errors
from s_agent_ros.memory.storage.store import SceneStore, read_scene

_log = logging.getLogger(__name__)

Change = Callable[[SceneStore], None]


class MapAccess(Protocol):
    path: Path

    def scene(self) -> Scene: ...

    def apply(self, change: Change) -> None:
        """Returns once `scene` shows the change."""


@contextmanager
def viewing(path: Path) -> Iterator[tuple[Scene, Keyframes]]:
    with closing(open_map(path)) as db, storage_errors(path):
        db.execute("BEGIN")
        yield read_scene(path), Keyframes(db)


class StoredMap:
    """Unless it is lent the map's writer, it is that only while it makes a change."""

    def __init__(self, path: Path, writer: SceneStore | None = None) -> None:
        self.path = path
        self._scene = read_scene(path)
        self._store = writer
        self._drafts = ExitStack()

    def scene(self) -> Scene:
        return self._scene

    def refresh(self) -> None:
        self._scene = self._store.scene() if self._store else read_scene(self.path)

    def apply(self, change: Change) -> None:
        if self._store is None:
            try:
                store = SceneStore(self.path)
            except InputError as error:
                _log.warning("What this search finds is not stored. %s", error)
                self._store = self._drafts.enter_context(closing(SceneStore(self.path, draft=True)))
            else:
                with closing(store):
                    return self._apply(change, store)
        return self._apply(change, self._store)

    def _apply(self, change: Change, store: SceneStore) -> None:
        change(store)
        self._scene = store.scene()

    def close(self) -> None:
        self._drafts.close()
