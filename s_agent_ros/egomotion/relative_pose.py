"""The motion between two RGB-D frames: guessed from features, refined by Open3D, then checked."""

from typing import Any

import cv2
import numpy as np
import open3d

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.depth.triangulation import local_contrast
from s_agent_ros.perception.planes.surfaces import depth_grid
from s_agent_ros.sensors.frame import Frame

_LONG_SIDE_PX = 400
_MAX_RANGE_M = 6.0
_MAX_FEATURES, _FEATURE_CONTRAST, _DISTINCT_RATIO = 800, 0.015, 0.8
_MIN_INLIERS, _INLIER_PX, _RANSAC_ROUNDS = 12, 2.5, 300
_ITERATIONS = (10, 8, 5)
_CHECK_STRIDE = 3
_MIN_OVERLAP, _MIN_AGREEMENT, _MIN_LIKENESS = 0.15, 0.75, 0.45


class Snapshot:
    """A frame, reduced to what registration needs."""

    def __init__(self, frame: Frame) -> None:
        self.depth = DepthView(Pose(), frame.intrinsics, depth_grid(frame, _LONG_SIDE_PX))
        self.camera = camera = self.depth.grid
        gray = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
        gray = cv2.resize(gray, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
        self.contrast = cv2.GaussianBlur(local_contrast(gray), (0, 0), 1)
        finder = cv2.SIFT.create(_MAX_FEATURES, contrastThreshold=_FEATURE_CONTRAST)
        features, self.descriptors = finder.detectAndCompute(gray, None)
        self.pixels = np.reshape([it.pt for it in features], (-1, 2))

    def points_at(self, pixels: Floats) -> Floats:
        columns, rows = pixels.T
        depth_m = self.depth.depth_m[rows.astype(int), columns.astype(int)]
        return self.camera.unproject(columns, rows, depth_m)

    def for_open3d(self) -> Any:
        images = np.dstack([self.contrast] * 3), np.nan_to_num(self.depth.depth_m)
        return open3d.t.geometry.RGBDImage(
            *map(open3d.t.geometry.Image, map(open3d.core.Tensor, images))
        )


def register(new: Snapshot, known: Snapshot, expected: Pose | None = None) -> Pose | None:
    """The new camera in the known one's frame, or None unless depth and colour both bear it out.

    `expected` serves as the guess where the features give none.
    """
    if new.camera != known.camera or not (guess := _by_features(new, known) or expected):
        return None
    poses = filter(None, (_refined(new, known, guess), guess))
    likeness, pose = max(((_likeness(new, known, it), it) for it in poses), key=lambda it: it[0])
    return pose if likeness >= _MIN_LIKENESS else None


def _by_features(new: Snapshot, known: Snapshot) -> Pose | None:
    if min(len(new.pixels), len(known.pixels)) < _MIN_INLIERS:
        return None
    rivals = cv2.BFMatcher().knnMatch(new.descriptors, known.descriptors, k=2)
    matches = [best for best, other in rivals if best.distance < _DISTINCT_RATIO * other.distance]
    pixels = new.pixels[[it.queryIdx for it in matches]]
    points = known.points_at(known.pixels[[it.trainIdx for it in matches]])
    if (has_depth := np.isfinite(points[:, 2])).sum() < _MIN_INLIERS:
        return None
    is_found, turn, shift, inliers = cv2.solvePnPRansac(
        points[has_depth],
        pixels[has_depth],
        new.camera.matrix,
        np.zeros(4),
        iterationsCount=_RANSAC_ROUNDS,
        reprojectionError=_INLIER_PX,
    )
    if not is_found or len(inliers) < _MIN_INLIERS:
        return None
    return Pose(
        np.asarray(shift, float).ravel(), np.asarray(cv2.Rodrigues(turn)[0], float)
    ).inverse()


def _refined(new: Snapshot, known: Snapshot, guess: Pose) -> Pose | None:
    odometry, start = open3d.t.pipelines.odometry, np.eye(4)
    start[:3] = np.column_stack([guess.rotation, guess.position])
    try:
        result = odometry.rgbd_odometry_multi_scale(
            new.for_open3d(),
            known.for_open3d(),
            open3d.core.Tensor(new.camera.matrix),
            open3d.core.Tensor(start),
            depth_scale=1,
            depth_max=_MAX_RANGE_M,
            criteria_list=list(map(odometry.OdometryConvergenceCriteria, _ITERATIONS)),
        )
    # It raises where the frames have too little in common to fix the motion.
    except RuntimeError:
        return None
    matrix = result.transformation.numpy()
    return Pose(matrix[:3, 3], matrix[:3, :3]) if np.isfinite(matrix).all() else None


def _likeness(new: Snapshot, known: Snapshot, pose: Pose) -> float:
    """The correlation of the two images where they overlap, or 0 if their depth disagrees.

    Depth alone would let a camera slide along a wall.
    """
    is_sampled = np.zeros(new.contrast.shape, bool)
    is_sampled[::_CHECK_STRIDE, ::_CHECK_STRIDE] = True
    is_sampled &= np.isfinite(new.depth.depth_m)
    sight = known.depth.visibility(pose.apply(new.depth.lift(is_sampled)))
    seen_count, compared = sight.seen.sum(), sight.seen | sight.seen_through | sight.hidden
    if seen_count <= max(_MIN_OVERLAP * is_sampled.sum(), _MIN_AGREEMENT * compared.sum()):
        return 0
    shades = new.contrast[is_sampled][sight.seen], known.contrast[sight.cells][sight.seen]
    return float(np.corrcoef(*shades)[0, 1]) if all(it.std() for it in shades) else 0
