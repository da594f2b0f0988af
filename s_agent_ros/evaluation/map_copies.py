"""Finding the maps that are scored, and copying them so that scoring never changes one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from s_agent_ros.errors import InputError
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.edits.importing import import_objects
from s_agent_ros.memory.storage.map_file import copy_map
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_SUFFIXES = (".db", ".json")


def map_in_folder(folder: Path, name: str) -> Path:
    """Return the folder's map of this name, or else its object list."""
    paths = [folder / f"{name}{suffix}" for suffix in _SUFFIXES]
    for path in paths:
        if path.is_file():
            return path
    raise InputError(f"{folder} holds no {' or '.join(path.name for path in paths)}.")


@contextmanager
def temporary_map(source: Path, vocabulary: Vocabulary, config: MemoryConfig) -> Iterator[Path]:
    """Copy a map, or import an object list, into a file that lasts until the block ends."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "map.db"
        if source.suffix.lower() == ".json":
            import_objects(source, path, vocabulary, config)
        else:
            copy_map(source, path)
        yield path
