"""The marks that show an answer on the map, in both the report and the answer's picture."""

from typing import NamedTuple

import numpy as np

from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.transcript import format_value
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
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
    caption: str
    is_outdated: bool
    """Whether a cited object has moved or left the map since the answer was given."""


def marks_of(answer: Answer, scene: Scene) -> AnswerMarks:
    current_objects = [scene.find(cited.object_id) for cited in answer.evidence]
    is_outdated = any(
        item is None or np.linalg.norm(item.box.center - cited.center_3d) > MIN_MOVE_M
        for item, cited in zip(current_objects, answer.evidence, strict=True)
    )
    axes = {}
    observer = answer.observer
    if observer:
        start, ahead = np.array(observer.stand_at), np.array(observer.face_toward)
        directions = {"front": ahead, "left": np.cross(observer.up_vector, ahead)}
        for name, direction in directions.items():
            axes[name] = np.array([start, start + _AXIS_LENGTH_M * direction])[:, :2]
    return AnswerMarks(
        [item for item in current_objects if item],
        np.reshape([cited.center_3d for cited in answer.evidence], (-1, 3))[:, :2],
        np.reshape(answer.lines, (-1, 2, 3))[..., :2],
        axes,
        format_value(answer),
        is_outdated,
    )
