"""The quantities of a single object, in metres or their square or cube."""

from typing import Literal, NamedTuple

import numpy as np
import shapely

from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools.lifting.floor import floor_height
from s_agent_ros.tools.relations.filters import on_margin_m
from s_agent_ros.tools.result import Confidence, GapError
from s_agent_ros.tools.workspace import Workspace

Size = Literal[
    "length", "width", "depth", "height", "height_above_floor", "top_above_floor", "footprint",
    "volume", "thickness", "clear_top",
]  # fmt: skip

POWERS: dict[str, int] = {"footprint": 2, "clear_top": 2, "room_area": 2, "volume": 3}
_TOP_CELLS = 40


class Measured(NamedTuple):
    value: float
    uncertainty: float
    predicate: str
    """What follows the object's id in a sentence, with {} for the amount."""
    assumption: str
    ceiling: Confidence = "high"


def size_of(item: SceneObject, size: Size, workspace: Workspace) -> Measured:
    box, extent = item.box, item.box.extent
    vertical, shorter, longer = box.axes_by_role
    # Either end may be off.
    error_m = float(np.sqrt(2) * item.uncertainty_m)
    match size:
        case "length":
            return Measured(
                extent.max(), error_m, "is {} long", "The length is its box's longest side."
            )
        case "height":
            return Measured(
                extent[vertical], error_m, "is {} tall", "The height is its box's vertical side."
            )
        case "thickness":
            return Measured(
                extent.min(), error_m, "is {} thick", "The thickness is its box's shortest side."
            )
        case "width" | "depth":
            return _level_side(item, size, error_m, workspace)
        case "height_above_floor" | "top_above_floor":
            floor_z_m, basis = floor_height(workspace)
            part, z_m = (
                ("top", box.top_m) if size == "top_above_floor" else ("underside", box.bottom_m)
            )
            predicate = f"has its {part} {{}} above the floor"
            return Measured(max(0, z_m - floor_z_m), item.uncertainty_m, predicate, basis)
        case "footprint":
            area_m2, error_m2 = (
                extent[shorter] * extent[longer],
                error_m * np.hypot(*extent[[shorter, longer]]),
            )
            note = "The footprint is that of its box, which overstates a round thing's."
            return Measured(area_m2, error_m2, "has a footprint of {}", note)
        case "volume":
            error_m3 = error_m * float(np.linalg.norm(extent * np.roll(extent, 1)))
            return Measured(
                box.volume_m3, error_m3, "takes up {}", "Size is the volume of the box."
            )
        case "clear_top":
            return _clear_top(item, error_m, workspace)


def _level_side(
    item: SceneObject, side: Literal["width", "depth"], error_m: float, workspace: Workspace
) -> Measured:
    extent, (vertical, shorter, longer) = item.box.extent, item.box.axes_by_role
    axis, meaning = shorter, "the shorter level side"
    # The shorter side of a table or bed is its width, but that of a cabinet is its depth.
    is_table = workspace.vocabulary.thing(workspace.names.listed_as(item)).flat_top
    is_upright = extent[vertical] > extent[shorter] and not is_table
    if item.orientation:
        along = np.abs(np.array(item.orientation) @ item.box.pose.rotation)
        across, fore = sorted((shorter, longer), key=lambda axis: along[axis])
        axis, meaning = (
            (across, "the side across the front")
            if side == "width"
            else (fore, "the side from front to back")
        )
    elif side == "width" and is_upright:
        axis, meaning = longer, "the longer level side"
    return Measured(
        extent[axis],
        error_m,
        "is {} wide" if side == "width" else "is {} deep",
        f"The {side} is {meaning} of its box.",
        # The word has other readings, and a camera seldom sees a thing's back.
        "high" if side == "width" and item.orientation else "medium",
    )


def _clear_top(item: SceneObject, error_m: float, workspace: Workspace) -> Measured:
    """The largest rectangle, square to the top's edges, that no mapped object stands on."""
    box, (_, *level_axes) = item.box, item.box.axes_by_role
    if not box.extent[level_axes].all():
        raise GapError(f"{item.object_id} has no top to speak of.", "Ask about another object.")
    load = [
        it
        for it in workspace.surroundings()
        if it.object_id != item.object_id and on_margin_m(it, item, workspace) > 0
    ]
    shares = (np.arange(_TOP_CELLS) + 0.5) / _TOP_CELLS - 0.5
    sides = (box.pose.rotation * box.extent)[:2, level_axes]
    spots = box.center[:2] + np.stack(np.meshgrid(shares, shares, indexing="ij"), axis=-1) @ sides.T
    taken = shapely.contains_xy(shapely.union_all([it.box.footprint for it in load]), *spots.T).T
    best = (0, 0)
    for first in range(_TOP_CELLS):
        for rows, blocked in enumerate(np.logical_or.accumulate(taken[first:]), start=1):
            run = int(np.diff(np.flatnonzero([True, *blocked, True])).max()) - 1
            best = max(best, (rows, run), key=lambda cells: cells[0] * cells[1])
    short_m, long_m = np.sort(box.extent[level_axes] * best / _TOP_CELLS)
    return Measured(
        short_m * long_m,
        error_m * float(np.hypot(short_m, long_m)),
        f"has a clear stretch of {long_m:.2f} m by {short_m:.2f} m on top, or {{}}",
        f"Only the {len(load)} mapped objects on it count as taking room.",
        "medium",
    )
