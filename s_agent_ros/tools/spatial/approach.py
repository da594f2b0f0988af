"""Where a robot can stand to face an object."""

from typing import NamedTuple

import numpy as np
import scipy
import shapely

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.floor_map import FREE, FloorMap
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.lifting.floor import floor_map
from s_agent_ros.tools.result import GapError
from s_agent_ros.tools.workspace import Workspace

MAX_FURTHER_M = 1.0
"""How far beyond the stand-off the robot may stand, as for a cup in the middle of a table."""

_EYE_HEIGHT_M = 1.2
# A surface this close to the object's box is the object's own, and does not hide it.
_OWN_SURFACE_M = 0.15
_SIGHT_STEP_M = 0.025
# These weigh a place's gap to the object, its angle off the object's front, its distance from the
# robot, and its distance from the object's centre.
_COST_PER_M_FURTHER = 10.0
_COST_PER_RAD_OFF_FRONT = 2.0
_COST_PER_M_TO_GO = 0.3
_COST_PER_M_OFF_MIDDLE = 1.0


class Approach(NamedTuple):
    """A navigation goal from which the robot faces an object."""

    pose: Pose
    """A pose on the floor, with x toward the object's centre."""
    standoff_m: float
    """The distance from the pose to the nearest point of the object's footprint."""


def approach(
    item: SceneObject, standoff_m: float, robot_radius_m: float, workspace: Workspace
) -> Approach:
    """Return the best place from which a robot can face the object.

    The robot's whole disc must be on floor that was seen free, with a clear view of the object.
    The best such place is close to the stand-off, in front of the object, and near the robot.
    """
    if standoff_m < robot_radius_m:
        raise GapError(
            "The stand-off is less than the robot's radius.", "It counts from the robot's centre."
        )
    if workspace.scene.disagreement:
        raise GapError("The robot's pose does not fit the map.", workspace.scene.disagreement)
    if workspace.scene.floor_z_m is None:
        raise GapError("No floor is known to be free.", "Let a camera see the floor.")
    floor = floor_map(workspace)
    is_free = floor.for_driving() == FREE
    # A cell's distance is between centres, and the disc must clear the blocked cell's corner.
    clearance_m = (
        scipy.ndimage.distance_transform_edt(np.pad(is_free, 1))[1:-1, 1:-1] - 0.75
    ) * floor.cell_m
    places = (
        floor.origin + (np.argwhere(clearance_m >= robot_radius_m)[:, ::-1] + 0.5) * floor.cell_m
    )
    reach_m = standoff_m + MAX_FURTHER_M + np.linalg.norm(item.box.extent) / 2
    places = places[np.linalg.norm(places - item.box.center[:2], axis=1) <= reach_m]
    gaps_m = shapely.distance(shapely.points(places), item.box.footprint)
    in_ring = (gaps_m >= standoff_m) & (gaps_m <= standoff_m + MAX_FURTHER_M)
    if not in_ring.any():
        raise GapError(
            f"No floor that was seen free has room for a robot of radius {robot_radius_m:g} m "
            f"between {standoff_m:g} and {standoff_m + MAX_FURTHER_M:g} m from {item.object_id}.",
            "Let the camera see the floor around it.",
        )
    places, gaps_m = places[in_ring], gaps_m[in_ring]
    costs = _COST_PER_M_FURTHER * gaps_m + _costs(places, item, workspace)
    for index in np.argsort(costs):
        if _is_in_sight(item, places[index], floor):
            ahead_x, ahead_y = item.box.center[:2] - places[index]
            pose = Pose.from_yaw((*places[index], floor.floor_z_m), np.arctan2(ahead_y, ahead_x))
            return Approach(pose, float(gaps_m[index]))
    raise GapError(
        f"Something stands between {item.object_id} and all the free floor near it.",
        "Let the camera see the floor on its own side.",
    )


def _costs(places: Floats, item: SceneObject, workspace: Workspace) -> Floats:
    offsets = places - item.box.center[:2]
    distances_m = np.linalg.norm(offsets, axis=1)
    costs = _COST_PER_M_OFF_MIDDLE * distances_m
    if item.orientation and np.linalg.norm(item.orientation[:2]) > 0:
        front_length = np.linalg.norm(item.orientation[:2])
        cosines = offsets @ item.orientation[:2] / (distances_m * front_length)
        costs += _COST_PER_RAD_OFF_FRONT * np.arccos(cosines.clip(-1, 1))
    observer = workspace.given_observer
    if not observer and workspace.scene.camera_pose:
        observer = Observer.of_camera(workspace.scene.camera_pose)
    if observer:
        costs += _COST_PER_M_TO_GO * np.linalg.norm(places - observer.stand_at[:2], axis=1)
    return costs


def _is_in_sight(item: SceneObject, place: Floats, floor: FloorMap) -> bool:
    """Return whether the object is visible from `place`, which may be near but behind a wall."""
    eye = np.array([*place, floor.floor_z_m + _EYE_HEIGHT_M])
    ray = np.linspace(
        eye, item.box.center, int(np.linalg.norm(eye - item.box.center) / _SIGHT_STEP_M)
    )
    entered = np.logical_or.accumulate(item.box.contains_points(ray, _OWN_SURFACE_M))
    return not floor.lookup(ray[~entered])[0].any()
