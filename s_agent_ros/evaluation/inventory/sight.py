"""Finding the keyframe that shows a label's place best, whether or not anything was found there."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from s_agent_ros.evaluation.inventory.labels import Label
from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.bbox import Bbox, bbox_area, bbox_intersection
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.memory.scene.keyframes import Keyframes

# A label gives no outline, so the thing is taken to fill this share of its reach on every side.
_OUTLINE_SHARE_OF_REACH = 0.7
# Depth is read in this share of the reach around the centre, which is mostly the thing itself.
_CORE_SHARE_OF_REACH = 0.2
# A thing has depth if this share of its core does, since a chair or a plant is full of holes.
_MIN_MEASURED_SHARE = 0.25
# A thing is hidden if this share of its core shows something nearer.
_MIN_HIDDEN_SHARE = 0.5


class Exposure(IntEnum):
    """How much a keyframe tells about a place, from the least to the most."""

    HIDDEN = 0
    OUT_OF_RANGE = 1
    NO_DEPTH = 2
    MEASURED = 3


@dataclass(frozen=True)
class Sight:
    """How one keyframe shows a label's place."""

    keyframe_id: int
    bbox: Bbox
    """A square around the label's centre. It may reach beyond the image."""
    range_m: float
    exposure: Exposure
    quality: float
    """This grows with the size of the thing in the image, and falls if it is cut off or hidden."""


def sights_of(
    labels: Sequence[Label], keyframes: Keyframes, max_range_m: float
) -> list[list[Sight]]:
    """Return the sights of each label in the keyframes that point at its centre, the best first."""
    sights: list[list[Sight]] = [[] for _ in labels]
    centers = np.reshape([label.center_3d for label in labels], (-1, 3))
    for keyframe_id, view in keyframes.views.items():
        local = view.pose.apply_inverse(centers)
        _, in_image = view.intrinsics.project(local)
        for index in np.flatnonzero(in_image).tolist():
            depth, reach_m = keyframes.depth(keyframe_id), labels[index].reach_m
            sights[index].append(_sight(keyframe_id, depth, local[index], reach_m, max_range_m))
    for label_sights in sights:
        label_sights.sort(key=lambda sight: (sight.exposure, sight.quality), reverse=True)
    return sights


def _sight(
    keyframe_id: int, depth: DepthView, center: Floats, reach_m: float, max_range_m: float
) -> Sight:
    """`center` is in the keyframe's optical frame."""
    range_m, camera = float(center[2]), depth.intrinsics
    left, top, right, bottom = _square(center, _CORE_SHARE_OF_REACH * reach_m, depth.grid)
    behind_m = depth.depth_m[max(top, 0) : bottom + 1, max(left, 0) : right + 1] - range_m
    hidden_share = float(np.mean(behind_m < -reach_m))
    if np.mean(np.abs(behind_m) <= reach_m) >= _MIN_MEASURED_SHARE:
        exposure = Exposure.MEASURED
    elif hidden_share >= _MIN_HIDDEN_SHARE:
        exposure = Exposure.HIDDEN
    else:
        exposure = Exposure.OUT_OF_RANGE if range_m > max_range_m else Exposure.NO_DEPTH

    bbox = _square(center, _OUTLINE_SHARE_OF_REACH * reach_m, camera)
    shown_px = bbox_intersection(bbox, (0, 0, camera.width, camera.height)).item()
    clear_share = (1 - hidden_share) * shown_px / max(1.0, float(bbox_area(bbox)))
    return Sight(keyframe_id, bbox, range_m, exposure, np.sqrt(shown_px) * clear_share**2)


def _square(center: Floats, half_side_m: float, camera: Intrinsics) -> Bbox:
    offset = np.array([half_side_m, half_side_m, 0])
    corners, _ = camera.project(np.array([center - offset, center + offset]))
    left, top, right, bottom = (round(edge) for edge in corners.ravel().tolist())
    return left, top, right, bottom
