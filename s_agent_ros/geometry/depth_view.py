"""What a posed depth image says about points in the fixed frame."""

from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose

# How far two views of one surface may disagree, from sensor noise and pose error.
_TOLERANCE_M, _TOLERANCE_PER_M = 0.04, 0.02


@dataclass(frozen=True, eq=False)
class Visibility:
    pixels: Floats
    cells: tuple[Ints, Ints]
    """The row and column of each point; meaningless outside `in_image`."""
    in_image: Mask
    seen: Mask
    """The view measured a surface there."""
    seen_through: Mask
    """The view measured a surface behind it, so the place was empty."""
    hidden: Mask
    """The view measured a surface in front of it."""


@dataclass(frozen=True, eq=False)
class DepthView:
    pose: Pose
    intrinsics: Intrinsics
    """Of the same field of view, at any resolution."""
    depth_m: Floats

    def lift(self, mask: Mask) -> Floats:
        height, width = self.depth_m.shape
        rows, columns = np.nonzero(mask & np.isfinite(self.depth_m))
        grid = self.intrinsics.resized(width, height)
        return self.pose.apply(grid.unproject(columns, rows, self.depth_m[rows, columns]))

    def sampled(self, stride: int) -> Floats:
        """The points of every `stride`-th row and column."""
        mask = np.zeros(self.depth_m.shape, bool)
        mask[::stride, ::stride] = True
        return self.lift(mask)

    def visibility(self, points: Floats) -> Visibility:
        local = self.pose.inverse().apply(points)
        pixels, in_image = self.intrinsics.project(local)
        height, width = self.depth_m.shape
        cells_per_px = width / self.intrinsics.width, height / self.intrinsics.height
        columns, rows = np.where(in_image[:, None], (pixels + 0.5) * cells_per_px, 0).astype(int).T
        behind_m = self.depth_m[rows, columns] - local[:, 2]
        tolerance_m = _TOLERANCE_M + _TOLERANCE_PER_M * local[:, 2]
        return Visibility(
            pixels=pixels,
            cells=(rows, columns),
            in_image=in_image,
            seen=in_image & (np.abs(behind_m) < tolerance_m),
            seen_through=in_image & (behind_m >= tolerance_m),
            hidden=in_image & (behind_m <= -tolerance_m),
        )
