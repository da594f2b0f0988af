"""Colours that follow from a name, and so stay the same in every picture."""

import colorsys
import zlib

from s_agent_ros.memory.scene.objects import UNKNOWN

UNKNOWN_COLOR = (0.6, 0.56, 0.5)
"""The neutral colour of unknown objects, as red, green and blue from 0 to 1."""
DOORWAY_COLOR = (0.0, 0.65, 0.35)


def color_of(name: str) -> tuple[int, int, int]:
    """Return the name's colour as red, green and blue, each from 0 to 255.

    The name is a class or an object's id.
    """
    if UNKNOWN in (name, name.rpartition("_")[0]):
        channels = [255 * share for share in UNKNOWN_COLOR]
    else:
        channels = list(colorsys.hsv_to_rgb(zlib.crc32(name.encode()) / 2**32, 0.75, 210))
    red, green, blue = map(round, channels)
    return red, green, blue
