"""From a depth image to points, normals and creases, on whichever device the models use.

Images are channels x rows x columns here, which both NumPy and a GPU are fastest on.
"""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from array_api_compat import array_namespace

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception.tensors import Tensor, ToDevice, beside, to_host

CREASE_REACH = 2
_CREASE_COSINE = math.cos(math.radians(22))
_SMOOTHING_REACH = 2


def lift(view: DepthView, to_device: ToDevice) -> tuple[Floats, Floats, Mask]:
    """Points and normals in the fixed frame, as rows x columns x 3, and which cells are smooth."""
    depth_m, grid = to_device(view.depth_m.astype(np.float32)), view.grid
    xp = array_namespace(depth_m)
    across, down, rotation = (
        beside(depth_m, it.astype(np.float32))
        for it in (
            (np.arange(grid.width) - grid.cx) / grid.fx,
            (np.arange(grid.height)[:, None] - grid.cy) / grid.fy,
            view.pose.rotation.T[..., None, None],
        )
    )
    # From the camera, since float32 would be too coarse far from the fixed frame's origin.
    offsets_m = (rotation[0] * across + rotation[2] + rotation[1] * down) * depth_m
    with np.errstate(invalid="ignore", divide="ignore"):
        normals = _normals(offsets_m)
    first, second = (
        xp.sum(math.prod(_either_side(normals, it, CREASE_REACH)), axis=0) for it in (1, 2)
    )
    # Where one direction has no normals, the other decides.
    is_creased = (first <= _CREASE_COSINE) | (second <= _CREASE_COSINE)
    is_smooth = ~(is_creased | (xp.isnan(first) & xp.isnan(second)))
    points = to_host(offsets_m) + view.pose.position[:, None, None]
    return np.moveaxis(points, 0, -1), np.moveaxis(to_host(normals), 0, -1), to_host(is_smooth)


def _normals(points: Tensor) -> Tensor:
    xp = array_namespace(points)
    valid = xp.isfinite(points[:1])
    sums = xp.concat([xp.where(valid, points, 0), xp.astype(valid, points.dtype)])
    for axis in (1, 2):
        reaches = range(-_SMOOTHING_REACH, _SMOOTHING_REACH + 1)
        sums = sum(_shifted(sums, axis, _SMOOTHING_REACH, reaches, "reflect"))
    smoothed = xp.where(valid, sums[:3] / sums[3], xp.nan)
    down, right = (
        after - before for after, before in (_either_side(smoothed, it, 1) for it in (1, 2))
    )
    normals = xp.stack(
        [down[it - 2] * right[it - 1] - down[it - 1] * right[it - 2] for it in range(3)]
    )
    return normals / xp.sqrt(xp.sum(normals * normals, axis=0))


def _either_side(image: Tensor, axis: int, reach: int) -> list[Tensor]:
    return _shifted(image, axis, reach, (reach, -reach), "edge")


def _shifted(
    image: Tensor, axis: int, reach: int, steps: Iterable[int], border: Literal["edge", "reflect"]
) -> list[Tensor]:
    count = image.shape[axis]
    cells = beside(image, np.pad(np.arange(count), reach, border))
    padded, leading = array_namespace(image).take(image, cells, axis=axis), (slice(None),) * axis
    return [padded[(*leading, slice(reach + it, reach + it + count))] for it in steps]
