"""Finding walls, including the pieces that show between the legs of furniture."""

import numpy as np

from s_agent_ros.geometry.arrays import Ints
from s_agent_ros.perception.planes.surfaces import Surfaces

_LARGEST_PATCHES_TRIED = 4
_MAX_NORMAL_Z = 0.15
_MIN_WIDTH_M = 1.5
_MIN_HEIGHT_M = 1.0
# A cell is in a wall's plane within this distance, plus the amount below for each metre of depth.
_THICKNESS_M = 0.01
_THICKNESS_PER_M = 0.004
# A patch is flat if this share of it lies in its own plane.
_MIN_FLAT_SHARE = 0.8


def with_walls_joined(patches: Ints, surfaces: Surfaces) -> Ints:
    """Return `patches` with each large upright patch extended to every cell in its plane."""
    sizes = np.bincount(patches[patches > 0], minlength=1)
    for patch in np.argsort(-sizes)[:_LARGEST_PATCHES_TRIED]:
        cells = patches == patch
        points = surfaces.points[cells]
        if patch == 0 or len(points) < 3 or np.ptp(points[:, 2]) < _MIN_HEIGHT_M:
            continue
        center = points.mean(axis=0)
        normal = np.linalg.eigh(np.cov(points.T)).eigenvectors[:, 0]
        width_m = np.ptp(points @ np.cross(normal, (0, 0, 1)))
        off_plane_m = np.abs(
            np.tensordot(normal, np.moveaxis(surfaces.points, -1, 0), 1) - center @ normal
        )
        in_plane = off_plane_m < _THICKNESS_M + _THICKNESS_PER_M * surfaces.depth_m
        is_flat = in_plane[cells].mean() > _MIN_FLAT_SHARE
        if is_flat and abs(normal[2]) < _MAX_NORMAL_Z and width_m > _MIN_WIDTH_M:
            patches = np.where(in_plane & (patches > 0), patch, patches)
    return patches
