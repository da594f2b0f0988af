"""What a posed depth image says about points in the fixed frame."""

from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Ints, Mask
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose


def depth_tolerance_m(depth_m: Floats) -> Floats:
    """How far two views of one surface may disagree, from sensor noise and pose error."""
    return 0.04 + 0.02 * depth_m


@dataclass(frozen=True, eq=False)
class Visibility:
    cells: tuple[Ints, Ints]
    """The row and column of each point; meaningless outside `in_image`."""
    in_image: Mask
    seen: Mask
    """The view measured a surface there."""
    seen_through: Mask
    """The view measured a surface behind it, so the place was empty."""


@dataclass(frozen=True, eq=False)
class DepthView:
    pose: Pose
    intrinsics: Intrinsics
    """Of the same field of view, at any resolution."""
    depth_m: Floats

    def lift(self, mask: Mask) -> Floats:
        points = self.intrinsics.back_project(self.depth_m)[mask & np.isfinite(self.depth_m)]
        return self.pose.apply(points)

    def visibility(self, points: Floats) -> Visibility:
        height, width = self.depth_m.shape
        local = self.pose.inverse().apply(points)
        pixels, in_image = self.intrinsics.resized(width, height).project(local)
        columns, rows = np.rint(np.where(in_image[:, None], pixels, 0)).astype(int).T
        behind_m = self.depth_m[rows, columns] - local[:, 2]
        tolerance_m = depth_tolerance_m(local[:, 2])
        return Visibility(
            cells=(rows, columns),
            in_image=in_image,
            seen=in_image & (np.abs(behind_m) < tolerance_m),
            seen_through=in_image & (behind_m >= tolerance_m),
        )
