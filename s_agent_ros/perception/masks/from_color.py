"""Outlines from colour, for depth that is too rough to show where an object ends."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Mask, Pixels
from s_agent_ros.geometry.bbox import Bbox, bbox_slices, expand_bbox

# Background colours come from a margin of this share of the box's size, plus these pixels.
_SURROUNDINGS_SHARE = 0.25
_SURROUNDINGS_PX = 8
# A larger region is scaled down to this many cells for GrabCut.
_WORKING_CELLS = 8000
_GRABCUT_ITERATIONS = 2
_MIN_SAMPLE_CELLS = 20
# OpenCV requires this length for each of GrabCut's two colour models.
_COLOR_MODEL_SIZE = 65


def outlines_by_color(color: Pixels, bboxes: Sequence[Bbox], shape: tuple[int, ...]) -> Mask:
    """Segment with no model, by separating each box's colours from its surroundings'."""
    image: Any = cv2.resize(color, (shape[1], shape[0]), interpolation=cv2.INTER_AREA)
    cells_per_px = shape[1] / color.shape[1]
    outlines = np.zeros((len(bboxes), *shape), bool)
    for outline, bbox in zip(outlines, bboxes, strict=True):
        around = bbox_slices(expand_bbox(bbox, _SURROUNDINGS_SHARE, _SURROUNDINGS_PX), cells_per_px)
        outline[bbox_slices(expand_bbox(bbox, 0), cells_per_px)] = True
        if outline.sum() >= _MIN_SAMPLE_CELLS:
            outline[around] &= _grab_cut(image[around], outline[around])
    return outlines


def _grab_cut(image: Pixels, box: Mask) -> Mask:
    scale = min(1, np.sqrt(_WORKING_CELLS / box.size))
    size = [max(1, round(side * scale)) for side in box.shape[::-1]]
    full_labels = np.where(box, cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    labels = cv2.resize(full_labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    inside_count = np.count_nonzero(labels)
    if min(inside_count, labels.size - inside_count) < _MIN_SAMPLE_CELLS:
        return box
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    models = np.zeros((2, 1, _COLOR_MODEL_SIZE))
    # GrabCut's clustering is random, and a replay must give the same map each time.
    cv2.setRNGSeed(0)
    cv2.grabCut(
        small,
        labels,
        (0, 0, 0, 0),
        models[0],
        models[1],
        _GRABCUT_ITERATIONS,
        cv2.GC_INIT_WITH_MASK,
    )
    foreground = (labels == cv2.GC_PR_FGD).astype(np.uint8)
    return cv2.resize(foreground, box.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0
