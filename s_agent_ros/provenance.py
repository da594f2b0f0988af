"""Where a map's depth, poses and scale come from."""

from dataclasses import dataclass
from typing import Literal

DepthSource = Literal["sensor", "triangulation", "model"]
"""model: a monocular depth model, fitted to what a sensor or triangulation measured."""
PoseSource = Literal["given", "odometry", "images"]
ScaleSource = Literal["measured", "model", "length", "none"]
MapUnit = Literal["m", "map units"]

MAP_UNITS: MapUnit = "map units"
"""What stands for metres in a map that has no scale."""


@dataclass(frozen=True)
class Provenance:
    poses: PoseSource = "given"
    scale: ScaleSource = "measured"
    scale_error: float = 0.0
    """The share by which every length may be off."""
    known_length: str = ""
    """The one that gave the scale, in words."""
    unplaced_share: float = 0.0
    """Of the images, which got no pose and so are not in the map."""
    has_times: bool = True
    """Otherwise the stamps tell only the order of the images."""

    @property
    def has_scale(self) -> bool:
        return self.scale != "none"

    @property
    def unit(self) -> MapUnit:
        return "m" if self.has_scale else MAP_UNITS
