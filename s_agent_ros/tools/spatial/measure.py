"""Level 3: sizes, distances, areas and angles, and comparisons of them."""

from typing import Literal

import numpy as np
from pydantic import Field

from s_agent_ros.geometry.arrays import Segment, segment
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.lifting.floor import floor_map
from s_agent_ros.tools.relations import sides
from s_agent_ros.tools.relations.ranking import ordinal
from s_agent_ros.tools.relations.sizes import POWERS, Measured, Size, size_of
from s_agent_ros.tools.result import Confidence, GapError, Result, ids_of, listed
from s_agent_ros.tools.tool import PlacedId, Things, Tool
from s_agent_ros.tools.workspace import OBSERVER, Workspace

Unit = Literal["m", "cm", "mm", "ft", "in", "yd"]
Quantity = Literal[Size, "dimensions", "distance", "center_distance", "angle", "room_area"]
Comparison = Literal["most", "least", "more", "less", "difference"]

METRES_PER_UNIT: dict[Unit, float] = {
    "m": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254, "yd": 0.9144,
}  # fmt: skip
_DECIMALS: dict[Unit, int] = {"m": 2, "cm": 0, "mm": 0, "ft": 1, "in": 1, "yd": 2}
_TIE_SHARE = 1e-3
_MAX_OPEN_SHARE = 0.2


