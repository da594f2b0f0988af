"""Checking an object's place by its colours, for the changes that depth cannot show.

Colours are logarithms, and are compared with those around them, so that a change of light or of
exposure cancels out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.memory.change.place_check import sample_points
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.history import PlaceState
from s_agent_ros.memory.tracking.track import Track

# This is added to each channel, so that the noise in dark pixels stays small.
_BLACK_LEVEL = 16
# The rows give lightness and two hues. Lightness weighs less, since shadows change it.
_COLOR_AXES = np.array([[0.7 / 3] * 3, [1, -1, 0], [0.5, 0.5, -1]])
# Colours that are further apart than this stand out from each other.
_MIN_CONTRAST = 0.22
# Nothing is concluded if the surroundings' own colour has changed by more than this.
_MAX_LIGHT_CHANGE = 0.6
_PALETTE_COLORS = 32
# Gloss and shading change with the direction of view, so two views must be from about one side.
_MIN_SAME_SIDE_COSINE = 0.6

# An object is flat if its points lie this near one plane, as a standard deviation.
_MAX_FLAT_SPREAD_M = 0.035
# A view shows a flat object's place if it measures, and hides, these shares of its points.
_MIN_SEEN_SHARE = 0.6
_MAX_HIDDEN_SHARE = 0.1
_MIN_IN_IMAGE_SHARE = 0.9
_MIN_PLACE_CELLS = 40
# The object is looked for this far around its place, which allows for the error of poses.
_SEARCH_REACH_M = 0.12
_SURROUND_WIDTH_M = 0.08
# A cell lies in a plane within this distance, plus an amount that grows with the squared range.
_PLANE_TOLERANCE_M = 0.012
_PLANE_TOLERANCE_PER_M2 = 0.003
_MIN_PLACE_IN_PLANE_SHARE = 0.85
_MIN_SURROUND_IN_PLANE_SHARE = 0.3
# This share of its place must have stood out from the surround for the object to be told by it.
_MIN_STANDING_OUT_SHARE = 0.25
# These are shares of the area that stood out, in which the object's colours are found now.
_MAX_FOUND_SHARE_IF_GONE = 0.2
_MIN_FOUND_SHARE_IF_THERE = 0.5

# A surface is another thing's if this share of its colours is this far from all the earlier ones.
_MIN_OTHER_COLOR_SHARE = 0.8
_MIN_OTHER_COLOR_DIFFERENCE = 0.35
_MIN_COMPARED_POINTS = 15
_SURROUNDINGS_STRIDE_CELLS = 8


class _Zones(NamedTuple):
    """The cells of one view at and around a flat object's place."""

    place: Mask
    searched: Mask
    surround: Mask


class _Plane(NamedTuple):
    center: Floats
    normal: Floats

    def cells_within(self, reach_m: float, cells: Mask, view: DepthView) -> Mask:
        within = cells & np.isfinite(view.depth_m)
        within[within] = np.abs((view.lift(cells) - self.center) @ self.normal) < reach_m
        return within


def is_flat(track: Track) -> bool:
    """Return whether the object is so thin that depth may take what is behind it for the object."""
    points = sample_points(track)
    return len(points) > 3 and np.linalg.eigvalsh(np.cov(points.T))[0] < _MAX_FLAT_SPREAD_M**2


