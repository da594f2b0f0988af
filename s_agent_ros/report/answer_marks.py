"""The marks that show an answer on the map, in both the report and the answer's picture."""

from typing import NamedTuple

import numpy as np

from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.transcript import format_value
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene.storeys import storey_index
from s_agent_ros.memory.tracking.history import MIN_MOVE_M

_AXIS_LENGTH_M = 0.7


class AnswerMarks(NamedTuple):
    """The marks of one answer, seen from above, so that every point is an x and a y."""

    objects: list[SceneObject]
    """The cited objects, as the map has them now."""
    places: Floats
    """The centres that the cited objects had when the answer was given."""
    lines: Floats
    """The measured line segments."""
    axes: dict[str, Floats]
    """The observer's front and left axes, each as a start and a tip."""
    route: Floats
    goal: Floats
    """The goal's place and a point ahead of it, or no points."""
    storey: int
    """The index of the storey that the marks are drawn on."""
    caption: str
    is_outdated: bool
    """Whether a cited object has moved or left the map since the answer was given."""


def marks_of(answer: Answer, scene: Scene) -> AnswerMarks:
    evidence = answer.evidence_of_objects
    current_objects = [scene.find(cited.object_id) for cited in evidence]
    is_outdated = any(
        item is None or np.linalg.norm(item.box.center - cited.center_3d) > MIN_MOVE_M
        for item, cited in zip(current_objects, evidence, strict=True)
    )
    axes = {}
    observer = answer.observer
    if observer:
        start, ahead = np.array(observer.stand_at), np.array(observer.face_toward)
        directions = {"front": ahead, "left": np.cross(observer.up_vector, ahead)}
        for name, direction in directions.items():
            axes[name] = np.array([start, start + _AXIS_LENGTH_M * direction])[:, :2]
    goal = answer.goal.pose.apply(np.outer([0, 1], (_AXIS_LENGTH_M, 0, 0))) if answer.goal else ()
    points = [*answer.route, *(line[0] for line in answer.lines)]
    points += [cited.center_3d for cited in answer.evidence]
    return AnswerMarks(
        [item for item in current_objects if item],
        np.reshape([cited.center_3d for cited in answer.evidence], (-1, 3))[:, :2],
        np.reshape(answer.lines, (-1, 2, 3))[..., :2],
        axes,
        np.reshape(answer.route, (-1, 3))[:, :2],
        np.reshape(goal, (-1, 3))[:, :2],
        storey_index(scene.floors_m, points[0][2]) if points else 0,
        format_value(answer),
        is_outdated,
    )
