"""Outlines from colour, for depth that is too rough to show where a thing ends."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Mask, Pixels
from s_agent_ros.geometry.bbox import Bbox, cells_of, grown

_SURROUNDINGS_SHARE, _SURROUNDINGS_PX = 0.25, 8
_WORKING_CELLS = 8000
_ROUNDS = 2
_MIN_SAMPLES = 20
_COLOR_MODEL_SIZE = 65


def outlines_by_color(color: Pixels, bboxes: Sequence[Bbox], shape: tuple[int, ...]) -> Mask:
    """A Segmenter that needs no model: GrabCut parts each box's colours from those around it."""
    image: Any = cv2.resize(color, (shape[1], shape[0]), interpolation=cv2.INTER_AREA)
    cells_per_px = shape[1] / color.shape[1]
    outlines = np.zeros((len(bboxes), *shape), bool)
    for outline, bbox in zip(outlines, bboxes, strict=True):
        around = cells_of(grown(bbox, _SURROUNDINGS_SHARE, _SURROUNDINGS_PX), cells_per_px)
        outline[cells_of(grown(bbox, 0), cells_per_px)] = True
        if outline.sum() >= _MIN_SAMPLES:
            outline[around] &= _cut(image[around], outline[around])
    return outlines


def _cut(image: Pixels, box: Mask) -> Mask:
    scale = min(1, np.sqrt(_WORKING_CELLS / box.size))
    size = [max(1, round(side * scale)) for side in box.shape[::-1]]
    labels = np.where(box, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    beliefs = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    inside_count = np.count_nonzero(beliefs)
    if min(inside_count, beliefs.size - inside_count) < _MIN_SAMPLES:
        return box
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    models = np.zeros((2, 1, _COLOR_MODEL_SIZE))
    # Its clustering is random, and a replay must give the same map each time.
    cv2.setRNGSeed(0)
    cv2.grabCut(small, beliefs, (0, 0, 0, 0), models[0], models[1], _ROUNDS, cv2.GC_INIT_WITH_MASK)
    thing = (beliefs == cv2.GC_PR_FGD).astype(np.uint8)
    return cv2.resize(thing, box.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0
