"""What perception hands to the memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from s_agent_ros.geometry.arrays import Floats, Mask, Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.detection.features import BoxFeatures, Encoder
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.frame import Odometry

SAME_VIEW_M, _SAME_VIEW_DEG = 0.03, 2.0

LabelScores = dict[str, float]
"""The likeliest labels, each scored from 0 to 1."""


class Classifier(Protocol):
    """The second opinion on RGB crops: a model in this process, or a perception node's service."""

    def __call__(self, crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        """For each crop, the likeliest labels of the vocabulary, and every one of `phrases`."""


class SearchModels(Protocol):
    """What it takes to look for a new word in stored keyframes."""

    @property
    def encoder(self) -> Encoder: ...

    @property
    def classifier(self) -> Classifier: ...


@dataclass(frozen=True, eq=False)
class View:
    """Where a keyframe was taken from."""

    stamp_ns: int
    pose: Pose
    intrinsics: Intrinsics
    floor_z_m: float | None
    """The floor's height in the fixed frame, once the camera has seen it."""
    odometry: Odometry | None = None
    depth_source: DepthSource = "sensor"

    @property
    def odom_pose(self) -> Pose:
        """Where this view puts the odometry frame in the fixed frame."""
        return self.pose @ self.odometry.pose.inverse() if self.odometry else Pose()

    def at(self, pose: Pose) -> "View":
        """With a corrected pose. The floor that it saw rises and falls with it."""
        rise_m = float(pose.position[2] - self.pose.position[2])
        floor_z_m = None if self.floor_z_m is None else self.floor_z_m + rise_m
        return replace(self, pose=pose, floor_z_m=floor_z_m)

    def with_depth(self, depth_m: Floats) -> DepthView:
        return DepthView(self.pose, self.intrinsics, depth_m, self.depth_source != "sensor")

    def repeats(self, other: "View") -> bool:
        return is_same_view(self.pose, other.pose)


@dataclass(frozen=True, eq=False)
class Detection:
    bbox: Bbox
    scores: LabelScores

    @property
    def label(self) -> str:
        return best_label(self.scores)

    @property
    def score(self) -> float:
        return max(self.scores.values())


@dataclass(frozen=True, eq=False)
class Sighting(Detection):
    mask: Mask
    """Its cells of the keyframe's depth grid. Nothing is kept in the fixed frame, so a corrected
    pose moves the sighting along."""
    depth_source: DepthSource | None = None
    """Where it is not the view's own: the sensor had a hole there."""


@dataclass(frozen=True, eq=False)
class Observation:
    """One keyframe and what was found in it."""

    fixed_frame: str
    view: View
    color_jpeg: bytes
    depth_png: bytes
    """The depth grid: the same field of view as the colour image, in fewer cells."""
    sightings: tuple[Sighting, ...]
    searched_labels: tuple[str, ...]
    features: BoxFeatures | None = None
    glimpsed_labels: tuple[str, ...] = ()
    """Of the detections that had too little depth to become sightings."""


def is_same_view(pose: Pose, other: Pose) -> bool:
    """A looping bag or a parked robot repeats a view, which is no new evidence."""
    return pose.distance_m(other) < SAME_VIEW_M and pose.angle_deg(other) < _SAME_VIEW_DEG


def top_scores(scores: Floats, labels: Sequence[str], count: int) -> LabelScores:
    return {labels[index]: float(scores[index]) for index in np.argsort(-scores)[:count]}


def best_label(scores: LabelScores) -> str:
    return max(scores, key=scores.__getitem__)
