"""Lifting a depth image to points, normals and creases, on whichever device the models use.

Images here are channels x rows x columns, the layout on which both NumPy and a GPU are fastest.
"""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from array_api_compat import array_namespace

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.perception.tensors import Tensor, ToDevice, on_device_of, to_host

# A cell is on a crease if the normals this far to either side of it differ by the angle below.
CREASE_RADIUS_CELLS = 2
_CREASE_COSINE = math.cos(math.radians(22))
_SMOOTHING_RADIUS_CELLS = 2
_ROW_AXIS = 1
_COLUMN_AXIS = 2


def lift(view: DepthView, to_device: ToDevice) -> tuple[Floats, Floats, Mask]:
    """Return the points, the normals, and which cells lie on no crease.

    Points and normals are in the fixed frame, as rows x columns x 3.
    """
    depth_m, grid = to_device(view.depth_m.astype(np.float32)), view.grid

    def on_device(array: Floats) -> Tensor:
        return on_device_of(depth_m, array.astype(np.float32))

    ray_x = on_device((np.arange(grid.width) - grid.cx) / grid.fx)
    ray_y = on_device((np.arange(grid.height)[:, None] - grid.cy) / grid.fy)
    rotation = on_device(view.pose.rotation.T[..., None, None])
    # Points stay relative to the camera, since float32 is too coarse far from the origin.
    offsets_m = (rotation[0] * ray_x + rotation[2] + rotation[1] * ray_y) * depth_m
    with np.errstate(invalid="ignore", divide="ignore"):
        normals = _normals(offsets_m)
    is_smooth = to_host(_is_smooth(normals))
    points = to_host(offsets_m) + view.pose.position[:, None, None]
    return np.moveaxis(points, 0, -1), np.moveaxis(to_host(normals), 0, -1), is_smooth


def _normals(points: Tensor) -> Tensor:
    xp = array_namespace(points)

    # Average the valid points around each cell. A fourth channel counts them.
    valid = xp.isfinite(points[:1])
    sums = xp.concat([xp.where(valid, points, 0), xp.astype(valid, points.dtype)])
    steps = range(-_SMOOTHING_RADIUS_CELLS, _SMOOTHING_RADIUS_CELLS + 1)
    for axis in (_ROW_AXIS, _COLUMN_AXIS):
        sums = sum(_shifted(sums, axis, _SMOOTHING_RADIUS_CELLS, steps, "reflect"))
    smoothed = xp.where(valid, sums[:3] / sums[3], xp.nan)

    # The normal is the cross product of the two tangents.
    down, right = _tangent(smoothed, _ROW_AXIS), _tangent(smoothed, _COLUMN_AXIS)
    normals = xp.stack(
        [down[axis - 2] * right[axis - 1] - down[axis - 1] * right[axis - 2] for axis in range(3)]
    )
    return normals / xp.sqrt(xp.sum(normals * normals, axis=0))


def _tangent(points: Tensor, axis: int) -> Tensor:
    after, before = _either_side(points, axis, 1)
    return after - before


def _is_smooth(normals: Tensor) -> Tensor:
    xp = array_namespace(normals)

    def cosine_across(axis: int) -> Tensor:
        after, before = _either_side(normals, axis, CREASE_RADIUS_CELLS)
        return xp.sum(after * before, axis=0)

    vertical, horizontal = cosine_across(_ROW_AXIS), cosine_across(_COLUMN_AXIS)
    # Where one direction has no normals, the other direction decides.
    is_creased = (vertical <= _CREASE_COSINE) | (horizontal <= _CREASE_COSINE)
    return ~(is_creased | (xp.isnan(vertical) & xp.isnan(horizontal)))


def _either_side(image: Tensor, axis: int, radius: int) -> list[Tensor]:
    """Return the values `radius` cells after each cell, and those `radius` cells before it."""
    return _shifted(image, axis, radius, (radius, -radius), "edge")


def _shifted(
    image: Tensor, axis: int, radius: int, steps: Iterable[int], border: Literal["edge", "reflect"]
) -> list[Tensor]:
    """Return the image shifted along `axis` by each of `steps`, which are at most `radius`."""
    count = image.shape[axis]
    cells = on_device_of(image, np.pad(np.arange(count), radius, border))
    padded = array_namespace(image).take(image, cells, axis=axis)
    leading = (slice(None),) * axis
    return [padded[(*leading, slice(radius + step, radius + step + count))] for step in steps]
