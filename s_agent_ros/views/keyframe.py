"""A keyframe with one thing marked in it."""

import cv2

from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.perception import upright

_MARK_RGB = (255, 220, 0)


def marked_keyframe(keyframes: Keyframes, keyframe_id: int, bbox: Bbox, label: str) -> Pixels:
    color = keyframes.color(keyframe_id).copy()
    cv2.rectangle(color, bbox[:2], bbox[2:], _MARK_RGB, 2)
    color = upright.turned(color, upright.quarter_turns(keyframes.view(keyframe_id).pose))
    for ink, thickness in (((0, 0, 0), 4), (_MARK_RGB, 1)):
        cv2.putText(
            color, label, (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, ink, thickness, cv2.LINE_AA
        )
    return color
