"""Level 3: what is really free, and whether a given size gets through or fits."""

from dataclasses import replace
from typing import Literal

import numpy as np
import shapely

from s_agent_ros.geometry.arrays import Segment, segment
from s_agent_ros.memory.scene.floor_map import FREE, UNSEEN, FloorMap
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.lifting.floor import check_has_structure, floor_map, storey_of
from s_agent_ros.tools.lifting.structure import DOORWAY
from s_agent_ros.tools.result import Confidence, GapError, Result, ids_of, listed
from s_agent_ros.tools.robot import Length, Robot
from s_agent_ros.tools.space import doors, passages
from s_agent_ros.tools.tool import PlacedId, Tool
from s_agent_ros.tools.wording.units import Unit, Units
from s_agent_ros.tools.workspace import Workspace, is_point

Aspect = Literal["between", "through", "at", "blocked", "inside"]

# What stands this near a door, or in front of another thing, blocks it.
_BLOCKING_DEPTHS_M = (0.2, 0.8)
_MIN_BLOCKING_CELLS = 4
_MIN_SEEN_SHARE = 0.7


class Clearance(Tool, use_attribute_docstrings=False):
    """The free width between two things, through a door, or at a point. With `fits`, whether the
    robot, a `width_m` or an `item` passes. blocked: of a door. inside: of the `item`.
    """

    name = "clearance"
    level = 3

    aspect: Aspect = "between"
    things: tuple[PlacedId, ...]
    fits: bool = False
    item: PlacedId | None = None
    width_m: Length | None = None
    height_m: Length | None = None
    unit: Unit = "m"

    @property
    def needs_metres(self) -> bool:
        return True

    def run(self, workspace: Workspace) -> Result:
        count = 2 if self.aspect == "between" else 1
        things = tuple(map(workspace.one, self.things))
        if len(ids_of(things)) != count:
            raise GapError(f"'{self.aspect}' takes {count} different things.", "Name those.")
        item = workspace.one(self.item) if self.item else None
        if self.aspect == "inside":
            return _fits_inside(item, things[0])
        if len({storey_of(thing, workspace) for thing in things}) > 1:
            raise GapError("They are on different storeys.", "Name two things on one storey.")
        if self.aspect == "at":
            check_has_structure(workspace)
        floor = floor_map(storey_of(things[0], workspace), workspace)
        robot = workspace.robot.resized(self.width_m, self.height_m)
        match self.aspect:
            case "between":
                result = self._between(things[0], things[1], floor, robot, item, workspace)
            case "through":
                result = self._through(things[0], robot, item, workspace)
            case "at":
                result = self._at(things[0], floor, robot, workspace)
            case _:
                result = _blocked(things[0], floor, robot, workspace)
        cited = (*things, *filter(None, [item]))
        level = confidence.lowest("medium", result.confidence, confidence.of_objects(cited))
        return replace(result, confidence=level, objects=(*cited, *result.objects))

    def _between(
        self,
        first: SceneObject,
        second: SceneObject,
        floor: FloorMap,
        robot: Robot,
        item: SceneObject | None,
        workspace: Workspace,
    ) -> Result:
        height_m = max(robot.height_m, item.box.top_m - item.box.bottom_m if item else 0)
        passage = passages.passage_between(first, second, floor, height_m, workspace)
        sides, owners = passage.sides(height_m, workspace)
        units, apart_m = Units(self.unit), first.box.footprint.distance(second.box.footprint)
        pair = f"{first.object_id} and {second.object_id}"
        text = f"{units.text(passage.width_m)} is free between {pair}"
        if apart_m - passage.width_m > passages.UNCERTAINTY_M:
            text += f", though they are {units.text(apart_m)} apart. The widest gap is {sides}"
        is_seen = passage.is_seen or passage.width_m < floor.grid.cell_m or not workspace.has_images
        result = self._width(
            f"{text}.", passage.width_m, passages.UNCERTAINTY_M, passage.line, robot, item
        )
        if result.value is True and not is_seen:
            raise GapError(
                f"{text}, but not all of that floor was seen.", f"Look at {passage.middle_text}."
            )
        note = f"Whatever is lower than {height_m:g} m counts as in the way."
        if not is_seen:
            note += " Not all of that floor was seen, so it may be less."
        return replace(
            result,
            confidence=confidence.lowest(result.confidence, "high" if is_seen else "low"),
            objects=tuple(owners),
            assumptions=(note, *result.assumptions),
        )

    def _through(
        self, door: SceneObject, robot: Robot, item: SceneObject | None, workspace: Workspace
    ) -> Result:
        opening = doors.opening_of(door, workspace)
        _, _, across = opening.box.axes_by_role
        width_m, units = float(opening.box.extent[across]), Units(self.unit)
        half = opening.box.pose.rotation[:, across] * width_m / 2
        text = f"{opening.object_id} is {units.text(width_m)} wide."
        error_m = float(np.sqrt(2) * opening.uncertainty_along_m(across))
        line = segment(opening.box.center - half, opening.box.center + half)
        height_m = opening.box.top_m - opening.box.bottom_m
        if self.fits and self.height_m and self.height_m > height_m:
            if opening.is_lower_bound_along(opening.box.axes_by_role[0]):
                raise GapError(f"The top of {opening.object_id} was not seen.", "Look up at it.")
            return Result(
                f"No: {opening.object_id} is only {units.text(height_m)} high.", value=False
            )
        result = self._width(text, width_m, error_m, line, robot, item)
        if opening.is_lower_bound_along(across) and result.value is False:
            raise GapError(f"Only a part of {door.object_id} was measured.", "Look at all of it.")
        if opening.class_name == DOORWAY:
            return replace(result, objects=(opening,))
        return replace(
            result,
            conclusion=f"{result.conclusion} It was not seen open.",
            assumptions=(
                "That is the door's own width. Its frame takes a little.",
                *result.assumptions,
            ),
        )

    def _at(
        self, point: SceneObject, floor: FloorMap, robot: Robot, workspace: Workspace
    ) -> Result:
        if not is_point(point):
            raise GapError("'at' takes a point, such as '(1.5, -2)'.", "Call again with one.")
        center, units = point.box.center, Units(self.unit)
        state = floor.grid.sample(floor.cells(robot.height_m), center, UNSEEN)
        if state == UNSEEN:
            raise GapError(f"The floor at {point.object_id} has not been seen.", "Look there.")
        if state != FREE:
            owners = passages.owners_of(center[None, :2], floor, robot.height_m, workspace)
            what = listed(ids_of(owners)) or "a wall or an unnamed thing"
            if not self.fits:
                raise GapError(f"{point.object_id} is taken by {what}.", "Name a free point.")
            return Result(
                f"No: {point.object_id} is taken by {what}.", value=False, objects=tuple(owners)
            )
        if self.fits:
            clear_m = float(floor.roadmap(robot.height_m).clearance_at(center))
            has_room = clear_m >= robot.radius_m
            text = (
                f"the floor at {point.object_id} is free, for {units.text(clear_m)} around, "
                "which is "
                f"{'enough' if has_room else 'too little'} for a robot {robot.width_m:g} m wide."
            )
            # Without a size, the question is about the point alone.
            is_free = has_room or self.width_m is None
            return Result(
                f"{'Yes' if is_free else 'No'}: {text}",
                value=is_free,
                confidence=confidence.of_margin(
                    abs(clear_m - robot.radius_m), passages.UNCERTAINTY_M
                )
                if has_room or self.width_m
                else "low",
            )
        passage = passages.passage_at(center, floor, robot.height_m)
        if passage is None:
            raise GapError(f"{point.object_id} lies between no two things.", "Name another point.")
        sides, owners = passage.sides(robot.height_m, workspace)
        text = f"At {point.object_id} the way is {units.text(passage.width_m)} wide, {sides}."
        result = self._width(
            text, passage.width_m, passages.UNCERTAINTY_M, passage.line, robot, None
        )
        return replace(
            result, objects=tuple(owners), confidence="medium" if passage.is_seen else "low"
        )

    def _width(
        self,
        text: str,
        width_m: float,
        error_m: float,
        line: Segment,
        robot: Robot,
        item: SceneObject | None,
    ) -> Result:
        """Return the free width, or with `fits` whether it is enough."""
        units = Units(self.unit)
        if not self.fits:
            value, error = units.value(width_m), units.value(error_m)
            return Result(text, value=value, unit=units.symbol, uncertainty=error, lines=(line,))
        needed_m, who = robot.width_m, "The robot" if self.width_m is None else "It"
        notes: tuple[str, ...] = ()
        level: Confidence = "high"
        if item:
            needed_m, who = float(item.box.extent[item.box.axes_by_role[1]]), item.object_id
            error_m = float(np.hypot(error_m, np.sqrt(2) * item.uncertainty_m))
            level = "low" if item.size_is_lower_bound else level
            notes = (f"{who} stays upright, and goes with its narrow side first.",)
        fits = needed_m <= width_m
        return Result(
            f"{'Yes' if fits else 'No'}. {text} {who} needs {units.text(needed_m)}.",
            details={"free_m": round(width_m, 2), "needed_m": round(needed_m, 2)},
            value=bool(fits),
            confidence=confidence.lowest(
                level, confidence.of_margin(abs(width_m - needed_m), error_m)
            ),
            assumptions=notes,
            lines=(line,),
        )


