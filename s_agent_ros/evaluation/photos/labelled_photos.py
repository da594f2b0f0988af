"""Reading a folder of photos, each with a text file of its labelled boxes."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.sensors.footage import photos_in, read_photo
from s_agent_ros.support.user_files import read_text
from s_agent_ros.vocabulary.vocabulary import plain_name


class LabelledBox(NamedTuple):
    """One line of a box file."""

    name: str
    edges_px: tuple[float, ...]
    """The left, top, right and bottom edges, in the upright photo at its full size."""


@dataclass(frozen=True)
class LabelledPhoto:
    """A photo's file, and the boxes in it."""

    path: Path
    boxes: tuple[LabelledBox, ...]

    def load(self) -> tuple[Pixels, Floats]:
        """Return the image, scaled down if it is large, and the boxes' edges in its pixels."""
        try:
            image = read_photo(self.path, stamp_ns=0)
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(f"{self.path} is damaged, no image, or too large.") from error
        height, width, _ = image.color.shape
        edges = np.reshape([box.edges_px for box in self.boxes], (-1, 4))
        edges = (edges * width / image.original_width).clip(0, [width, height] * 2)
        if np.any(edges[:, 2:] <= edges[:, :2]):
            raise InputError(f"A box of {self.path} lies outside the photo.")
        return image.color, edges


def read_labelled_photos(folder: Path) -> list[LabelledPhoto]:
    """Read the boxes of each photo that has a box file.

    The photos are in `images` and the box files in `ground-truth`, or both are in `folder` itself.
    """
    images, truths = (
        folder / name if (folder / name).is_dir() else folder for name in ("images", "ground-truth")
    )
    box_files = {path: truths / f"{path.stem}.txt" for path in photos_in(images)}
    photos = [
        LabelledPhoto(path, _read_boxes(box_file))
        for path, box_file in box_files.items()
        if box_file.is_file()
    ]
    if not photos:
        raise InputError(f"{images} holds no photo with a box file NAME.txt in {truths}.")
    return photos


def _read_boxes(path: Path) -> tuple[LabelledBox, ...]:
    boxes = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            boxes.append(_parse_box(line))
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}: expected 'class left top right bottom', in pixels."
            ) from error
    return tuple(boxes)


def _parse_box(line: str) -> LabelledBox:
    name, *numbers = line.rsplit(maxsplit=4)
    left, top, right, bottom = map(float, numbers)
    # A side of under a pixel also reveals a file that gives shares of the image, as YOLO's do.
    if not (1 <= right - left < math.inf and 1 <= bottom - top < math.inf):
        raise ValueError("The box is empty.")
    return LabelledBox(plain_name(name), (left, top, right, bottom))
