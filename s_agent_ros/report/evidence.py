"""What an answer draws on the map."""

from typing import NamedTuple

import numpy as np

from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.transcript import format_value
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.scene.snapshot import Scene, SceneObject
from s_agent_ros.memory.tracking.history import MIN_MOVE_M

_AXIS_M = 0.7


class Marks(NamedTuple):
    """As seen from above, so every point is an x and a y."""

    objects: list[SceneObject]
    """The cited ones, as the map has them now."""
    places: Floats
    """Where they were for the answer."""
    lines: Floats
    axes: dict[str, Floats]
    """The observer's, each from its start to its tip."""
    caption: str
    is_outdated: bool


def marks_of(answer: Answer, scene: Scene) -> Marks:
    now = [scene.find(cited.object_id) for cited in answer.evidence]
    is_outdated = any(
        item is None or np.linalg.norm(item.box.center - cited.center_3d) > MIN_MOVE_M
        for item, cited in zip(now, answer.evidence, strict=True)
    )
    axes = {}
    if observer := answer.observer:
        start, ahead = np.array(observer.stand_at), np.array(observer.face_toward)
        directions = {"front": ahead, "left": np.cross(observer.up_vector, ahead)}
        axes = {
            name: np.array([start, start + _AXIS_M * it])[:, :2] for name, it in directions.items()
        }
    return Marks(
        [item for item in now if item],
        np.reshape([cited.center_3d for cited in answer.evidence], (-1, 3))[:, :2],
        np.reshape(answer.lines, (-1, 2, 3))[..., :2],
        axes,
        format_value(answer),
        is_outdated,
    )
