"""A keyframe with one thing marked in it."""

import cv2

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.perception import upright

_MARK_RGB = (255, 220, 0)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.6


def marked_keyframe(keyframes: Keyframes, keyframe_id: int, bbox: Bbox, label: str) -> Pixels:
    color = keyframes.color(keyframe_id).copy()
    cv2.rectangle(color, bbox[:2], bbox[2:], _MARK_RGB, 2)
    color = upright.turned(color, upright.quarter_turns(keyframes.view(keyframe_id).pose))
    (width, height), _ = cv2.getTextSize(label, _FONT, _FONT_SCALE, 1)
    cv2.rectangle(color, (0, 0), (width + 8, height + 10), (0, 0, 0), cv2.FILLED)
    cv2.putText(color, label, (4, height + 3), _FONT, _FONT_SCALE, _MARK_RGB, 1, cv2.LINE_AA)
    return color
