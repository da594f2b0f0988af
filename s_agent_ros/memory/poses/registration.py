"""Measuring a small error of localisation, by aligning new scans with the map's keyframes."""

from collections.abc import Iterable, Sequence

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.poses.agreement import Agreement, Improvement, sample_gains
from s_agent_ros.memory.poses.scans import PosedScan, displacement_m

ScanPair = tuple[PosedScan, PosedScan]
"""A new scan, and a keyframe that overlaps it."""

# Each step of the alignment gives little weight to samples that are further off than its scale.
_STEP_SCALES_M = (0.25, 0.25, 0.25, 0.2, 0.2, 0.15, 0.1, 0.07, 0.05, 0.04)
# This weight, in samples, holds the pose still in the directions that no surface fixes.
_DAMPING_SAMPLES = 4.0
# A turn is weighed as the shift that it gives at this distance.
_LEVER_M = 2.0
_NEGLIGIBLE_STEP_M = 0.015
# Depth cameras and their calibration disagree by less than this between views.
_MIN_ERROR_M = 0.05
_MAX_ERROR_M = 0.4
_MIN_GAINED_SHARE = 0.04
_MIN_GAIN_RATIO = 4.0
# A correction may leave this share of the samples that contradicted the map.
_MAX_LEFT_SHARE = 0.6
# What fits better within this width may be one piece of furniture that was pushed a little.
_FURNITURE_WIDTH_M = 2.5
_MAX_FURNITURE_ERROR_M = 0.22


def localisation_correction(
    pairs: Sequence[ScanPair], earlier_pairs: Iterable[ScanPair], offset: Pose
) -> Pose | None:
    """Return the shift and turn about z that plainly make the new scans fit, if there is one.

    `earlier_pairs` hold the keyframes just before, whose poses had about the same error. `offset`
    is the correction that the poses have had already.
    """
    shift = _align(pairs)
    if shift is None:
        return None
    points = np.vstack([source.pose.apply(source.scan.points) for source, _ in pairs])
    gains = _gains(pairs, shift)
    improvement = Improvement.of(gains)
    if not improvement.is_better or improvement.gained < max(
        _MIN_GAIN_RATIO * improvement.lost, _MIN_GAINED_SHARE * len(points)
    ):
        return None
    # A blurred or badly timed frame can be brought a little nearer to the map without fitting it.
    if _contradicted_count(pairs, shift) > _MAX_LEFT_SHARE * _contradicted_count(pairs, Pose()):
        return None

    improved = points[gains > gains.max() / 2]
    error_m = float(np.median(np.linalg.norm(shift.apply(improved) - improved, axis=1)))
    low, high = np.percentile(improved[:, :2], (5, 95), axis=0)
    if np.linalg.norm(high - low) < _FURNITURE_WIDTH_M:
        from_tf_m = np.linalg.norm(shift.apply(improved) - offset.apply_inverse(improved), axis=1)
        if (
            np.median(from_tf_m) > _MAX_FURNITURE_ERROR_M
            or Improvement.of(_gains(earlier_pairs, shift)).is_worse
        ):
            return None
    return shift if _MIN_ERROR_M < error_m < _MAX_ERROR_M else None


def is_same_error(shift: Pose, other: Pose, camera: Pose) -> bool:
    """Return whether two corrections move a camera and its view nearly alike."""
    return (
        displacement_m(shift @ camera, other @ camera) < displacement_m(shift @ camera, camera) / 2
    )


def _gains(pairs: Iterable[ScanPair], shift: Pose) -> Floats:
    gains = [
        sample_gains(source.residuals(target), source.moved(shift).residuals(target))
        for source, target in pairs
    ]
    return np.concatenate([[], *gains])


def _contradicted_count(pairs: Iterable[ScanPair], shift: Pose) -> int:
    agreements = (Agreement.of(source.moved(shift), [target]) for source, target in pairs)
    return sum(agreement.appeared + agreement.vanished for agreement in agreements)


def _align(pairs: Sequence[ScanPair]) -> Pose | None:
    """Run point-to-plane ICP. Return None at once if the scans are aligned already."""
    if not pairs:
        return None
    shift, pivot = Pose(), Pose(pairs[-1][0].pose.position)
    for number, scale_m in enumerate(_STEP_SCALES_M):
        hessian, gradient = _DAMPING_SAMPLES * np.eye(4), np.zeros(4)
        for source, target in pairs:
            moved = source.moved(shift)
            distances_m = moved.residuals(target).distances_m
            is_near = np.abs(distances_m) < 2 * scale_m
            normals = moved.scan.normals[is_near] @ moved.pose.rotation.T
            x, y, _ = (moved.pose.apply(moved.scan.points[is_near]) - pivot.position).T
            slopes = np.column_stack([normals, (x * normals[:, 1] - y * normals[:, 0]) / _LEVER_M])
            weighted = slopes.T * np.exp(-((distances_m[is_near] / scale_m) ** 2))
            hessian += weighted @ slopes
            gradient += weighted @ distances_m[is_near]
        step_m = np.linalg.solve(hessian, gradient)
        if number == 0 and np.linalg.norm(step_m) < _NEGLIGIBLE_STEP_M:
            return None
        shift = pivot @ Pose.from_yaw(step_m[:3], step_m[3] / _LEVER_M) @ pivot.inverse() @ shift
    return shift