def flat_place_state(
    track: Track, keyframe_id: int, view: DepthView, keyframes: Keyframes
) -> PlaceState | None:
    """Check a flat object's place in a keyframe, whose measured depth is `view`.

    The place is empty if it is one bare surface with its surround, from which the object stood out.
    """
    points = sample_points(track)
    visibility = view.visibility(points)
    if (
        visibility.in_image.mean() < _MIN_IN_IMAGE_SHARE
        or visibility.seen.mean() < _MIN_SEEN_SHARE
        or visibility.hidden.mean() > _MAX_HIDDEN_SHARE
    ):
        return None
    sighted_ids = [sighting.keyframe_id for sighting in track.best_sightings()]
    earlier_id = _from_same_side(sighted_ids, keyframe_id, track.center, keyframes)
    zones = _zones(points, view)
    if earlier_id is None or zones is None:
        return None

    # Depth must show one plane that runs through the place and on around it.
    range_m = float(np.linalg.norm(track.center - view.pose.position))
    tolerance_m = _PLANE_TOLERANCE_M + _PLANE_TOLERANCE_PER_M2 * range_m**2
    measured = view.lift(zones.place)
    if len(measured) < _MIN_SEEN_SHARE * zones.place.sum():
        return None
    plane = _Plane(measured.mean(axis=0), np.linalg.eigh(np.cov(measured.T))[1][:, 0])
    in_plane = plane.cells_within(tolerance_m, zones.place | zones.surround, view)
    if (
        in_plane[zones.place].sum() < _MIN_PLACE_IN_PLANE_SHARE * len(measured)
        or in_plane[zones.surround].mean() < _MIN_SURROUND_IN_PLANE_SHARE
    ):
        return None

    earlier_view = keyframes.depth(earlier_id)
    earlier_zones = _zones(points, earlier_view)
    if earlier_zones is None:
        return None
    # Two views' poses disagree a little, so the plane fits the other view less closely.
    earlier_surround = plane.cells_within(3 * tolerance_m, earlier_zones.surround, earlier_view)
    if not earlier_surround.any():
        return None

    def reachable(searched: Mask, depth: DepthView) -> Mask:
        without_depth = searched & np.isnan(depth.depth_m)
        return plane.cells_within(_SEARCH_REACH_M, searched, depth) | without_depth

    return _state_by_color(
        keyframes.grid_color(earlier_id),
        _Zones(
            earlier_zones.place, reachable(earlier_zones.searched, earlier_view), earlier_surround
        ),
        keyframes.grid_color(keyframe_id),
        _Zones(zones.place, reachable(zones.searched, view), zones.surround & in_plane),
    )


def has_other_colors(
    points: Floats, earlier_ids: Sequence[int], keyframe_id: int, keyframes: Keyframes
) -> bool | None:
    """Return whether a keyframe shows other colours on a surface than the earlier keyframes did.

    Return None if no earlier keyframe can be compared with it.
    """
    earlier_id = _from_same_side(earlier_ids, keyframe_id, points.mean(axis=0), keyframes)
    if earlier_id is None:
        return None
    around = keyframes.depth(earlier_id).sampled(_SURROUNDINGS_STRIDE_CELLS)
    is_beyond = (around < points.min(axis=0)) | (around > points.max(axis=0))
    earlier, now = _colors_in_both(points, (earlier_id, keyframe_id), keyframes)
    earlier_around, around_now = _colors_in_both(
        around[is_beyond.any(axis=1)], (earlier_id, keyframe_id), keyframes
    )
    if min(len(now), len(around_now)) < _MIN_COMPARED_POINTS:
        return None
    light_change = np.median(around_now - earlier_around, axis=0)
    if np.linalg.norm(light_change) > _MAX_LIGHT_CHANGE:
        return None
    # The light may have changed on the surface as it has around it, or not at all.
    differences = np.minimum(
        np.linalg.norm(now - earlier, axis=1), np.linalg.norm(now - light_change - earlier, axis=1)
    )
    shift = np.median(now, axis=0) - np.median(earlier, axis=0)
    # A pattern that is out of register differs at each point, but keeps its overall colour.
    overall = min(np.linalg.norm(shift), np.linalg.norm(shift - light_change))
    other_share = np.mean(differences > _MIN_OTHER_COLOR_DIFFERENCE)
    return bool(other_share >= _MIN_OTHER_COLOR_SHARE and overall > _MIN_OTHER_COLOR_DIFFERENCE)


def look_the_same(points: Floats, others: Floats, keyframe_id: int, keyframes: Keyframes) -> bool:
    """Return whether a keyframe shows two sets of its own points in about one colour."""
    depth, rgb = keyframes.depth(keyframe_id), keyframes.grid_color(keyframe_id)
    first, second = (
        np.median(_colors(rgb[depth.visibility(part).cells]), axis=0) for part in (points, others)
    )
    return bool(np.linalg.norm(first - second) < _MIN_OTHER_COLOR_DIFFERENCE)


