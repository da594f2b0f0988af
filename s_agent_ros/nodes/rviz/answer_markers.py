"""RViz markers for an answer: the objects that it cites, its measurements and its observer."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.transcript import format_value
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.nodes.rviz import markers
from s_agent_ros.sensors.frame import Message

_HIGHLIGHT_COLOR = (1.0, 0.95, 0.1)
_GOAL_COLOR = (1.0, 0.3, 0.9)
_AXIS_LABELS_AND_COLORS = (
    ("front", (1.0, 0.2, 0.2)),
    ("left", (0.2, 1.0, 0.2)),
    ("", (0.3, 0.4, 1.0)),
)
_AXIS_LENGTH_M = 0.6
_MAX_MOVEMENT_M = 0.25


def answer_markers(answer: Answer | None, scene: Scene) -> Iterator[Message]:
    """Yield the answer's markers, or nothing once a cited object has gone or moved."""
    if answer is None:
        return
    boxes = []
    for cited in answer.evidence_of_objects:
        item = scene.find(cited.object_id)
        if (
            not (item and item.is_present)
            or np.linalg.norm(item.box.center - cited.center_3d) > _MAX_MOVEMENT_M
        ):
            return
        boxes.append(item.box)
    yield from (markers.outline("cited", box, _HIGHLIGHT_COLOR, 0.03) for box in boxes)
    if answer.observer:
        yield from _observer_markers(answer.observer)
    if answer.goal:
        start, tip = answer.goal.pose.apply(np.array([[0, 0, 0.05], [_AXIS_LENGTH_M, 0, 0.05]]))
        yield markers.arrow("goal", start, tip, _GOAL_COLOR, 0.06)
    if answer.lines:
        yield markers.lines("measured", answer.lines, _HIGHLIGHT_COLOR, 0.035)
        yield _caption(answer, np.add(np.mean(answer.lines[0], axis=0), (0, 0, 0.3)))
    elif boxes and not answer.goal:
        yield _caption(answer, np.array([*boxes[0].center[:2], boxes[0].top_m + 0.45]))


def _observer_markers(observer: Observer) -> Iterator[Message]:
    origin, ahead, up = map(np.array, (observer.stand_at, observer.face_toward, observer.up_vector))
    for axis, (name, rgb) in zip(
        (ahead, np.cross(up, ahead), up), _AXIS_LABELS_AND_COLORS, strict=True
    ):
        yield markers.arrow("observer", origin, origin + _AXIS_LENGTH_M * axis, rgb)
        if name:
            yield markers.text("observer", name, origin + 1.25 * _AXIS_LENGTH_M * axis, rgb)


def _caption(answer: Answer, position: Floats) -> Message:
    # RViz's font may lack the superscript in m², so it becomes a plain digit.
    caption = unicodedata.normalize("NFKD", format_value(answer))
    return markers.text("value", caption, position, _HIGHLIGHT_COLOR, 0.26)
