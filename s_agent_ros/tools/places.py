"""Objects and the observer as things that a distance can be measured between."""

import numpy as np

from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene import SceneObject
from s_agent_ros.tools.tool import OBSERVER, Workspace


def box_of(workspace: Workspace, place: str) -> Box:
    if place == OBSERVER:
        return Box(Pose(np.array(workspace.observer().stand_at)), np.zeros(3))
    return workspace.lifted([place])[0].box


def objects_among(workspace: Workspace, *places: str) -> tuple[SceneObject, ...]:
    return workspace.lifted(dict.fromkeys(place for place in places if place != OBSERVER))


def title(place: str) -> str:
    return "the observer" if place == OBSERVER else place


def gap_m(box: Box, other: Box) -> float:
    return float(np.linalg.norm(np.subtract(*box.closest_points(other))))