def _state_by_color(
    earlier_rgb: Pixels, earlier: _Zones, rgb: Pixels, now: _Zones
) -> PlaceState | None:
    earlier_surround = np.median(_colors(earlier_rgb[earlier.surround]), axis=0)
    surround = np.median(_colors(rgb[now.surround]), axis=0)
    if np.linalg.norm(surround - earlier_surround) > _MAX_LIGHT_CHANGE:
        return None
    contrasts = _colors(earlier_rgb[earlier.place]) - earlier_surround
    stands_out = np.linalg.norm(contrasts, axis=1) > _MIN_CONTRAST
    if stands_out.mean() < _MIN_STANDING_OUT_SHARE:
        return None
    palette = contrasts[stands_out][:: stands_out.sum() // _PALETTE_COLORS + 1]

    # A cell may be the object's if its colour is nearer to one of those than to the surround's.
    def found_count(contrasts: Floats) -> int:
        return int((2 * contrasts @ palette.T > np.sum(palette**2, axis=1)).any(axis=1).sum())

    # Its neighbours may have such colours too, and had them before.
    beside = _colors(earlier_rgb[earlier.searched & ~earlier.place]) - earlier_surround
    found_share = (
        found_count(_colors(rgb[now.searched]) - surround) / now.place.sum()
        - found_count(beside) / earlier.place.sum()
    ) / stands_out.mean()
    if found_share >= _MIN_FOUND_SHARE_IF_THERE:
        return "seen"
    # Anything else that stands out there may be the object in another light, or lie on top of it.
    still_stands_out = np.linalg.norm(_colors(rgb[now.place]) - surround, axis=1) > _MIN_CONTRAST
    left_share = max(found_share, still_stands_out.mean() / stands_out.mean())
    return "empty" if left_share <= _MAX_FOUND_SHARE_IF_GONE else None


def _zones(points: Floats, view: DepthView) -> _Zones | None:
    """Return None if the place is too small in this view to have colours of its own."""
    visibility = view.visibility(points)
    rows, columns = (cells[visibility.in_image] for cells in visibility.cells)
    if not len(rows):
        return None
    outside = np.ones(view.depth_m.shape, np.uint8)
    outline = cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32))
    cv2.fillConvexPoly(outside, outline, (0,))
    m_per_cell = np.linalg.norm(points.mean(axis=0) - view.pose.position) / view.grid.fx
    distances_m = cv2.distanceTransform(outside, cv2.DIST_L2, 3) * m_per_cell
    place, searched = outside == 0, distances_m <= _SEARCH_REACH_M
    surround = ~searched & (distances_m <= _SEARCH_REACH_M + _SURROUND_WIDTH_M)
    is_enough = place.sum() >= _MIN_PLACE_CELLS and surround.any()
    return _Zones(place, searched, surround) if is_enough else None


def _from_same_side(
    keyframe_ids: Sequence[int], keyframe_id: int, center: Floats, keyframes: Keyframes
) -> int | None:
    """Return the first of these keyframes that is about as near as any to another's direction."""
    cameras = [keyframes.view(each).pose.position for each in (keyframe_id, *keyframe_ids)]
    rays = np.array(cameras) - center
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    cosines = rays[1:] @ rays[0]
    if cosines.max() < _MIN_SAME_SIDE_COSINE:
        return None
    return keyframe_ids[int(np.argmax(cosines >= (cosines.max() * 3 + _MIN_SAME_SIDE_COSINE) / 4))]


def _colors_in_both(
    points: Floats, keyframe_ids: tuple[int, int], keyframes: Keyframes
) -> list[Floats]:
    """Return, for each of two keyframes, its colours at the points that both of them measured."""
    first, second = (keyframes.depth(each).visibility(points) for each in keyframe_ids)
    return [
        _colors(keyframes.grid_color(keyframe_id)[visibility.cells][first.seen & second.seen])
        for keyframe_id, visibility in zip(keyframe_ids, (first, second), strict=True)
    ]


def _colors(rgb: Pixels) -> Floats:
    return np.log(rgb.astype(np.float32) + _BLACK_LEVEL) @ _COLOR_AXES.T
