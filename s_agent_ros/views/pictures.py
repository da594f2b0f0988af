"""Saving a drawing of a map."""

import io
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from matplotlib.figure import Figure

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.memory.map_file import open_map, storage_errors
from s_agent_ros.memory.scene import Scene
from s_agent_ros.memory.store import read_scene
from s_agent_ros.sensors.codecs import decode_color_file

_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


def save_picture(map_path: Path, draw: Callable[[Scene, Keyframes], Figure], path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"The picture's name, {path}, must end in {', '.join(_SUFFIXES)}.")
    with closing(open_map(map_path)) as db, storage_errors(map_path):
        figure = draw(read_scene(map_path), Keyframes(db))
    try:
        figure.savefig(path, bbox_inches="tight")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def pixels_of(figure: Figure) -> Pixels:
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight")
    return decode_color_file(file.getvalue())
