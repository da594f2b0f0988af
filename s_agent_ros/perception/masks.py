"""Masks from depth: which surfaces inside a detection's box are the thing itself."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.bbox import Bbox, bbox_area, grown
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.cloud import clusters
from s_agent_ros.perception.floor import floor_cells
from s_agent_ros.perception.observation import Detection, Sighting
from s_agent_ros.perception.surfaces import Surfaces
from s_agent_ros.perception.vocabulary import Thing, Vocabulary
from s_agent_ros.perception.walls import with_walls_joined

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


def masked_sightings(
    detections: Sequence[Detection],
    surfaces: Surfaces,
    intrinsics: Intrinsics,
    floor_z_m: float | None,
    vocabulary: Vocabulary,
) -> tuple[Sighting, ...]:
    """The detections that depth shows enough of, each with its mask."""
    if not detections:
        return ()
    patches = surfaces.patches(surfaces.valid & ~floor_cells(surfaces, floor_z_m))
    masker = _Masker(surfaces, with_walls_joined(patches, surfaces), intrinsics)
    masked = [
        Sighting(detection.bbox, detection.scores, mask)
        for detection in detections
        if (mask := masker.mask(detection.bbox, vocabulary.thing(detection.label))) is not None
    ]
    own = (_without_nested(it, masked, masker, vocabulary) for it in masked)
    return tuple(sighting for sighting in own if sighting)


class _Masker:
    def __init__(self, surfaces: Surfaces, patches: Ints, intrinsics: Intrinsics) -> None:
        self._surfaces = surfaces
        self._patches = patches
        self._patch_sizes = np.bincount(patches.ravel())
        self._cells_per_px = patches.shape[1] / intrinsics.width
        self._focal_px = intrinsics.fx

    def mask(self, bbox: Bbox, thing: Thing, taken: Mask | None = None) -> Mask | None:
        box = self._region(grown(bbox, 0))
        own = self._enclosed_patches(self._region(grown(bbox, _BOX_SLACK_SHARE, _BOX_SLACK_PX)))
        own = own if taken is None else own & ~taken
        mask = self._main_cluster(own, bbox)
        if thing.compact and mask.any():
            mask = self._main_cluster(self._main_slab(mask, bbox), bbox)
        # A poster, a sheet of paper or part of a table top is no patch of its own.
        flat = self._covering_patch(box)
        if flat is not None and not (flat & own).any() and min(_spans(mask, box)) < _MIN_SPAN:
            mask = self._main_cluster(flat | (own & box), bbox)
        # Where most of a box has no depth, the rest tends to be something other than the thing.
        holes = np.sum(box & ~self._surfaces.valid)
        is_enough = mask.sum() >= max(_MIN_CELLS, _MIN_COVER * box.sum(), _MIN_PER_HOLE * holes)
        # Something in front of the thing, or behind it, seldom spans the thing's box.
        return mask if is_enough and max(_spans(mask, box)) >= _MIN_SPAN else None

    def _region(self, edges_px: Floats) -> Mask:
        left, top, right, bottom = np.rint(edges_px * self._cells_per_px).astype(int).clip(0)
        region = np.zeros(self._patches.shape, bool)
        region[top:bottom, left:right] = True
        return region

    def _sizes_within(self, region: Mask) -> Ints:
        sizes = np.bincount(self._patches[region], minlength=len(self._patch_sizes))
        sizes[0] = 0
        return sizes

    def _enclosed_patches(self, region: Mask) -> Mask:
        """The wall behind a thing and the table under it run on beyond its box. It does not."""
        is_enclosed = self._sizes_within(region) > _OWN_PATCH_INSIDE * self._patch_sizes
        return is_enclosed[self._patches] & region

    def _covering_patch(self, box: Mask) -> Mask | None:
        sizes = self._sizes_within(box)
        covers = sizes.max() > _FLAT_COVER * box.sum()
        return (self._patches == sizes.argmax()) & box if covers else None

    def _main_cluster(self, cells: Mask, bbox: Bbox) -> Mask:
        """The piece that holds together in 3D and fills most of the middle of the box."""
        if not cells.any():
            return cells
        size_m = float(np.hypot(*self._sides_m(cells, bbox)))
        pieces = clusters(self._surfaces.points[cells], max(0.03, _CLUSTER_GAP_SHARE * size_m))
        mask = np.zeros_like(cells)
        mask[cells] = pieces == np.bincount(pieces, self._centrality(cells, bbox)).argmax()
        return mask

    def _main_slab(self, cells: Mask, bbox: Bbox) -> Mask:
        """The cells within the fullest stretch of range that is as deep as the box is wide."""
        width_m, height_m = self._sides_m(cells, bbox)
        slab_m = max(_SLAB_PER_WIDTH * width_m, _SLAB_PER_HEIGHT * height_m)
        ranges_m = np.linalg.norm((self._surfaces.points - self._surfaces.eye)[..., :2], axis=2)
        order = np.argsort(ranges_m[cells])
        starts_m = ranges_m[cells][order]
        totals = np.concatenate([[0], np.cumsum(self._centrality(cells, bbox)[order])])
        within = totals[np.searchsorted(starts_m, starts_m + slab_m)] - totals[:-1]
        start_m = starts_m[within.argmax()]
        return cells & (ranges_m >= start_m) & (ranges_m <= start_m + slab_m)

    def _sides_m(self, cells: Mask, bbox: Bbox) -> Floats:
        sides_px = np.subtract(bbox[2:], bbox[:2])
        return sides_px / self._focal_px * float(np.median(self._surfaces.depth_m[cells]))

    def _centrality(self, cells: Mask, bbox: Bbox) -> Floats:
        left, top, right, bottom = np.array(bbox) * self._cells_per_px
        rows, columns = np.nonzero(cells)
        off_center = np.hypot(
            (columns - (left + right) / 2) / (right - left),
            (rows - (top + bottom) / 2) / (bottom - top),
        )
        return np.exp(-4 * off_center**2)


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
        is_credible = (
            other.score > _NESTED_SCORE * sighting.score or other.mask.sum() < _TINY * size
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
