"""Level 2: the floor's height, and a bird's-eye map of the floor."""

import math
from functools import partial

import numpy as np
import scipy
import shapely

from s_agent_ros.geometry.arrays import Pixels, point_text
from s_agent_ros.memory.scene.floor_map import FREE, OCCUPIED, UNSEEN, FloorMap
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.tools.result import GapError, Picture, Result
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.workspace import Workspace

# Undersides this close to the lowest underside are taken to rest on the floor.
_SAME_FLOOR_M = 0.15
_ROBOT_RADIUS_M = 0.25
# The text form of the map has at most this many cells along each side.
_MAX_TEXT_CELLS = 40
_SYMBOLS = {UNSEEN: "?", FREE: ".", OCCUPIED: "#"}


def floor_height(workspace: Workspace) -> tuple[float, str]:
    """Return the floor's z, and a sentence that says how it was found."""
    measured_m = workspace.scene.floor_z_m
    if measured_m is not None:
        return measured_m, f"The floor was measured at z = {measured_m:.2f} m."
    objects = workspace.surroundings()
    standing = [item for item in objects if workspace.object_class(item).stands]
    if workspace.scene.keyframe_count or not objects:
        raise GapError("The floor has not been seen.", "Point the camera at the floor.")
    bottoms_m = np.array([item.box.bottom_m for item in standing or objects])
    lowest_m = float(np.median(bottoms_m[bottoms_m < bottoms_m.min() + _SAME_FLOOR_M]))
    if not standing and lowest_m > _SAME_FLOOR_M:
        return 0.0, "Nothing known stands on the floor, which is taken to be at z = 0."
    return lowest_m, f"The floor is taken to be under the lowest objects, at z = {lowest_m:.2f} m."


def floor_map(workspace: Workspace) -> FloorMap:
    """Return the floor's occupancy grid, with every confirmed object's box marked as occupied."""
    floor_z_m, _ = floor_height(workspace)
    boxes = [item.box for item in workspace.surroundings()]
    if workspace.has_images:
        return workspace.archive().floor_map(floor_z_m).with_boxes(boxes)
    corners = np.vstack([box.corners for box in boxes])
    return FloorMap.unseen(corners, floor_z_m).with_boxes(boxes)


def where_to_look(workspace: Workspace) -> str | None:
    """Return a sentence that locates the widest frontier between free and unseen space."""
    if workspace.scene.floor_z_m is None:
        return None
    floor = floor_map(workspace)
    clearance_m = scipy.ndimage.distance_transform_edt(floor.cells != OCCUPIED) * floor.cell_m
    is_clear = clearance_m > _ROBOT_RADIUS_M
    frontier = (
        is_clear & (floor.cells == FREE) & scipy.ndimage.binary_dilation(floor.cells == UNSEEN)
    )
    openings, count = scipy.ndimage.label(frontier, np.ones((3, 3)))
    if not count:
        return None
    widest = np.bincount(openings.ravel())[1:].argmax() + 1
    cells = np.argwhere(openings == widest)
    x, y = floor.origin + (cells[len(cells) // 2, ::-1] + 0.5) * floor.cell_m
    return f"The widest opening onto unseen space is at {point_text((x, y, floor.floor_z_m))}."


class Bev(Tool, use_attribute_docstrings=False):
    """The floor from above: free, occupied and unseen space, with labelled footprints."""

    name = "bev"
    level = 2

    def run(self, workspace: Workspace) -> Result:
        floor, objects = floor_map(workspace), workspace.surroundings()
        free_m2, occupied_m2 = floor.area_m2(FREE), floor.area_m2(OCCUPIED)
        stride = math.ceil(max(floor.cells.shape) / _MAX_TEXT_CELLS)
        coarse = scipy.ndimage.maximum_filter(floor.cells, stride)[
            stride // 2 :: stride, stride // 2 :: stride
        ]
        return Result(
            f"{free_m2:.1f} m² of floor is known to be free and {occupied_m2:.1f} m² occupied, "
            f"with {len(objects)} objects; the rest is unseen.",
            details={
                "origin": np.round(floor.origin, 3).tolist(),
                "cell_m": round(floor.cell_m * stride, 3),
                "legend": "rows from the origin along +y; . free, # occupied, ? unseen",
                "rows": ["".join(_SYMBOLS[cell] for cell in row) for row in coarse.tolist()],
                "footprints": {
                    item.object_id: np.round(
                        shapely.get_coordinates(item.box.footprint)[:-1], 2
                    ).tolist()
                    for item in objects
                },
            },
            value=round(free_m2, 2),
            unit="m²",
            uncertainty=round(floor.edge_area_m2(floor.cells == FREE), 2),
            confidence="medium" if free_m2 else "low",
            assumptions=(floor_height(workspace)[1], "Floor that no view crossed is not free."),
            pictures=(Picture("bev", partial(_draw, workspace.scene, floor)),),
        )


def _draw(scene: Scene, floor: FloorMap) -> Pixels:
    # matplotlib is slow to import.
    from s_agent_ros.views.floor_plan import draw_floor, pixels_of

    return pixels_of(draw_floor(scene, floor))
