"""Telling the surfaces of the building, its floors, walls and ceilings, from those of things."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.memory.surfaces.patches import UP, VoxelGraph, within_reach

# Poses agree to about this, so a voxel this near a floor or a wall is a copy of it.
_THICKNESS_M = 0.07
# A level patch this near the floor's height is floor that drift or bent depth has raised.
_MAX_FLOOR_OFFSET_M = 0.15
# Points down to this far under the floor are reflections. Lower ones may be another storey.
_MAX_REFLECTION_DEPTH_M = 1.0
# No table is this large, so such a level patch is a floor at any height.
_MIN_FLOOR_AREA_M2 = 10.0
# Furniture is seldom taller than this, and ceilings are seldom lower.
_MIN_CEILING_HEIGHT_M = 2.2
# A smaller patch says too little about what it is a part of.
_MIN_PATCH_AREA_M2 = 0.15
# Upright patches are sought in this many directions, which overlap.
_WALL_DIRECTIONS = 12
# The space over an upright patch is probed at this height, which clears a rounded or noisy edge.
_PROBE_HEIGHT_M = 0.2
# The probes lie this far behind the patch, so that a wall's own noise does not look like a gap.
_PROBE_DEPTH_M = 0.08
# One probe is taken for each stretch of this length.
_PROBE_SPACING_M = 0.15
# A patch is the side of a thing if the camera saw past this share of its probes.
_MIN_OPEN_SHARE = 0.5
# Some sensors misplace a far wall by up to this much.
_MAX_BEND_M = 0.4
# Such a copy faces the wall's way, unlike a thing in the next room.
_MIN_PARALLEL_COSINE = 0.5


class Building(NamedTuple):
    """Which voxels belong to each part of the building."""

    floor: Mask
    walls: Mask
    ceiling: Mask
    overhead: Mask
    """The voxels at a ceiling's height, where depth is sparse and most surfaces are fittings."""


def find_building(
    graph: VoxelGraph, depths: Sequence[DepthView], floors_m: Sequence[float]
) -> Building:
    """Classify the voxels. Heights count from their storey's floor, or from the lowest voxel."""
    levels_m = np.array(floors_m or [graph.points[:, 2].min()])
    storeys = np.searchsorted(levels_m[1:], graph.points[:, 2] + _THICKNESS_M)
    heights_m = graph.points[:, 2] - levels_m[storeys]

    floors = [
        patch
        for patch in graph.patches(UP, _MIN_PATCH_AREA_M2)
        if graph.area_m2(patch) >= _MIN_FLOOR_AREA_M2
        or (floors_m and abs(np.median(heights_m[patch])) < _MAX_FLOOR_OFFSET_M)
    ]
    floor = _thickened(floors, graph)
    if floors_m:
        floor |= (heights_m < _THICKNESS_M) & (heights_m > -_MAX_REFLECTION_DEPTH_M)

    overhead = heights_m > _MIN_CEILING_HEIGHT_M
    ceilings = [
        patch for patch in graph.patches(-UP, _MIN_PATCH_AREA_M2) if overhead[patch].mean() > 0.5
    ]
    walls = _thickened(_walls(graph, overhead, depths), graph)
    walls |= _behind(walls, graph)
    return Building(floor, walls, _thickened(ceilings, graph), overhead)


def _walls(graph: VoxelGraph, overhead: Mask, depths: Sequence[DepthView]) -> list[Ints]:
    """Return the upright patches that reach the ceiling, or whose top no keyframe has seen over.

    Neither flatness nor size tells a wall: depth bends it, and furniture hides most of it.
    """
    patches = _upright_patches(graph)
    if not patches:
        return []
    probes = [_probes_over(patch, graph) for patch in patches]
    all_probes = np.vstack(probes)
    votes = np.zeros(len(all_probes), int)
    for depth in depths:
        visibility = depth.visibility(all_probes)
        votes += visibility.seen_through
        votes -= visibility.seen
    votes_by_patch = np.split(votes, np.cumsum([len(points) for points in probes])[:-1])
    return [
        patch
        for patch, patch_votes in zip(patches, votes_by_patch, strict=True)
        if overhead[patch].any() or np.mean(patch_votes > 0) < _MIN_OPEN_SHARE
    ]


def _upright_patches(graph: VoxelGraph) -> list[Ints]:
    """Return the upright patches, leaving out any that mostly repeats a larger one."""
    patches = []
    for angle_rad in np.linspace(0, 2 * np.pi, _WALL_DIRECTIONS, endpoint=False):
        direction = np.array([np.cos(angle_rad), np.sin(angle_rad), 0])
        patches += graph.patches(direction, _MIN_PATCH_AREA_M2)
    is_taken = np.zeros(len(graph.points), bool)
    distinct = []
    for patch in sorted(patches, key=len, reverse=True):
        if is_taken[patch].mean() < 0.5:
            distinct.append(patch)
            is_taken[patch] = True
    return distinct


def _probes_over(patch: Ints, graph: VoxelGraph) -> Floats:
    """Return points just over and behind the patch's top edge."""
    points, normal = graph.points[patch], graph.normals[patch].mean(axis=0) * (1, 1, 0)
    normal /= np.linalg.norm(normal)
    from_top = points[np.argsort(-points[:, 2], kind="stable")]
    _, highest = np.unique(from_top @ np.cross(normal, UP) // _PROBE_SPACING_M, return_index=True)
    return from_top[highest] + _PROBE_HEIGHT_M * UP - _PROBE_DEPTH_M * normal


def _behind(walls: Mask, graph: VoxelGraph) -> Mask:
    """Return the copies of walls that bent depth has put behind them, where nothing can stand."""
    is_upright = np.abs(graph.normals[:, 2]) < _MIN_PARALLEL_COSINE
    others, wall = np.flatnonzero(is_upright & ~walls), np.flatnonzero(is_upright & walls)
    tree = scipy.spatial.KDTree(graph.points[wall], balanced_tree=False)
    distances_m, nearest = tree.query(graph.points[others], distance_upper_bound=_MAX_BEND_M)
    is_near = np.isfinite(distances_m)
    others, nearest = others[is_near], wall[nearest[is_near]]
    normals = graph.normals[nearest]
    ahead_m = np.sum((graph.points[others] - graph.points[nearest]) * normals, axis=1)
    cosines = np.sum(graph.normals[others] * normals, axis=1)
    is_behind = np.zeros(len(walls), bool)
    is_behind[others] = (ahead_m < 0) & (cosines > _MIN_PARALLEL_COSINE)
    return is_behind


def _thickened(patches: list[Ints], graph: VoxelGraph) -> Mask:
    members = np.zeros(len(graph.points), bool)
    for patch in patches:
        members[patch] = True
    members[~members] = within_reach(graph.points[~members], graph.points[members], _THICKNESS_M)
    return members