def _blocked(door: SceneObject, floor: FloorMap, robot: Robot, workspace: Workspace) -> Result:
    """Look for obstacles on each side of a door whose floor was seen."""
    check_has_structure(workspace)
    opening = doors.opening_of(door, workspace)
    _, through, across = opening.box.axes_by_role
    ahead, along = opening.box.pose.rotation[:2, [through, across]].T
    half = along * (opening.box.extent[across] / 2 - passages.UNCERTAINTY_M)
    cells, occupied, seen_count = floor.cells(robot.height_m), np.zeros((0, 2)), 0
    for side in (1, -1):
        depths_m = side * (np.array(_BLOCKING_DEPTHS_M) + opening.box.extent[through] / 2)
        middles = opening.box.center[:2] + np.outer(depths_m, ahead)
        zone = floor.grid.cells_in(
            shapely.multipoints([*middles - half, *middles + half]).convex_hull
        )
        if len(zone[0]) and np.mean(floor.is_seen[zone]) >= _MIN_SEEN_SHARE:
            occupied = np.vstack([occupied, floor.grid.centers(*zone)[cells[zone] > FREE]])
            seen_count += np.mean(cells[zone] != UNSEEN) >= _MIN_SEEN_SHARE
    place = f"within {_BLOCKING_DEPTHS_M[1]} m of {door.object_id}"
    if len(occupied) >= _MIN_BLOCKING_CELLS:
        owners = passages.owners_of(occupied, floor, robot.height_m, workspace)
        owners = [item for item in owners if item.object_id != door.object_id]
        what = listed(ids_of(owners)) or f"something at {floor.place_text(occupied[0])}"
        return Result(
            f"Yes: {what} stands {place}.", value=True, objects=tuple(owners), chosen=tuple(owners)
        )
    if not seen_count:
        raise GapError(f"The floor {place} has not been seen.", "Look there.")
    sides = "on either side" if seen_count > 1 else "on the side that was seen"
    return Result(f"No: nothing stands {place}, {sides}.", value=False)


