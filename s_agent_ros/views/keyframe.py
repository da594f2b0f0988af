"""A keyframe's colour image, with boxes and labels drawn on it."""

from collections.abc import Sequence

import cv2

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.perception.detection import upright

_MARK_RGB = (255, 220, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.6


def marked_keyframe(keyframes: Keyframes, keyframe_id: int, bbox: Bbox, label: str) -> Pixels:
    """Return the image turned upright, with one box drawn and the label in the top left corner."""
    color = keyframes.color(keyframe_id).copy()
    cv2.rectangle(color, bbox[:2], bbox[2:], _MARK_RGB, 2)
    color = upright.turned(color, upright.quarter_turns(keyframes.view(keyframe_id).pose))
    _draw_label(color, label, 0, 0)
    return color


def annotated_keyframe(
    keyframes: Keyframes, keyframe_id: int, marks: Sequence[tuple[Bbox, str]]
) -> Pixels:
    """Return the image as the camera took it, with each box drawn and labelled."""
    color = keyframes.color(keyframe_id)
    for bbox, _ in marks:
        cv2.rectangle(color, bbox[:2], bbox[2:], _MARK_RGB, 2)
    for bbox, label in marks:
        _draw_label(color, label, *bbox[:2])
    return color


def _draw_label(color: Pixels, label: str, left: int, top: int) -> None:
    (width, height), _ = cv2.getTextSize(label, _FONT, _FONT_SCALE, 1)
    left = max(0, min(left, color.shape[1] - width - 8))
    cv2.rectangle(color, (left, top), (left + width + 8, top + height + 10), (0, 0, 0), cv2.FILLED)
    origin = left + 4, top + height + 3
    cv2.putText(color, label, origin, _FONT, _FONT_SCALE, _MARK_RGB, 1, cv2.LINE_AA)
