"""`s-agent scale`."""

import re
from enum import Enum
from typing import Annotated

import typer

from s_agent_ros.cli.options import ConfigPath, MapPath
from s_agent_ros.errors import InputError
from s_agent_ros.memory.edits.scaling import set_scale
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.settings import load_settings
from s_agent_ros.support.terminal import echo
from s_agent_ros.tools.wording.units import METRES_PER_UNIT


class SideName(str, Enum):
    """The side of an object whose length the user knows."""

    LENGTH = "length"
    HEIGHT = "height"


def scale_command(
    thing: Annotated[str, typer.Argument(help="An object's id or class, or `camera`.")],
    side: Annotated[SideName, typer.Argument(help="length is the longest side.")],
    amount: Annotated[list[str], typer.Argument(help="In metres, or as in 204 cm or 6.7 ft.")],
    map_path: MapPath,
    config: ConfigPath = None,
) -> None:
    """Give a map of a video or of photos its scale, from one length that you know."""
    length_m = _parse_length_m(" ".join(amount))
    settings = load_settings(config)
    vocabulary = settings.vocabulary()
    provenance = set_scale(map_path, thing, side.value, length_m, vocabulary, settings.memory)
    echo(
        f"The map is now in metres, by {provenance.known_length}. "
        f"Its lengths are good to about {provenance.scale_error:.0%}."
    )
    objects = read_scene(map_path).confirmed_objects
    if objects:
        largest = max(objects, key=lambda item: item.box.extent.max())
        echo(f"As a check: {largest.object_id} is {largest.box.extent.max():.2f} m long.")


def _parse_length_m(text: str) -> float:
    metres_per_unit = {str(unit): metres for unit, metres in METRES_PER_UNIT.items()}
    # A number without a unit is in metres.
    metres_per_unit[""] = 1
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([a-z]*)", text.strip().lower())
    if not match or match[2] not in metres_per_unit:
        raise InputError(
            f"'{text}' is not a length. Give a number, with a point for decimals, and at most "
            f"one of {', '.join(METRES_PER_UNIT)}."
        )
    return float(match[1]) * metres_per_unit[match[2]]
