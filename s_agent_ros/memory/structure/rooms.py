"""Dividing a storey into rooms: the parts that seen space falls into once doorways are closed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
import scipy
import shapely
from numpy.typing import NDArray

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.plane_grid import PlaneGrid
from s_agent_ros.memory.scene.floor_map import FloorMap, layer_bits
from s_agent_ros.memory.scene.structure import Doorway, Room, Wall

MAX_CORRIDOR_WIDTH_M = 2.7

_MIN_AREA_M2 = 1.5
# A cell that is solid at all of these heights parts two rooms even where no wall was fitted.
_TALL_HEIGHTS_M = ((0.3, 0.8), (0.8, 1.3), (1.3, 1.9))
_WALL_THICKNESS_M = 0.08
# Seen space that is narrower than this is a leak, as through a gap beside a door.
_LEAK_RADIUS_M = 0.1
# Unseen space this near a room's own is part of it if it lies between seen things, as in a corner.
_FILL_M = 0.7
_MAX_HOLE_M2 = 6.0
# What is this near a room's outline hangs on its wall or stands in its doorway.
_EXTENT_M = 0.3
_CLOSED_REACH_M = 0.2
# A narrow arm of a room is a corridor if it is this long, and the rest is this large.
_MIN_CORRIDOR_LENGTH_M = 2.5
_MIN_HALL_AREA_M2 = 9.0
# A room's width is measured from its walls at this spacing, and needs this many measurements.
_SPAN_SPACING_M = 0.3
_MIN_SPANS = 4
_MAX_SPAN_M = 20.0
_MIN_CEILING_SAMPLES = 12
_CEILING_THICKNESS_M = 0.08


def find_rooms(
    floor: FloorMap, walls: Sequence[Wall], doorways: Sequence[Doorway], ceiling: Floats
) -> list[Room]:
    """Return the rooms, with their shapes and ceilings."""
    grid = floor.grid
    is_wall = _drawn(
        grid, ([w.start, w.end, *([w.end, w.start] - _WALL_THICKNESS_M * w.normal)] for w in walls)
    )
    is_doorway = _drawn(grid, ([doorway.start, doorway.end] for doorway in doorways))
    is_tall = np.all([floor.surfaces & layer_bits(*band) for band in _TALL_HEIGHTS_M], axis=0)

    # Rays stop at walls, fitted or not, so only the doorways join one room's rays to another's.
    is_passed = (floor.is_open | floor.is_trail) & ~(is_wall | is_tall)
    is_passed &= ~_morphed(is_doorway, cv2.MORPH_DILATE, grid.disc(_LEAK_RADIUS_M))
    is_passed = _morphed(is_passed, cv2.MORPH_OPEN, grid.disc(_LEAK_RADIUS_M))
    labels = _large_parts(is_passed, _MIN_AREA_M2, grid)

    # Each room takes the furniture, and the floor that furniture hides, up to its walls.
    is_inside = _morphed(floor.is_seen | is_wall, cv2.MORPH_CLOSE, grid.disc(_FILL_M))
    is_inside = _large_parts(~is_inside, _MAX_HOLE_M2, grid) == 0
    labels = _grown(labels, is_inside & ~(is_wall | is_doorway), round(_FILL_M / grid.cell_m))
    labels = _with_corridors_apart(labels, floor)
    extents = _grown(labels, np.ones(grid.shape, bool), round(_EXTENT_M / grid.cell_m))

    is_closed = is_wall | is_doorway | floor.is_occupied()
    is_closed = _morphed(is_closed, cv2.MORPH_DILATE, grid.disc(_CLOSED_REACH_M))
    ceiling_labels = grid.sample(labels, ceiling, 0)
    spans_m = _spans_m(walls, is_wall, labels, grid)
    return [
        _measure(
            labels[window],
            label,
            extents[window] == label,
            is_closed[window],
            grid.part(window),
            spans_m[label],
            ceiling[ceiling_labels == label],
        )
        for label, window in enumerate(scipy.ndimage.find_objects(extents), start=1)
        if window
    ]


def usual_ceiling_m(samples: Floats) -> tuple[float | None, float]:
    """Return the height that most of a ceiling's samples share, and how they spread around it."""
    if len(samples) < _MIN_CEILING_SAMPLES:
        return None, 0.0
    heights_m = np.sort(samples[:, 2])
    ends = np.searchsorted(heights_m, heights_m + 2 * _CEILING_THICKNESS_M)
    first = (ends - np.arange(len(ends))).argmax()
    usual_m = heights_m[first : ends[first]]
    return float(np.median(usual_m)), float(np.std(usual_m))


def _drawn(grid: PlaneGrid, shapes: Iterable[Sequence[Floats]]) -> Mask:
    image = np.zeros(grid.shape, np.uint8)
    for corners in shapes:
        rows, columns, _ = grid.cells_of(np.array(corners))
        cv2.fillConvexPoly(image, np.column_stack([columns, rows]).astype(np.int32), (1,))
    return image > 0


def _morphed(cells: Mask, operation: int, kernel: NDArray[Any]) -> Mask:
    border = cv2.BORDER_CONSTANT
    image = np.ascontiguousarray(cells).view(np.uint8)
    return cv2.morphologyEx(image, operation, kernel, borderType=border, borderValue=(0,)) > 0


