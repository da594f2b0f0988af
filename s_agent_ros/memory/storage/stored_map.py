"""A map as the agent uses it: a snapshot to read, and a way to store what a search finds."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Protocol, TypeVar

from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.snapshots import Snapshots
from s_agent_ros.memory.storage.map_file import StorageError
from s_agent_ros.memory.storage.reader import MapReader, read_scene
from s_agent_ros.memory.storage.writer import open_map

_log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")


class MapAccess(Protocol):
    """What the agent needs of a map, whether or not this process is also mapping."""

    path: Path

    @property
    def is_held(self) -> bool:
        """Whether this process has the map open, so that `apply` is quick and takes no lock."""

    def scene(self) -> Scene: ...

    def private_copy(self) -> AbstractContextManager[SceneMap]:
        """Return a map that mapping does not change, for a search to read at its leisure."""

    def apply(self, change: Callable[[SceneMap], Outcome]) -> Outcome:
        """Run `change` on the map itself, and return once `scene` shows it."""


@contextmanager
def frozen_copy(path: Path) -> Iterator[SceneMap]:
    """Load the map as it is now. Its keyframes stay readable even if mapping evicts them."""
    with closing(MapReader(path)) as reader, reader.frozen():
        yield SceneMap(reader)


class StoredMap:
    """Access to a map file outside ROS.

    It takes the write lock for each change, unless it was given the map that this process has
    open. Where the file cannot be changed, it keeps changes in memory until it is closed.
    """

    def __init__(self, path: Path, scene_map: SceneMap | None = None) -> None:
        self.path = path
        self._resources = ExitStack()
        self._snapshots = Snapshots()
        self._map: SceneMap | None = None
        if scene_map:
            self._follow(scene_map)
        else:
            self._snapshots.latest = read_scene(path)

    @property
    def is_held(self) -> bool:
        return self._map is not None

    def scene(self) -> Scene:
        return self._snapshots.latest

    def private_copy(self) -> AbstractContextManager[SceneMap]:
        # No other thread changes a map that this object holds.
        return nullcontext(self._map) if self._map else frozen_copy(self.path)

    def apply(self, change: Callable[[SceneMap], Outcome]) -> Outcome:
        if self._map:
            return change(self._map)
        try:
            with open_map(self.path) as scene_map:
                outcome = change(scene_map)
                self._snapshots.latest = scene_map.snapshot()
                return outcome
        except StorageError as error:
            _log.warning("What this search finds is not stored. %s", error)
        unsaved = SceneMap(self._resources.enter_context(closing(MapReader(self.path))))
        self._follow(unsaved)
        return change(unsaved)

    def close(self) -> None:
        self._resources.close()

    def _follow(self, scene_map: SceneMap) -> None:
        self._map = scene_map
        scene_map.subscribe(self._snapshots.update)
