"""Comparing colours between keyframes, for the changes that depth cannot show.

Colours are logarithms, and are compared with those around them, so that a change of light or of
exposure cancels out.
"""

from collections.abc import Sequence

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.memory.scene.keyframes import Keyframes

# This is added to each channel, so that the noise in dark pixels stays small.
_BLACK_LEVEL = 16
# The rows give lightness and two hues. Lightness weighs less, since shadows change it.
_COLOR_AXES = np.array([[0.7 / 3] * 3, [1, -1, 0], [0.5, 0.5, -1]])
# Nothing is concluded if the surroundings' own colour has changed by more than this.
MAX_LIGHT_CHANGE = 0.6
# Gloss and shading change with the direction of view, so two views must be from about one side.
_MIN_SAME_SIDE_COSINE = 0.6

# A surface is another thing's if this share of its colours is this far from all the earlier ones.
_MIN_OTHER_COLOR_SHARE = 0.8
_MIN_OTHER_COLOR_DIFFERENCE = 0.35
# A colour that covered less of the surface than this may have been the background's.
_MIN_OWN_COLOR_SHARE = 0.03
_MIN_COMPARED_POINTS = 15
_SURROUNDINGS_STRIDE_CELLS = 8


def has_other_colors(
    points: Floats, earlier_ids: Sequence[int], keyframe_id: int, keyframes: Keyframes
) -> bool | None:
    """Return whether a keyframe shows other colours on a surface than the earlier keyframes did.

    Return None if no earlier keyframe can be compared with it.
    """
    earlier_id = from_same_side(earlier_ids, keyframe_id, points.mean(axis=0), keyframes)
    if earlier_id is None:
        return None
    around = keyframes.depth(earlier_id).sampled(_SURROUNDINGS_STRIDE_CELLS)
    is_beyond = (around < points.min(axis=0)) | (around > points.max(axis=0))
    earlier, now = _colors_in_both(points, (earlier_id, keyframe_id), keyframes)
    earlier_around, around_now = _colors_in_both(
        around[is_beyond.any(axis=1)], (earlier_id, keyframe_id), keyframes
    )
    if min(len(now), len(around_now)) < _MIN_COMPARED_POINTS:
        return None
    light_change = np.median(around_now - earlier_around, axis=0)
    if np.linalg.norm(light_change) > MAX_LIGHT_CHANGE:
        return None
    # The light may have changed on the surface as it has around it, or not at all.
    differences = np.minimum(_differences(now, earlier), _differences(now - light_change, earlier))
    return bool(np.mean(differences > _MIN_OTHER_COLOR_DIFFERENCE) >= _MIN_OTHER_COLOR_SHARE)


def _differences(colors: Floats, earlier: Floats) -> Floats:
    """Return how far each colour is from the nearest that the earlier surface had, anywhere on it.

    Two views of a small thing are seldom in register, so its colours are not compared in place.
    """
    distances = np.linalg.norm(colors[:, None] - earlier, axis=2)
    return np.quantile(distances, _MIN_OWN_COLOR_SHARE, axis=1)


def look_the_same(points: Floats, others: Floats, keyframe_id: int, keyframes: Keyframes) -> bool:
    """Return whether a keyframe shows two sets of its own points in about one colour."""
    depth, rgb = keyframes.depth(keyframe_id), keyframes.grid_color(keyframe_id)
    first, second = (
        np.median(log_colors(rgb[depth.visibility(part).cells]), axis=0)
        for part in (points, others)
    )
    return bool(np.linalg.norm(first - second) < _MIN_OTHER_COLOR_DIFFERENCE)


def from_same_side(
    keyframe_ids: Sequence[int], keyframe_id: int, center: Floats, keyframes: Keyframes
) -> int | None:
    """Return the first of these keyframes that is about as near as any to another's direction."""
    cameras = [keyframes.view(each).pose.position for each in (keyframe_id, *keyframe_ids)]
    rays = np.array(cameras) - center
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    cosines = rays[1:] @ rays[0]
    if cosines.max() < _MIN_SAME_SIDE_COSINE:
        return None
    return keyframe_ids[int(np.argmax(cosines >= (cosines.max() * 3 + _MIN_SAME_SIDE_COSINE) / 4))]


def _colors_in_both(
    points: Floats, keyframe_ids: tuple[int, int], keyframes: Keyframes
) -> list[Floats]:
    """Return, for each of two keyframes, its colours at the points that both of them measured."""
    first, second = (keyframes.depth(each).visibility(points) for each in keyframe_ids)
    return [
        log_colors(keyframes.grid_color(keyframe_id)[visibility.cells][first.seen & second.seen])
        for keyframe_id, visibility in zip(keyframe_ids, (first, second), strict=True)
    ]


def log_colors(rgb: Pixels) -> Floats:
    return np.log(rgb.astype(np.float32) + _BLACK_LEVEL) @ _COLOR_AXES.T
