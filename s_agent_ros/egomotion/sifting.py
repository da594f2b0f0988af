"""Choosing the shots of a video that show something new, and saying why if none does."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.limits import MAX_FOOTAGE_IMAGES
from s_agent_ros.sensors.codecs.images import encode_jpeg
from s_agent_ros.sensors.drops import DropCounts
from s_agent_ros.sensors.footage import Shot

BLANK = "too little texture to place the camera"
MIN_STILLS = 3

_LONG_SIDE_PX = 320
_MAX_CORNERS, _MIN_CORNERS, _CORNER_SPACING_PX = 200, 12, 6
_MIN_CORNER_STRENGTH = 2e-4
"""Well above what a camera's noise and compression make of a plain wall."""
_NEW_VIEW_SHARE = 0.04
"""Of the image's long side, by which its corners have moved."""
_STILL_PX, _STILL_SHARE = 1.0, 0.25
_JPEG_QUALITY = 95


class Still(NamedTuple):
    stamp_ns: int
    jpeg: bytes
    size: tuple[int, int]
    original_width: int
    lens: str


def sift(shots: Iterable[Shot], source: Path, drops: DropCounts, *, is_video: bool) -> list[Still]:
    new_view_px = _LONG_SIDE_PX * _NEW_VIEW_SHARE if is_video else _STILL_PX
    stills: list[Still] = []
    last: tuple[Pixels, Floats] | None = None
    textured_count = 0
    for shot in shots:
        gray = _small_gray(shot.color)
        if len(corners := _corners(gray)) < _MIN_CORNERS:
            drops.note(BLANK)
            continue
        textured_count += 1
        if last and _motion_px(*last, gray) <= new_view_px:
            continue
        last, (height, width, _) = (gray, corners), shot.color.shape
        jpeg = encode_jpeg(shot.color, _JPEG_QUALITY)
        stills.append(Still(shot.stamp_ns, jpeg, (width, height), shot.original_width, shot.lens))
        if len(stills) > MAX_FOOTAGE_IMAGES:
            raise InputError(f"{source} is over the limit of {MAX_FOOTAGE_IMAGES} views. Cut it.")
    if len(stills) < MIN_STILLS:
        raise InputError(f"{source} cannot be mapped: {_why_so_few(textured_count, drops)}")
    return stills


def _why_so_few(textured_count: int, drops: DropCounts) -> str:
    if drops[BLANK] > textured_count:
        return (
            "its images have too little texture, as of a blank wall or a dark room, so the "
            "camera's motion cannot be found. Keep furniture and the floor in view."
        )
    if textured_count >= MIN_STILLS:
        return (
            "the camera never moves, and depth takes views from different places. Walk around "
            "the things, sideways to them."
        )
    causes = "".join(f" Left out: {reason} ({count})." for reason, count in drops.most_common(3))
    return f"it takes {MIN_STILLS} usable images or more, and has {textured_count}.{causes}"


def _small_gray(color: Pixels) -> Pixels:
    size = [max(1, side * _LONG_SIDE_PX // max(color.shape)) for side in color.shape[1::-1]]
    small = cv2.resize(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 0.8), np.uint8)


def _corners(gray: Pixels) -> Floats:
    is_strong = (cv2.cornerMinEigenVal(gray, 3) > _MIN_CORNER_STRENGTH).astype(np.uint8)
    corners = cv2.goodFeaturesToTrack(gray, _MAX_CORNERS, 1e-3, _CORNER_SPACING_PX, mask=is_strong)
    return np.empty((0, 2)) if corners is None else np.asarray(corners, np.float32).reshape(-1, 2)


def _motion_px(earlier: Pixels, corners: Floats, gray: Pixels) -> float:
    """The median corner's, or 0 if many stay put, as when someone walks past a fixed camera."""
    if earlier.shape != gray.shape:
        return np.inf
    now, is_found, _ = cv2.calcOpticalFlowPyrLK(earlier, gray, corners, np.empty(0))
    moves_px = np.where(is_found.ravel(), np.linalg.norm(now - corners, axis=1), np.inf)
    return 0 if np.mean(moves_px < _STILL_PX) > _STILL_SHARE else float(np.median(moves_px))
