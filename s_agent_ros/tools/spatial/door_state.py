"""Level 3: whether doors are open or closed."""

from typing import Literal

import numpy as np
from pydantic import Field

from s_agent_ros.memory.scene.floor_map import layer_bits
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.lifting.floor import floor_map, storey_of, storeys
from s_agent_ros.tools.lifting.structure import DOORWAY
from s_agent_ros.tools.result import GapError, Result, ids_of, listed
from s_agent_ros.tools.space.doors import IN_WALL_M, MIN_WALL_COSINE, across_of, opening_of
from s_agent_ros.tools.tool import PlacedIdOrName, Tool
from s_agent_ros.tools.workspace import Workspace

# The wall goes on at least this far beside a closed door, unlike one fitted to an open leaf.
_BEYOND_M = 0.3
# A closed door is solid over this share of its width, somewhere between these heights.
_MIN_SOLID_SHARE = 0.6
_HEIGHTS_M = (0.3, 1.8)


class DoorState(Tool, use_attribute_docstrings=False):
    """Which doors are open, or closed."""

    name = "door_state"
    level = 3

    things: tuple[PlacedIdOrName, ...] = Field(min_length=1)
    state: Literal["open", "closed"] = "open"

    def run(self, workspace: Workspace) -> Result:
        doors = workspace.placed(self.things)
        opened = [door for door in doors if opening_of(door, workspace).class_name == DOORWAY]
        closed = [door for door in doors if door not in opened and _fills_wall(door, workspace)]
        groups = {"Open": opened, "Closed, in line with the wall": closed}
        text = " ".join(
            f"{word}: {listed(ids_of(group))}." for word, group in groups.items() if group
        )
        unknown = [door for door in doors if door not in (*opened, *closed)]
        if unknown:
            raise GapError(
                f"The depth does not show the state of {listed(ids_of(unknown))}. {text}".strip(),
                "Look at it and its wall from nearer. Glass gives no depth.",
            )
        chosen = tuple(opened if self.state == "open" else closed)
        return Result(
            f"{'Yes' if chosen else 'No'}: {text}",
            value=bool(chosen),
            confidence=confidence.lowest("medium", confidence.of_objects(doors)),
            objects=doors,
            chosen=chosen,
            assumptions=("That is as the camera last saw it. A door that is ajar looks closed.",),
        )


def _fills_wall(door: SceneObject, workspace: Workspace) -> bool:
    index, across, center = storey_of(door, workspace), across_of(door), door.box.center[:2]
    width_m = door.box.extent[door.box.axes_by_role[2]]
    for wall in storeys(workspace)[index].walls:
        along_m = abs((center - wall.middle) @ wall.direction)
        if (
            abs(wall.direction @ across) > MIN_WALL_COSINE
            and abs((center - wall.start) @ wall.normal) < IN_WALL_M
            and along_m < wall.length_m / 2 + width_m
            and along_m + wall.length_m / 2 > width_m / 2 + _BEYOND_M
        ):
            floor = floor_map(index, workspace)
            along = center + np.outer(np.linspace(-0.4, 0.4, 12) * width_m, across)
            through = np.outer(np.arange(-IN_WALL_M, IN_WALL_M, floor.grid.cell_m / 2), wall.normal)
            bits = floor.grid.sample(floor.surfaces, along[:, None] + through, 0)
            return bool((bits & layer_bits(*_HEIGHTS_M)).any(axis=1).mean() >= _MIN_SOLID_SHARE)
    return False
