"""Reading footage: a video or a folder of photos, which has no depth, poses or calibration."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.limits import MAX_FOOTAGE_IMAGES, MAX_PHOTO_PIXELS, MAX_VIDEO_S, check_image_size
from s_agent_ros.sensors.drops import DropCounts
from s_agent_ros.sensors.frame import NS_PER_S

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm", ".mpg", ".mpeg", ".3gp", ".wmv")
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif")

_MAX_LONG_SIDE_PX = 960


class FootageImage(NamedTuple):
    """One photo, or one image of a video."""

    stamp_ns: int
    color: Pixels
    """The image, turned upright and scaled down if it was large."""
    original_width: int
    lens: str = ""
    """A key that is equal for photos taken through the same lens at the same zoom."""


def is_video(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in VIDEO_SUFFIXES


def photos_in(folder: Path) -> list[Path]:
    """Return the folder's photos sorted by name, with IMG_2 before IMG_10."""

    def natural_order(path: Path) -> list[object]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if part.isdecimal() else part for part in parts]

    paths = [
        path
        for path in folder.glob("*")
        if path.suffix.lower() in PHOTO_SUFFIXES and not path.name.startswith(".")
    ]
    return sorted(paths, key=natural_order)


class Photos:
    """The images of a folder of photos, which are given stamps one second apart."""

    def __init__(self, folder: Path, drops: DropCounts) -> None:
        self._paths, self._drops = photos_in(folder), drops
        self.count = len(self._paths)
        if self.count > MAX_FOOTAGE_IMAGES:
            raise InputError(f"{folder} is over the limit of {MAX_FOOTAGE_IMAGES} photos.")

    def __iter__(self) -> Iterator[FootageImage]:
        for number, path in enumerate(self._paths):
            try:
                yield read_photo(path, number * NS_PER_S)
            except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
                is_heif = path.suffix.lower() in (".heic", ".heif")
                self._drops.add(
                    "HEIC cannot be read; export the photos as JPEG"
                    if is_heif
                    else f"{path.name} is damaged, no image, or over the size limit"
                )


class Video:
    """The images of a video file, stamped with their times in the video."""

    def __init__(self, path: Path, drops: DropCounts) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        # The path is made absolute, or FFmpeg would take a name with a colon in it for a URL.
        self._video = video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
        if not video.isOpened():
            raise InputError(f"{path} is damaged, or is no video that FFmpeg can decode.")
        # Some versions of OpenCV leave a phone's upright video on its side.
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        check_image_size(
            int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        )
        self.count, self._drops = max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT))), drops
        if self.count > MAX_VIDEO_S * video.get(cv2.CAP_PROP_FPS):
            raise InputError(f"{path} is over the limit of {MAX_VIDEO_S // 60} minutes. Cut it.")

    def __iter__(self) -> Iterator[FootageImage]:
        stamp_ns, read_count = -1, 0
        while True:
            has_image, bgr = self._video.read()
            if not has_image:
                break
            stamp_ns = max(stamp_ns + 1, round(self._video.get(cv2.CAP_PROP_POS_MSEC) * 1e6))
            read_count += 1
            color = cv2.cvtColor(_downscale(np.asarray(bgr, np.uint8)), cv2.COLOR_BGR2RGB)
            yield FootageImage(stamp_ns, np.asarray(color, np.uint8), bgr.shape[1])
        self._drops.add("the video cannot be decoded there", max(0, self.count - read_count))


def read_photo(path: Path, stamp_ns: int) -> FootageImage:
    with Image.open(path) as image:
        if image.width * image.height > MAX_PHOTO_PIXELS:
            raise Image.DecompressionBombError
        exif = image.getexif()
        focal_length = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLength)
        upright = ImageOps.exif_transpose(image).convert("RGB")
        lens = f"{exif.get(ExifTags.Base.Model)} {focal_length}"
    return FootageImage(stamp_ns, _downscale(np.asarray(upright)), upright.width, lens)


def _downscale(image: Pixels) -> Pixels:
    scale = _MAX_LONG_SIDE_PX / max(image.shape)
    if scale >= 1:
        return image
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
