"""The conversion of a drawing into a file or into pixels."""

import io
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.storage.reader import read_scene_and_keyframes
from s_agent_ros.support.user_files import check_suffix, write_file
from s_agent_ros.views import PICTURE_SUFFIXES


def save_picture(map_path: Path, draw: Callable[[Scene, Keyframes], Figure], path: Path) -> None:
    """Open the map, draw it with `draw`, and save the figure in the format of the path's suffix."""
    check_suffix(path, PICTURE_SUFFIXES)
    with read_scene_and_keyframes(map_path) as (scene, keyframes):
        figure = draw(scene, keyframes)
    file = io.BytesIO()
    figure.savefig(file, format=path.suffix[1:].lower(), bbox_inches="tight")
    write_file(path, file.getvalue())
