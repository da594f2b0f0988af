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
_MAX_FEATURES = 800
_FEATURE_CONTRAST = 0.015
# Lowe's ratio test keeps a match whose distance is below this share of the second best's.
_MATCH_RATIO = 0.8
_MIN_INLIERS = 12
_INLIER_PX = 2.5
_RANSAC_ROUNDS = 300
_ITERATIONS_PER_SCALE = (10, 8, 5)
_CHECK_STRIDE_PX = 3
# The depth must agree at this share of all sampled points, and at this share of those compared.
_MIN_OVERLAP_SHARE = 0.15
_MIN_AGREEMENT_SHARE = 0.75
_MIN_CORRELATION = 0.45


class RegistrationFrame:
    """A frame, reduced to what registration needs."""

    def __init__(self, frame: Frame) -> None:
        self.depth = DepthView(Pose(), frame.intrinsics, depth_grid(frame, _LONG_SIDE_PX))
        self.camera = camera = self.depth.grid
        gray = cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
        gray = cv2.resize(gray, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
        self.contrast = cv2.GaussianBlur(local_contrast(gray), (0, 0), 1)
        finder = cv2.SIFT.create(_MAX_FEATURES, contrastThreshold=_FEATURE_CONTRAST)
        features, self.descriptors = finder.detectAndCompute(gray, None)
        self.pixels = np.reshape([feature.pt for feature in features], (-1, 2))

    def points_at(self, pixels: Floats) -> Floats:
        columns, rows = pixels.T
        depth_m = self.depth.depth_m[rows.astype(int), columns.astype(int)]
        return self.camera.unproject(columns, rows, depth_m)

    def for_open3d(self) -> Any:
        images = np.dstack([self.contrast] * 3), np.nan_to_num(self.depth.depth_m)
        return open3d.t.geometry.RGBDImage(
            *map(open3d.t.geometry.Image, map(open3d.core.Tensor, images))
        )


def register(
    new: RegistrationFrame, known: RegistrationFrame, expected: Pose | None = None
) -> Pose | None:
    """Return the new camera's pose in the known one's frame, if depth and colour agree with it.

    `expected` is the initial guess if the features give none.
    """
    if new.camera != known.camera:
        return None
    guess = _pose_from_features(new, known) or expected
    if not guess:
        return None
    refined = _refine_pose(new, known, guess)
    poses = [refined, guess] if refined else [guess]
    scored = [(_correlation(new, known, pose), pose) for pose in poses]
    correlation, pose = max(scored, key=lambda pair: pair[0])
    return pose if correlation >= _MIN_CORRELATION else None


def _pose_from_features(new: RegistrationFrame, known: RegistrationFrame) -> Pose | None:
    if min(len(new.pixels), len(known.pixels)) < _MIN_INLIERS:
        return None
    nearest_two = cv2.BFMatcher().knnMatch(new.descriptors, known.descriptors, k=2)
    matches = [best for best, other in nearest_two if best.distance < _MATCH_RATIO * other.distance]
    pixels = new.pixels[[match.queryIdx for match in matches]]
    points = known.points_at(known.pixels[[match.trainIdx for match in matches]])
    has_depth = np.isfinite(points[:, 2])
    if has_depth.sum() < _MIN_INLIERS:
        return None
    is_found, rotation_vector, translation, inliers = cv2.solvePnPRansac(
        points[has_depth],
        pixels[has_depth],
        new.camera.matrix,
        np.zeros(4),
        iterationsCount=_RANSAC_ROUNDS,
        reprojectionError=_INLIER_PX,
    )
    if not is_found or len(inliers) < _MIN_INLIERS:
        return None
    rotation = np.asarray(cv2.Rodrigues(rotation_vector)[0], float)
    return Pose(np.asarray(translation, float).ravel(), rotation).inverse()


def _refine_pose(new: RegistrationFrame, known: RegistrationFrame, guess: Pose) -> Pose | None:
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
            criteria_list=list(map(odometry.OdometryConvergenceCriteria, _ITERATIONS_PER_SCALE)),
        )
    # Open3D raises this if the frames have too little in common to determine the motion.
    except RuntimeError:
        return None
    matrix = result.transformation.numpy()
    return Pose(matrix[:3, 3], matrix[:3, :3]) if np.isfinite(matrix).all() else None


def _correlation(new: RegistrationFrame, known: RegistrationFrame, pose: Pose) -> float:
    """Return the correlation of the two images where they overlap, or 0 if their depth disagrees.

    Depth alone would let a camera slide along a wall.
    """
    is_sampled = np.zeros(new.contrast.shape, bool)
    is_sampled[::_CHECK_STRIDE_PX, ::_CHECK_STRIDE_PX] = True
    is_sampled &= np.isfinite(new.depth.depth_m)
    visibility = known.depth.visibility(pose.apply(new.depth.lift(is_sampled)))
    seen_count = visibility.seen.sum()
    compared_count = (visibility.seen | visibility.seen_through | visibility.hidden).sum()
    min_count = max(_MIN_OVERLAP_SHARE * is_sampled.sum(), _MIN_AGREEMENT_SHARE * compared_count)
    if seen_count <= min_count:
        return 0
    new_values = new.contrast[is_sampled][visibility.seen]
    known_values = known.contrast[visibility.cells][visibility.seen]
    if not (new_values.std() and known_values.std()):
        return 0
    return float(np.corrcoef(new_values, known_values)[0, 1])
