"""The keyframes that looked at a track's place without detecting anything there."""

from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.bbox import Bbox, bbox_area
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.track import Track

_MAX_POINTS = 200
_MIN_IN_IMAGE, _MIN_SEEN, _MIN_HIDDEN = 0.9, 0.6, 0.5
_MIN_SIDE_PX = 16


class OtherViews(NamedTuple):
    clear: list[tuple[int, Bbox]]
    """Each keyframe whose depth shows the track's surface, and where. The largest come first."""
    blocked_count: int
    """How many had something else in the way."""


def other_views(track: Track, keyframes: Keyframes) -> OtherViews:
    points = track.surface.points[:: len(track.surface.points) // _MAX_POINTS + 1]
    own_views = [keyframes.view(keyframe_id) for keyframe_id in track.keyframe_ids]
    clear: list[tuple[int, Bbox]] = []
    blocked_count = 0
    for keyframe_id, view in keyframes.views.items():
        pixels, in_image = view.intrinsics.project(view.pose.inverse().apply(points))
        if in_image.mean() < _MIN_IN_IMAGE or any(map(view.repeats, own_views)):
            continue
        sight = keyframes.depth(keyframe_id).visibility(points)
        blocked_count += bool(sight.hidden.mean() > _MIN_HIDDEN)
        left, top = np.rint(pixels[in_image].min(axis=0)).astype(int).tolist()
        right, bottom = np.rint(pixels[in_image].max(axis=0)).astype(int).tolist()
        if sight.seen.mean() > _MIN_SEEN and min(right - left, bottom - top) >= _MIN_SIDE_PX:
            clear.append((keyframe_id, (left, top, right, bottom)))
            own_views.append(view)
    return OtherViews(sorted(clear, key=lambda found: -float(bbox_area(found[1]))), blocked_count)
