"""Where a map's depth, poses and scale come from."""

from dataclasses import dataclass
from typing import Literal

DepthSource = Literal["sensor", "triangulation", "model", "plane"]
"""'model' is a monocular depth model, fitted to what a sensor or triangulation measured. 'plane' is
a sheet across a detection's box, placed by the surfaces in and around the box."""
PoseSource = Literal["given", "odometry", "images"]
ScaleSource = Literal["measured", "model", "length", "none"]
MapUnit = Literal["m", "map units"]

MAP_UNITS: MapUnit = "map units"
"""The unit that replaces metres in a map that has no scale."""


@dataclass(frozen=True)
class Provenance:
    """How a map's poses and scale were obtained, and how far they can be trusted."""

    poses: PoseSource = "given"
    scale: ScaleSource = "measured"
    scale_error: float = 0.0
    """The fraction by which every length may be off."""
    known_length: str = ""
    """A description of the known length that gave the map its scale."""
    unplaced_share: float = 0.0
    """The fraction of the images that got no pose, and so are not in the map."""
    has_times: bool = True
    """Whether the stamps are real times. If not, they give only the order of the images."""

    @property
    def has_scale(self) -> bool:
        return self.scale != "none"

    @property
    def unit(self) -> MapUnit:
        return "m" if self.has_scale else MAP_UNITS
