"""Cutting the surfaces that have no owner into segments, each of which may be one thing."""

from collections.abc import Sequence

import numpy as np
import shapely

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.cloud import upright_box
from s_agent_ros.memory.surfaces.building import Building
from s_agent_ros.memory.surfaces.owners import Owner
from s_agent_ros.memory.surfaces.patches import UP, VoxelGraph, within_reach

# A level patch of this area can carry things. A chair's seat is smaller.
_MIN_SUPPORT_AREA_M2 = 0.25
# Things on a support begin this far over it, clear of its noise.
_MIN_RISE_M = 0.04
# A piece that comes this near to a support's height stands on it.
_MAX_STANDING_GAP_M = 0.12
# A piece that runs along this share of its support is a part of it, such as a rim or a backrest.
_MIN_RIM_SHARE = 0.75

# A thing on a support is a segment from this area of surface, which is about a mug's.
_MIN_STANDING_AREA_M2 = 0.025
# Elsewhere a piece must be larger, since nothing else sets it apart from noise.
_MIN_AREA_M2 = 0.1
# A piece is a left-over fringe if most of it lies this near to walls, ceilings or named objects.
_FRINGE_M = 0.16
_MAX_FRINGE_SHARE = 0.7
# Thin or dark parts give no depth, which leaves gaps of up to this size in one thing.
_MAX_PART_GAP_M = 0.15


def find_segments(graph: VoxelGraph, building: Building, owners: Sequence[Owner]) -> list[Floats]:
    """Return the points of each segment."""
    is_owned = np.zeros(len(graph.points), bool)
    for owner in owners:
        is_owned |= owner.owns(graph.points)
    is_free = ~(is_owned | building.floor | building.walls | building.ceiling)

    # Things on a support are separated from it, and so from each other.
    groups = np.zeros(len(graph.points), int)
    is_support = np.zeros(len(graph.points), bool)
    for number, support in enumerate(_supports(graph, building), start=1):
        is_support[support] = True
        for piece in _pieces_on(support, graph, is_free):
            groups[piece] = number
    pieces = [
        piece
        for piece in graph.pieces(is_free, _MIN_STANDING_AREA_M2, groups)
        if groups[piece[0]] or graph.area_m2(piece) >= _MIN_AREA_M2
    ]

    # A thing is near what it stands on without being its fringe.
    can_fray = (is_owned | building.walls | building.ceiling) & ~building.floor
    is_fringe = np.zeros(len(graph.points), bool)
    for members, edges in ((groups == 0, can_fray), (groups > 0, can_fray & ~is_support)):
        indices = np.flatnonzero(members & is_free)
        is_fringe[indices] = within_reach(graph.points[indices], graph.points[edges], _FRINGE_M)
    is_fringe |= building.overhead & (groups == 0)
    pieces = [piece for piece in pieces if is_fringe[piece].mean() < _MAX_FRINGE_SHARE]

    standing = [graph.points[piece] for piece in pieces if groups[piece[0]]]
    return _joined([graph.points[piece] for piece in pieces if not groups[piece[0]]]) + standing


def _joined(pieces: list[Floats]) -> list[Floats]:
    """Join each piece to a larger one that it nearly touches and lies within, as a leg does."""
    wholes: list[tuple[Box, Floats]] = []
    for piece in sorted(pieces, key=len, reverse=True):
        center = piece.mean(axis=0)
        for index, (box, whole) in enumerate(wholes):
            if box.contains(center, _MAX_PART_GAP_M) and (
                within_reach(piece, whole, _MAX_PART_GAP_M).any()
            ):
                wholes[index] = box, np.vstack([whole, piece])
                break
        else:
            wholes.append((upright_box(piece), piece))
    return [whole for _, whole in wholes]


def _supports(graph: VoxelGraph, building: Building) -> list[Ints]:
    """Return the level patches other than floors, the lowest first."""
    patches = graph.patches(UP, _MIN_SUPPORT_AREA_M2)
    supports = [patch for patch in patches if building.floor[patch].mean() < 0.5]
    return sorted(supports, key=lambda patch: float(np.median(graph.points[patch, 2])))


def _pieces_on(support: Ints, graph: VoxelGraph, is_free: Mask) -> list[Ints]:
    """Return the free pieces that stand on the support."""
    points = graph.points
    top_m = np.median(points[support, 2])
    # A thing hides the support under and behind it, so the outline is a convex one.
    outline = shapely.multipoints(points[support, :2]).convex_hull
    surroundings = outline.buffer(graph.voxel_m)
    is_over = is_free & (points[:, 2] > top_m + _MIN_RISE_M)
    is_over[support] = False
    min_rim_m = _MIN_RIM_SHARE * shapely.minimum_bounding_radius(outline)
    return [
        piece
        for piece in graph.pieces(is_over, 0)
        if points[piece, 2].min() < top_m + _MAX_STANDING_GAP_M
        and shapely.contains_xy(surroundings, *points[piece, :2].mean(axis=0))
        and shapely.minimum_bounding_radius(shapely.multipoints(points[piece, :2])) < min_rim_m
    ]