class Measure(Tool, use_attribute_docstrings=False):
    """A size of one object, the distance between two, or the angle at the middle one of three.

    length is the longest side, clear_top the largest free rectangle on top. room_area takes no
    things. `compare` picks the thing with the most or least of a size, gives the difference
    between two, or says which have more or less than `than`.
    """

    name = "measure"
    level = 3

    quantity: Quantity
    things: tuple[Things, ...] = ()
    unit: Unit = Field(default="m", description="Squared for an area.")
    compare: Comparison | None = None
    than: float | PlacedId | None = None
    rank: int = Field(default=1, ge=1, le=99)

    @property
    def needs_metres(self) -> bool:
        return self.quantity == "dimensions" or isinstance(self.than, float | int)

    def run(self, workspace: Workspace) -> Result:
        if self.unit != "m" and not workspace.scene.provenance.has_scale:
            return self.model_copy(update={"unit": "m"}).run(workspace)
        match self.quantity:
            case "room_area":
                return self._room_area(workspace)
            case "distance" | "center_distance":
                return self._distance(*self._exactly(2, workspace))
            case "angle":
                return _angle(*self._exactly(3, workspace))
            case "dimensions":
                return self._dimensions(*self._exactly(1, workspace))
            case size if self.compare is None:
                (item,) = self._exactly(1, workspace)
                return self._size(item, size_of(item, size, workspace))
            case size:
                objects = (
                    self._exactly(2, workspace)
                    if self.compare == "difference"
                    else workspace.placed(self.things)
                )
                return self._comparison(
                    size, {it: size_of(it, size, workspace) for it in objects}, workspace
                )

    def _exactly(self, count: int, workspace: Workspace) -> tuple[SceneObject, ...]:
        if len(self.things) != count:
            raise GapError(
                f"'{self.quantity}' takes {count} things here.", "Call again with those."
            )
        objects = tuple(map(workspace.one, self.things))
        if len(ids_of(objects)) < count:
            raise GapError(f"Both ends are {objects[1].object_id}.", "Name different things.")
        if count == 1 and objects[0].object_id == OBSERVER:
            raise GapError("The observer is not an object of the map.", "Name an object.")
        return objects

    def _size(self, item: SceneObject, size: Measured) -> Result:
        at_least = "at least " * (item.size_is_lower_bound and "floor" not in self.quantity)
        predicate = size.predicate.format(at_least + self._worded(size.value))
        lines = self._lines_along(item, size.value)
        return self._result(f"{item.object_id} {predicate}.", size, (item,), lines)

    def _lines_along(self, item: SceneObject, size_m: float) -> tuple[Segment, ...]:
        box = item.box
        if "floor" in self.quantity:
            z_m = box.top_m if self.quantity == "top_above_floor" else box.bottom_m
            end = np.array([*box.center[:2], z_m])
            return (segment(end - (0, 0, size_m), end),)
        halves = (box.pose.rotation * box.extent / 2).T[box.extent == size_m]
        is_a_side = self._power == 1
        return tuple(segment(box.center - it, box.center + it) for it in halves[: int(is_a_side)])

    def _dimensions(self, item: SceneObject) -> Result:
        sides_m = item.box.extent[list(item.box.axes_by_role[::-1])]
        return Result(
            f"{item.object_id} is {'at least ' * item.size_is_lower_bound}"
            f"{' by '.join(map(self._worded, sides_m))} tall.",
            value=[self._converted(side_m) for side_m in sides_m],
            unit=self.unit,
            uncertainty=self._converted(np.sqrt(2) * item.uncertainty_m),
            confidence=confidence.of_shapes([item]),
            objects=(item,),
            assumptions=("The sides are its box's: longer level, shorter level, vertical.",),
        )

    def _distance(self, item: SceneObject, other: SceneObject) -> Result:
        points, ends = item.box.closest_points(other.box), "closest points"
        if self.quantity == "center_distance":
            points, ends = (item.box.center, other.box.center), "centres"
        distance_m = float(np.linalg.norm(points[1] - points[0]))
        error_m = confidence.combined_uncertainty_m([item, other])
        return self._result(
            f"{self._worded(distance_m)} between {item.object_id} and {other.object_id}.",
            Measured(distance_m, error_m, "", f"Measured between the {ends} of their boxes."),
            (item, other),
            (segment(*points),),
        )

    def _room_area(self, workspace: Workspace) -> Result:
        if not workspace.has_images:
            raise GapError("An object list holds no walls or floor.", "Map the room with a camera.")
        area_m2, error_m2, open_share = floor_map(workspace).room()
        is_open = open_share > _MAX_OPEN_SHARE
        note = f"It is the connected floor that was seen; {open_share:.0%} of its edge has no wall."
        return self._result(
            f"The room's floor is {'at least ' * is_open}{self._worded(area_m2)}.",
            Measured(area_m2, error_m2, "", note, "low" if is_open else "medium"),
            (),
        )

    def _comparison(
        self, size: Size, sizes: dict[SceneObject, Measured], workspace: Workspace
    ) -> Result:
        if len(sizes) < self.rank:
            raise GapError("There are too few things to compare.", "Name others.")
        if self.compare == "difference":
            (item, own), (other, its) = sizes.items()
            gap = own._replace(
                value=abs(own.value - its.value),
                uncertainty=np.hypot(own.uncertainty, its.uncertainty),
            )
            more = "more" if own.value > its.value else "less"
            amount = f"{self._worded(gap.value)} {more}"
            text = f"The {self._name} of {item.object_id} is {amount} than {other.object_id}'s."
            return self._result(text, gap, (item, other))
        ranked = sorted(
            sizes, key=lambda it: sizes[it].value, reverse=self.compare in ("most", "more")
        )
        if self.compare in ("more", "less"):
            return self._against_bar(size, {item: sizes[item] for item in ranked}, workspace)
        best = sizes[ranked[self.rank - 1]]
        by_margin = sorted(ranked, key=lambda item: abs(sizes[item].value - best.value))
        chosen = tuple(
            it for it in by_margin if abs(sizes[it].value - best.value) <= _TIE_SHARE * best.value
        )
        names = [self._option_of(item, workspace) for item in chosen]
        doubts = [_clearness(best, sizes[item]) for item in by_margin[1:2]]
        # A long, low bench is the "largest" to some and not to others.
        lengths_m = [item.box.extent.max() for item in ranked]
        if size == "volume" and lengths_m[0] != (max if self.compare == "most" else min)(lengths_m):
            doubts.append("medium")
        return Result(
            f"Of {len(ranked)}, {listed(ids_of(chosen))} {'have' if chosen[1:] else 'has'} the "
            f"{ordinal(self.rank)}{self.compare} {self._name}: {self._worded(best.value)}.",
            details={it.object_id: self._converted(sizes[it].value) for it in by_margin[:5]},
            value=names if len(set(names)) > 1 else names[0],
            confidence=confidence.lowest(
                best.ceiling, confidence.of_shapes(by_margin[:2]), *doubts
            ),
            objects=tuple(by_margin[: max(2, len(chosen))]),
            chosen=chosen,
            assumptions=(best.assumption,),
        )

    def _against_bar(
        self, size: Size, sizes: dict[SceneObject, Measured], workspace: Workspace
    ) -> Result:
        if self.than is None:
            raise GapError(f"'{self.compare}' needs `than`.", "Call again with that.")
        rivals = (workspace.one(self.than),) if isinstance(self.than, str) else ()
        bar = (
            size_of(rivals[0], size, workspace)
            if rivals
            else Measured(float(self.than) * self._scale, 0, "", "")
        )
        sizes = {it: own for it, own in sizes.items() if it.object_id not in ids_of(rivals)}
        if not sizes:
            raise GapError(f"Both sides are {self.than}.", "Name different things.")
        sign = 1 if self.compare == "more" else -1
        chosen = tuple(
            it
            for it, own in sizes.items()
            if sign * (own.value - bar.value) > _TIE_SHARE * bar.value
        )
        shown = chosen or tuple(sizes)[:1]
        amounts = listed(f"{it.object_id} ({self._worded(sizes[it].value)})" for it in shown)
        whose = "".join(f"{rival.object_id}'s " for rival in rivals)
        first = sizes[shown[0]]
        return Result(
            f"{'Yes' if chosen else 'No'}: the {self._name} of {amounts} is {'not ' * (not chosen)}"
            f"{self.compare} than {whose}{self._worded(bar.value)}.",
            value=bool(chosen),
            confidence=confidence.lowest(
                first.ceiling,
                confidence.of_shapes([*shown, *rivals]),
                *(_clearness(own, bar) for own in sizes.values()),
            ),
            objects=(*shown, *rivals),
            chosen=chosen,
            assumptions=(first.assumption,),
        )

    def _option_of(self, item: SceneObject, workspace: Workspace) -> str:
        options = [it for it in self.things if item.object_id in ids_of(workspace.placed([it]))]
        return options[0] if len(self.things) > 1 else item.class_name

    def _result(
        self,
        text: str,
        size: Measured,
        objects: tuple[SceneObject, ...],
        lines: tuple[Segment, ...] = (),
    ) -> Result:
        of_objects = confidence.of_objects if "distance" in self.quantity else confidence.of_shapes
        return Result(
            text,
            value=self._converted(size.value),
            unit=self._unit,
            uncertainty=self._converted(size.uncertainty),
            confidence=confidence.lowest(
                size.ceiling,
                of_objects(objects),
                confidence.of_amount(size.value, size.uncertainty),
            ),
            objects=objects,
            assumptions=(size.assumption,),
            lines=lines,
        )

    @property
    def _name(self) -> str:
        return self.quantity.replace("_", " ")

    @property
    def _power(self) -> int:
        return POWERS.get(self.quantity, 1)

    @property
    def _scale(self) -> float:
        return METRES_PER_UNIT[self.unit] ** self._power

    @property
    def _unit(self) -> str:
        return self.unit + ["", "²", "³"][self._power - 1]

    def _converted(self, amount: float) -> float:
        return round(float(amount) / self._scale, _DECIMALS[self.unit] + self._power)

    def _worded(self, amount: float) -> str:
        decimals = _DECIMALS[self.unit] + (self._power > 1 and amount / self._scale < 0.1)
        return f"{amount / self._scale:.{decimals}f} {self._unit}"


def _clearness(size: Measured, other: Measured) -> Confidence:
    error = float(np.hypot(size.uncertainty, other.uncertainty))
    return confidence.of_margin(abs(size.value - other.value), max(error, _TIE_SHARE * size.value))


def _angle(first: SceneObject, vertex: SceneObject, second: SceneObject) -> Result:
    shorter_m = min(sides.baseline_m(vertex, end) for end in (first, second))
    frame = Observer.heading(vertex.box.center, first.box.center - vertex.box.center)
    angle_deg = abs(frame.azimuth_deg(second.box.center))
    objects = first, vertex, second
    error_m = confidence.combined_uncertainty_m(objects)
    return Result(
        f"From {vertex.object_id}, {first.object_id} and {second.object_id} are "
        f"{angle_deg:.0f}° apart.",
        value=round(angle_deg, 1),
        unit="degrees",
        uncertainty=round(float(np.degrees(np.arctan2(error_m, shorter_m))), 1),
        confidence=confidence.of_shapes(objects),
        objects=objects,
        assumptions=("The angle is between box centres, on the floor plane.",),
        lines=tuple(segment(vertex.box.center, end.box.center) for end in (first, second)),
    )