def _large_parts(cells: Mask, min_area_m2: float, grid: PlaneGrid) -> Ints:
    """Number the connected parts of at least this area from 1, and give all other cells 0."""
    labels, _ = scipy.ndimage.label(cells)
    is_large = np.bincount(labels.ravel()) * grid.cell_m**2 >= min_area_m2
    is_large[0] = False
    return (np.cumsum(is_large) * is_large).astype(np.uint16)[labels]


def _grown(labels: Ints, is_allowed: Mask, steps: int) -> Ints:
    """Let each label spread into the allowed cells that have none, a cell at a time."""
    labels, cross = labels.copy(), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for _ in range(steps):
        np.copyto(labels, cv2.dilate(labels, cross), where=is_allowed & (labels == 0))
    return labels


def _with_corridors_apart(labels: Ints, floor: FloorMap) -> Ints:
    """Give its own label to each long and narrow arm that the camera went along."""
    labels, next_label = labels.copy(), int(labels.max()) + 1
    for label, window in enumerate(scipy.ndimage.find_objects(labels), start=1):
        is_own = labels[window] == label
        part = floor.grid.part(window)
        is_middle = part.distances_m(~is_own) > MAX_CORRIDOR_WIDTH_M / 2
        to_middle_m = scipy.ndimage.distance_transform_edt(~is_middle) * part.cell_m
        is_hall = is_own & (to_middle_m <= MAX_CORRIDOR_WIDTH_M / 2 + _EXTENT_M) & is_middle.any()
        if floor.area_m2(is_hall) < _MIN_HALL_AREA_M2:
            continue
        arms = _large_parts(is_own & ~is_hall, _MIN_AREA_M2, part)
        for arm in range(1, int(arms.max()) + 1):
            walked_m = to_middle_m[(arms == arm) & floor.is_trail[window]]
            length_m = to_middle_m[arms == arm].max() - MAX_CORRIDOR_WIDTH_M / 2
            if walked_m.size and length_m >= _MIN_CORRIDOR_LENGTH_M:
                labels[window][arms == arm] = next_label
                next_label += 1
    return labels


def _spans_m(
    walls: Sequence[Wall], is_wall: Mask, labels: Ints, grid: PlaneGrid
) -> defaultdict[int, list[float]]:
    """Return by room's label the distances from its walls straight across to the next wall."""
    spans_m = defaultdict(list)
    along_m = np.arange(_EXTENT_M, _MAX_SPAN_M, grid.cell_m / 2)
    for wall in walls:
        feet = np.linspace(wall.start, wall.end, int(wall.length_m / _SPAN_SPACING_M) + 2)[1:-1]
        rays = feet[:, None] + np.outer(along_m, wall.normal)
        for ray_labels, hits in zip(
            grid.sample(labels, rays, 0), grid.sample(is_wall, rays, False), strict=True
        ):
            label, end = int(ray_labels[0]), hits.argmax()
            if end and np.all(ray_labels[: max(1, end - 2)] == label):
                spans_m[label].append(along_m[end] + grid.cell_m / 4)
    return spans_m


def _measure(
    labels: Ints,
    label: int,
    is_near: Mask,
    is_closed: Mask,
    part: PlaneGrid,
    spans_m: list[float],
    ceiling: Floats,
) -> Room:
    is_own, has_facing_walls = labels == label, len(spans_m) >= _MIN_SPANS
    # A wall's surface lies in the middle of its cell on average.
    outline = _outline(is_own, part).buffer(part.cell_m, join_style="mitre", mitre_limit=2)
    inside_m = part.distances_m(~is_own)
    is_ridge = is_own & (inside_m >= scipy.ndimage.maximum_filter(inside_m, 3))
    is_ridge &= inside_m > inside_m.max() / 2

    is_edge = is_own & ~scipy.ndimage.binary_erosion(scipy.ndimage.binary_fill_holes(is_own))
    is_neighbour = (labels > 0) & ~is_own
    is_open = ~(is_closed | scipy.ndimage.binary_dilation(is_neighbour, iterations=2))
    return Room(
        outline,
        _outline(is_near, part).buffer(part.cell_m, join_style="mitre"),
        outline.area,
        _middle(part.points_of(inside_m > inside_m.max() - part.cell_m)),
        float(
            np.percentile(spans_m, 35) if has_facing_walls else 2 * np.median(inside_m[is_ridge])
        ),
        has_facing_walls,
        float(is_open[is_edge].mean()),
        *usual_ceiling_m(ceiling),
    )


def _middle(points: Floats) -> Floats:
    """Return the point that is nearest to the mean of them all."""
    return points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]


def _outline(cells: Mask, grid: PlaneGrid) -> shapely.Polygon:
    """Return the polygon through the outermost cells of the largest part, with its large holes."""
    contours, _ = cv2.findContours(cells.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = [grid.origin + (contour[:, 0] + 0.5) * grid.cell_m for contour in contours]
    shapes = [shapely.Polygon(ring).buffer(0) for ring in rings if len(ring) > 3]
    outer, *others = sorted(shapes, key=lambda shape: -shape.area)
    holes = shapely.union_all([shape for shape in others if shape.area > _MIN_AREA_M2])
    parts = shapely.get_parts(outer.difference(holes).simplify(grid.cell_m / 2))
    return max(parts, key=lambda part: part.area)
