"""Masks from depth: which surfaces inside a detection's box are the thing itself."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.bbox import Bbox, bbox_area, cells_of, grown
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.cloud import clusters
from s_agent_ros.perception.observation import Detection, Sighting
from s_agent_ros.perception.planes.floor import floor_cells
from s_agent_ros.perception.planes.surfaces import Surfaces
from s_agent_ros.perception.planes.walls import with_walls_joined
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary

_BOX_SLACK_SHARE, _BOX_SLACK_PX = 0.04, 4
_OWN_PATCH_INSIDE = 0.75
_FLAT_COVER = 0.6
_MIN_COVER = 0.06
_MIN_PER_HOLE = 0.4
_MIN_SPAN = 0.7
_MIN_CELLS = 20
_CLUSTER_GAP_SHARE = 0.06
_NESTED_AREA, _NESTED_SCORE, _TINY = 0.65, 0.7, 0.08
_MIN_REMAINDER = 0.3
_SLAB_PER_WIDTH, _SLAB_PER_HEIGHT = 1.1, 0.55

_Cells = tuple[slice, slice]


def masked_sightings(
    detections: Sequence[Detection],
    surfaces: Surfaces,
    intrinsics: Intrinsics,
    floor_z_m: float | None,
    vocabulary: Vocabulary,
    outlines: Mask | None = None,
) -> tuple[Sighting, ...]:
    """The detections that depth shows enough of, each with its mask.

    `outlines` holds a segmenter's mask for each, to start from in place of depth's patches.
    """
    if not detections:
        return ()
    patches = surfaces.patches(surfaces.valid & ~floor_cells(surfaces, floor_z_m))
    masker = _Masker(surfaces, with_walls_joined(patches, surfaces), intrinsics)
    masked = []
    for number, it in enumerate(detections):
        outline = None if outlines is None else outlines[number]
        if (mask := masker.mask(it.bbox, vocabulary.thing(it.label), outline=outline)) is not None:
            masked.append(Sighting(it.bbox, it.scores, mask))
    own = (_without_nested(it, masked, masker, vocabulary) for it in masked)
    return tuple(sighting for sighting in own if sighting)


class _Masker:
    def __init__(self, surfaces: Surfaces, patches: Ints, intrinsics: Intrinsics) -> None:
        x, y, _ = np.moveaxis(surfaces.points, -1, 0) - surfaces.eye[:, None, None]
        self.surfaces = surfaces
        self.ranges_m = np.sqrt(x * x + y * y)
        self.patches = patches
        self.patch_sizes = np.bincount(patches.ravel())
        self.cells_per_px = patches.shape[1] / intrinsics.width
        self.focal_px = intrinsics.fx

    def mask(
        self, bbox: Bbox, thing: ObjectClass, taken: Mask | None = None, outline: Mask | None = None
    ) -> Mask | None:
        window = cells_of(grown(bbox, _BOX_SLACK_SHARE, _BOX_SLACK_PX), self.cells_per_px)
        taken, outline = (None if it is None else it[window] for it in (taken, outline))
        part = _Window(self, window, bbox).mask(thing, taken, outline)
        if part is None:
            return None
        mask = np.zeros(self.patches.shape, bool)
        mask[window] = part
        return mask


class _Window:
    """The cells in and just around one box. Every mask here has their shape."""

    def __init__(self, image: _Masker, window: _Cells, bbox: Bbox) -> None:
        self._image = image
        self._bbox = bbox
        self._corner = window[1].start, window[0].start
        self._patches = image.patches[window]
        self._points = np.moveaxis(image.surfaces.points[window], -1, 0)
        self._depth_m = image.surfaces.depth_m[window]
        self._ranges_m = image.ranges_m[window]
        box = np.zeros(image.patches.shape, bool)
        box[cells_of(grown(bbox, 0), image.cells_per_px)] = True
        self._box = box[window]

    def mask(self, thing: ObjectClass, taken: Mask | None, outline: Mask | None) -> Mask | None:
        box = self._box
        own = self._enclosed_patches() if outline is None else outline & (self._patches > 0)
        own = own if taken is None else own & ~taken
        mask = self._main_cluster(own)
        if thing.compact and mask.any():
            mask = self._main_cluster(self._main_slab(mask))
        # A poster, a sheet of paper or part of a table top is no patch of its own.
        flat = self._covering_patch() if outline is None else None
        if flat is not None and not (flat & own).any() and min(_spans(mask, box)) < _MIN_SPAN:
            mask = self._main_cluster(flat | (own & box))
        # Where most of a box has no depth, the rest tends to be something other than the thing.
        holes = np.sum(box & np.isnan(self._depth_m))
        is_enough = mask.sum() >= max(_MIN_CELLS, _MIN_COVER * box.sum(), _MIN_PER_HOLE * holes)
        # Something in front of the thing, or behind it, seldom spans the thing's box.
        return mask if is_enough and max(_spans(mask, box)) >= _MIN_SPAN else None

    def _enclosed_patches(self) -> Mask:
        """The wall behind a thing and the table under it run on beyond its box. It does not."""
        sizes = self._sizes_of(self._patches.ravel())
        return (sizes > _OWN_PATCH_INSIDE * self._image.patch_sizes)[self._patches]

    def _covering_patch(self) -> Mask | None:
        sizes = self._sizes_of(self._patches[self._box])
        covers = sizes.max() > _FLAT_COVER * self._box.sum()
        return (self._patches == sizes.argmax()) & self._box if covers else None

    def _sizes_of(self, patches: Ints) -> Ints:
        sizes = np.bincount(patches, minlength=len(self._image.patch_sizes))
        sizes[0] = 0
        return sizes

    def _main_cluster(self, cells: Mask) -> Mask:
        """The piece that holds together in 3D and fills most of the middle of the box."""
        if not cells.any():
            return cells
        size_m = float(np.hypot(*self._sides_m(cells)))
        points = np.array([axis[cells] for axis in self._points]).T
        pieces = clusters(points, max(0.03, _CLUSTER_GAP_SHARE * size_m))
        mask = np.zeros_like(cells)
        mask[cells] = pieces == np.bincount(pieces, self._centrality[cells]).argmax()
        return mask

    def _main_slab(self, cells: Mask) -> Mask:
        """The cells within the fullest stretch of range that is as deep as the box is wide."""
        width_m, height_m = self._sides_m(cells)
        slab_m = max(_SLAB_PER_WIDTH * width_m, _SLAB_PER_HEIGHT * height_m)
        ranges_m = self._ranges_m
        order = np.argsort(ranges_m[cells])
        starts_m = ranges_m[cells][order]
        totals = np.concatenate([[0], np.cumsum(self._centrality[cells][order])])
        within = totals[np.searchsorted(starts_m, starts_m + slab_m)] - totals[:-1]
        start_m = starts_m[within.argmax()]
        return cells & (ranges_m >= start_m) & (ranges_m <= start_m + slab_m)

    def _sides_m(self, cells: Mask) -> Floats:
        sides_px = np.subtract(self._bbox[2:], self._bbox[:2])
        return sides_px / self._image.focal_px * float(np.median(self._depth_m[cells]))

    @cached_property
    def _centrality(self) -> Floats:
        corners = np.reshape(self._bbox, (2, 2)) * self._image.cells_per_px - self._corner
        across, down = (
            np.exp(-4 * ((np.arange(count) - (low + high) / 2) / (high - low)) ** 2)
            for count, low, high in zip(self._box.shape[::-1], *corners, strict=True)
        )
        return np.outer(down, across)


def _spans(mask: Mask, box: Mask) -> list[float]:
    """The shares of the box's columns and of its rows that the mask reaches."""
    return [float(mask.any(axis).sum() / max(1, box.any(axis).sum())) for axis in (0, 1)]


