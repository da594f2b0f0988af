"""A map as a question meets it: a snapshot to read, and a way to add what it learns."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Protocol

from s_agent_ros.errors import InputError
from s_agent_ros.memory.scene import Scene
from s_agent_ros.memory.store import SceneStore, read_scene

_log = logging.getLogger(__name__)

Change = Callable[[SceneStore], None]


class MapAccess(Protocol):
    path: Path

    def scene(self) -> Scene: ...

    def apply(self, change: Change) -> None:
        """Returns once `scene` shows the change."""


class StoredMap:
    """For a process that does not map. It is the map's writer only while it makes a change."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._scene = read_scene(path)
        self._draft: SceneStore | None = None

    def scene(self) -> Scene:
        return self._scene

    def apply(self, change: Change) -> None:
        if self._draft is None:
            try:
                store = SceneStore(self.path)
            except InputError as error:
                _log.warning("What this search finds is not stored. %s", error)
                self._draft = SceneStore(self.path, draft=True)
            else:
                with closing(store):
                    return self._apply(change, store)
        return self._apply(change, self._draft)

    def _apply(self, change: Change, store: SceneStore) -> None:
        change(store)
        self._scene = store.scene()

    def close(self) -> None:
        if self._draft:
            self._draft.close()
