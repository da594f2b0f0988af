"""Colours that follow from a name, and so stay the same in every picture."""

import colorsys
import zlib


def color_of(name: str) -> tuple[int, int, int]:
    """Return the name's colour as red, green and blue, each from 0 to 255."""
    hue = zlib.crc32(name.encode()) / 2**32
    red, green, blue = (round(channel) for channel in colorsys.hsv_to_rgb(hue, 0.75, 210))
    return red, green, blue