def _without_nested(
    sighting: Sighting, others: Sequence[Sighting], masker: _Masker, vocabulary: Vocabulary
) -> Sighting | None:
    """Leave out the things on or before it: a bowl is no part of a table, nor is a chair."""
    thing = vocabulary.thing(sighting.label)
    size, taken = sighting.mask.sum(), np.zeros_like(sighting.mask)
    for other in others:
        is_smaller = bbox_area(other.bbox) < _NESTED_AREA * bbox_area(sighting.bbox)
        # Chairs that are drawn up to a table fill most of its box.
        is_drawn_up = thing.flat_top and vocabulary.thing(other.label).front == "seat"
        # A large part with a weak score is more likely the thing's own arm or door.
        is_credible = other.score > _NESTED_SCORE * sighting.score or (
            np.count_nonzero(other.mask) < _TINY * size
        )
        is_other = other.label not in (sighting.label, *thing.parts)
        if (is_smaller or is_drawn_up) and is_credible and is_other:
            taken |= other.mask
    if (rest := sighting.mask & ~taken).sum() > _MIN_REMAINDER * size:
        return replace(sighting, mask=rest)
    if not thing.flat_top:
        return sighting
    behind = masker.mask(sighting.bbox, thing, taken)
    return None if behind is None else replace(sighting, mask=behind)
