"""Level 3: sizes and distances."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from s_agent_ros.memory.scene import SceneObject
from s_agent_ros.tools import confidence, places
from s_agent_ros.tools.tool import GapError, Result, Tool, Workspace

Unit = Literal["m", "cm", "mm", "ft", "in"]
Side = Literal["length", "width", "depth", "height"]
Quantity = Literal[Side, "distance", "center_distance", "largest", "smallest"]

_METRES_PER_UNIT: dict[Unit, float] = {"m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
_DECIMALS: dict[Unit, int] = {"m": 2, "cm": 0, "mm": 0, "ft": 1, "in": 1}
_SIDE_ADJECTIVES: dict[Side, str] = {
    "length": "long",
    "width": "wide",
    "depth": "deep",
    "height": "tall",
}
_FLAT_RATIO = 0.25


class Measure(Tool):
    """A side of one object, the distance between two, or the largest or smallest of several."""

    name = "measure"
    level = 3

    quantity: Quantity
    object_ids: tuple[str, ...] = Field(min_length=1)
    unit: Unit = "m"

    def run(self, workspace: Workspace) -> Result:
        match self.quantity:
            case "distance" | "center_distance":
                return self._distance(workspace)
            case "largest" | "smallest":
                return self._extreme(workspace.lifted(self.object_ids))
            case side:
                (item,) = workspace.lifted(self.object_ids)
                return self._side(item, side)

    def _side(self, item: SceneObject, side: Side) -> Result:
        size_m, meaning = _side_m(item, side)
        at_least = "at least " if item.status == "partially_seen" else ""
        result = self._result(
            f"{item.object_id} is {at_least}{self._worded(size_m)} {_SIDE_ADJECTIVES[side]}.",
            size_m,
            # Either end may be off.
            np.sqrt(2) * item.uncertainty_m,
            (item,),
            f"The {side} is {meaning} of its box.",
        )
        # The word has other readings, and a camera seldom sees a thing's back.
        if side == "depth" or (side == "width" and not item.orientation):
            return replace(result, confidence=confidence.lowest(result.confidence, "medium"))
        return result

    def _distance(self, workspace: Workspace) -> Result:
        first, second = self.object_ids
        if first == second:
            raise GapError(f"Both ends are {places.title(first)}.", "Name two different things.")
        box, other = places.box_of(workspace, first), places.box_of(workspace, second)
        if self.quantity == "distance":
            distance_m, ends = places.gap_m(box, other), "closest points"
        else:
            distance_m, ends = box.pose.distance_m(other.pose), "centres"
        objects = places.objects_among(workspace, first, second)
        return self._result(
            f"{self._worded(distance_m)} between {places.title(first)} and {places.title(second)}.",
            distance_m,
            confidence.combined_uncertainty_m(objects),
            objects,
            f"Measured between the {ends} of their boxes.",
        )

    def _extreme(self, objects: tuple[SceneObject, ...]) -> Result:
        ranked = sorted(objects, key=_volume_m3, reverse=self.quantity == "largest")
        # As the sides of equal cubes, so that the margin is a length like the uncertainty.
        sizes_m = np.cbrt([_volume_m3(item) for item in ranked[:2]])
        margin_m = float(np.ptp(sizes_m)) if len(ranked) > 1 else np.inf
        return Result(
            f"{ranked[0].object_id} is the {self.quantity} of {', '.join(self.object_ids)}.",
            details={"volumes_m3": {item.object_id: round(_volume_m3(item), 4) for item in ranked}},
            value=ranked[0].object_id,
            confidence=confidence.of_margin(
                margin_m, confidence.combined_uncertainty_m(ranked[:2])
            ),
            objects=(ranked[0],),
            assumptions=(f"'{self.quantity.capitalize()}' is by the volume of the box.",),
        )

    def _result(
        self,
        conclusion: str,
        value_m: float,
        uncertainty_m: float,
        objects: tuple[SceneObject, ...],
        assumption: str,
    ) -> Result:
        return Result(
            conclusion,
            value=self._converted(value_m),
            unit=self.unit,
            uncertainty=self._converted(uncertainty_m),
            confidence=confidence.of_objects(objects),
            objects=objects,
            assumptions=(assumption, *confidence.partial_view_notes(objects)),
        )

    def _converted(self, metres: float) -> float:
        return round(float(metres) / _METRES_PER_UNIT[self.unit], _DECIMALS[self.unit] + 1)

    def _worded(self, metres: float) -> str:
        return f"{metres / _METRES_PER_UNIT[self.unit]:.{_DECIMALS[self.unit]}f} {self.unit}"


def _volume_m3(item: SceneObject) -> float:
    return float(np.prod(item.box.extent))


def _side_m(item: SceneObject, side: Side) -> tuple[float, str]:
    """The size of that side, and which side was taken for it."""
    extent, axes = item.box.extent, item.box.pose.rotation
    vertical = int(np.argmax(np.abs(axes[2])))
    if side == "length":
        return float(extent.max()), "the longest side"
    if side == "height":
        return float(extent[vertical]), "the vertical side"
    shorter, longer = sorted({0, 1, 2} - {vertical}, key=lambda axis: extent[axis])
    if item.orientation:
        along = np.abs(np.array(item.orientation) @ axes)
        width, depth = sorted((shorter, longer), key=lambda axis: along[axis])
        if side == "width":
            return float(extent[width]), "the side across the front"
        return float(extent[depth]), "the side from front to back"
    # The shorter side of a table is its width, but that of a door or a wardrobe is its depth.
    is_upright = extent[shorter] < _FLAT_RATIO * extent[longer] or extent[vertical] > extent[longer]
    if side == "width" and is_upright:
        return float(extent[longer]), "the longer level side"
    return float(extent[shorter]), "the shorter level side"
