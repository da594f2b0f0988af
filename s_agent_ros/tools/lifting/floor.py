"""Level 2: the storeys' floors, and a bird's-eye map of one."""

import math
from functools import partial

import numpy as np
import scipy
import shapely

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.memory.scene.floor_map import FREE, OCCUPIED, UNSEEN, FloorMap
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene.storeys import storey_floors_m, storey_index
from s_agent_ros.memory.scene.structure import Storey, StoreyPlan
from s_agent_ros.tools.result import GapError, Picture, Result
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.wording.scale import NoScaleError
from s_agent_ros.tools.workspace import OBSERVER, Workspace

# Undersides this close to the lowest underside are taken to rest on the floor.
_SAME_FLOOR_M = 0.15
# The text form of the map has at most this many cells along each side.
_MAX_TEXT_CELLS = 40
_SYMBOLS = {UNSEEN: "?", FREE: ".", OCCUPIED: "#"}


def floors_m(workspace: Workspace) -> tuple[float, ...]:
    """Return the storeys' floors, the lowest first. In an object list, furniture shows them."""
    scene = workspace.scene
    if scene.floors_m or scene.keyframe_count:
        return scene.floors_m
    return workspace.cached("floors", lambda: _floors_under_furniture(workspace))


def storey_of(item: SceneObject, workspace: Workspace) -> int:
    """Return the index of the object's storey."""
    return storey_index(floors_m(workspace), item.box.center[2])


def present_storey(workspace: Workspace) -> int:
    """Return the index of the storey that the observer is on, or that the camera was last on."""
    scene = workspace.scene
    if len(floors_m(workspace)) > 1:
        workspace.consulted.add(OBSERVER)
    observer = workspace.standpoint.observer if workspace.standpoint else workspace.given_observer
    if observer:
        return storey_index(floors_m(workspace), observer.stand_at[2])
    z_m = scene.camera_pose.position[2] if scene.camera_pose else scene.floor_z_m
    return 0 if z_m is None else storey_index(floors_m(workspace), z_m)


def floor_height(item: SceneObject, workspace: Workspace) -> tuple[float, str]:
    """Return the z of the floor of the object's storey, and how it was found."""
    return _floor_height(storey_of(item, workspace), workspace)


def floor_map(index: int, workspace: Workspace) -> FloorMap:
    """Return a storey's floor map, with its confirmed objects' boxes on it."""
    floor_z_m, _ = _floor_height(index, workspace)
    workspace.consulted.add(ANY_CLASS)
    if workspace.has_images:
        return workspace.archive().floor_map(workspace.scene, index)
    boxes = [item.box for item in workspace.surroundings()]
    corners = np.vstack([box.corners for box in boxes])
    return FloorMap.unseen(corners, floor_z_m).with_boxes(boxes)


def check_has_structure(workspace: Workspace) -> None:
    """Raise GapError unless the map shows walls and free floor, in metres."""
    if not workspace.has_images:
        raise GapError("An object list holds no walls or floor.", "Map the place with a camera.")
    if not workspace.scene.provenance.has_scale:
        raise NoScaleError
    _floor_height(0, workspace)


def storeys(workspace: Workspace) -> tuple[Storey, ...]:
    """Return the storeys with their rooms, walls and doorways, in the order of `floors_m`."""
    check_has_structure(workspace)
    workspace.consulted.add(ANY_CLASS)
    return workspace.cached("storeys", lambda: workspace.archive().storeys(workspace.scene))


def _floor_height(index: int, workspace: Workspace) -> tuple[float, str]:
    heights_m = floors_m(workspace)
    if not heights_m:
        raise GapError("The floor has not been seen.", "Point the camera at the floor.")
    z_m = heights_m[index]
    if workspace.scene.floors_m:
        return z_m, f"The floor was measured at z = {z_m:.2f} m."
    if all(item.box.bottom_m > z_m + _SAME_FLOOR_M for item in workspace.surroundings()):
        return z_m, "Nothing known stands on the floor, which is taken to be at z = 0."
    return z_m, f"The floor is taken to be under the lowest objects, at z = {z_m:.2f} m."


def _floors_under_furniture(workspace: Workspace) -> tuple[float, ...]:
    objects = workspace.scene.confirmed_objects
    if not objects:
        return ()
    classes = {item.class_name: item for item in objects}
    stands = {name for name, item in classes.items() if workspace.object_class(item).stands}
    standing = [item for item in objects if item.class_name in stands]
    bottoms_m = np.array([item.box.bottom_m for item in standing or objects])
    lowest_m = float(np.median(bottoms_m[bottoms_m < bottoms_m.min() + _SAME_FLOOR_M]))
    if not standing:
        return (0.0 if lowest_m > _SAME_FLOOR_M else lowest_m,)
    return lowest_m, *storey_floors_m(bottoms_m, min_count=1)[1:]


class Bev(Tool, use_attribute_docstrings=False):
    """The floor from above: free, occupied and unseen space, with labelled footprints."""

    name = "bev"
    level = 2

    def run(self, workspace: Workspace) -> Result:
        index = present_storey(workspace)
        floor = floor_map(index, workspace)
        objects = [item for item in workspace.surroundings() if storey_of(item, workspace) == index]
        cells = floor.cells(workspace.robot.height_m)
        is_free = cells == FREE
        free_m2, occupied_m2 = floor.area_m2(is_free), floor.area_m2(cells == OCCUPIED)
        stride = math.ceil(max(cells.shape) / _MAX_TEXT_CELLS)
        coarse = scipy.ndimage.maximum_filter(cells, stride)[
            stride // 2 :: stride, stride // 2 :: stride
        ]
        return Result(
            f"{free_m2:.1f} m² of floor is known to be free and {occupied_m2:.1f} m² occupied, "
            f"with {len(objects)} objects; the rest is unseen.",
            details={
                "origin": np.round(floor.grid.origin, 3).tolist(),
                "cell_m": round(floor.grid.cell_m * stride, 3),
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
            uncertainty=round(floor.area_m2(is_free & ~scipy.ndimage.binary_erosion(is_free)), 2),
            confidence="medium" if free_m2 else "low",
            assumptions=(
                _floor_height(index, workspace)[1],
                "Floor that was not seen is not free.",
            ),
            pictures=(Picture("bev", partial(_draw, workspace.scene, floor)),),
        )


def _draw(scene: Scene, floor: FloorMap) -> Pixels:
    # matplotlib is slow to import.
    from s_agent_ros.views.floor_plan import draw_floors, pixels_of

    return pixels_of(draw_floors(scene, [StoreyPlan(floor, None)]))