def _fits_inside(item: SceneObject | None, container: SceneObject) -> Result:
    """Compare the boxes' sides. Only a "No" is safe, since an inside is smaller than its box."""
    if item is None or item.object_id == container.object_id:
        raise GapError("'inside' needs another `item`.", "Call again with that.")
    excess_m = float(np.max(np.sort(item.box.extent) - np.sort(container.box.extent)))
    error_m = float(np.sqrt(2)) * confidence.combined_uncertainty_m([item, container])
    sizes = " and ".join(
        f"{each.object_id} is {'at least ' * each.size_is_lower_bound}"
        + " by ".join(f"{side_m:.2f} m" for side_m in np.sort(each.box.extent)[::-1])
        for each in (item, container)
    )
    is_unsure = (container if excess_m > 0 else item).size_is_lower_bound
    if abs(excess_m) < error_m or (is_unsure and abs(excess_m) < container.box.extent.max()):
        raise GapError(f"The sizes do not decide it: {sizes}.", "Look at both from all sides.")
    return Result(
        f"{'No' if excess_m > 0 else 'Yes'}: {sizes}.",
        value=excess_m <= 0,
        confidence=confidence.lowest(
            "medium" if excess_m > 0 else "low", confidence.of_shapes([item, container])
        ),
        objects=(item, container),
        assumptions=(
            f"The inside of {container.object_id} is taken to be empty, and as large as its box.",
        ),
    )
