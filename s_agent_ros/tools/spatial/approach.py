"""Where a robot can drive to face an object."""

from typing import NamedTuple

import shapely

from s_agent_ros.geometry.arrays import Vector3
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.lifting.placement import CameraPose
from s_agent_ros.tools.result import GapError
from s_agent_ros.tools.space.routes import Trip
from s_agent_ros.tools.workspace import Standpoint, Workspace


class Approach(NamedTuple):
    """A navigation goal from which the robot faces an object."""

    pose: Pose
    """A pose on the floor, with x toward the object's centre."""
    standoff_m: float
    """The distance from the pose to the nearest point of the object's footprint."""
    route: tuple[Vector3, ...]
    note: str = ""
    """What was assumed about where the robot is."""


def approach(
    item: SceneObject, standoff_m: float, robot_radius_m: float, workspace: Workspace
) -> Approach:
    """Return the best place that the robot can reach and from which it faces the object."""
    if standoff_m < robot_radius_m:
        raise GapError(
            "The stand-off is less than the robot's radius.", "It counts from the robot's centre."
        )
    scene, note = workspace.scene, ""
    if scene.disagreement:
        raise GapError("The robot's pose does not fit the map.", scene.disagreement)
    if scene.floor_z_m is None:
        raise GapError("No floor is known to be free.", "Let a camera see the floor.")
    if scene.stale_pose and not workspace.given_observer:
        keyframes = workspace.archive().keyframes()
        start = Standpoint(Observer.of_camera(keyframes.view(keyframes.latest_id).pose))
        note = "It is not known where the robot is, so the way starts at the latest keyframe."
    else:
        CameraPose().run(workspace)
        start = workspace.observer()
    robot = workspace.robot.resized(2 * robot_radius_m, None)
    route = Trip(start.as_object, robot, workspace, standoff_m).to(item)
    gap_m = item.box.footprint.distance(shapely.Point(route.goal.position[:2]))
    return Approach(route.goal, float(gap_m), route.points, note)
