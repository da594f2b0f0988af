"""Colours that follow from a name, and so stay the same in every picture."""

import colorsys
import zlib


def color_of(name: str) -> tuple[int, int, int]:
    hue = zlib.crc32(name.encode()) / 2**32
    red, green, blue = (round(it) for it in colorsys.hsv_to_rgb(hue, 0.75, 210))
    return red, green, blue
