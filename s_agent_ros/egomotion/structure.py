"""Poses and calibration from images alone, by COLMAP's structure from motion."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import numpy as np
import pycolmap

from s_agent_ros.egomotion.sifting import MIN_STILLS, Still
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.sensors.calibration import Calibration
from s_agent_ros.sensors.recording import Pinhole, Progress, given_calibration

_MAX_FEATURES, _FAINTEST_FEATURE = 3000, 0.002
"""Rooms have less texture than the buildings that COLMAP's defaults are for."""
_FEATURE_BATCH = 16
_FOCAL_LENGTH_GUESS = 0.9
"""In long sides: about a phone's."""
_ALL_PAIRS_UP_TO = 100
_SUCCESSORS_MATCHED = 6
_MIN_FIRST_ANGLE_DEG, _MIN_FIRST_INLIERS, _MIN_INLIERS = 6.0, 60, 15
_GROWTH_BETWEEN_ADJUSTMENTS = 1.3
_MIN_SHARED, _FLAT_SLACK_SHARE, _FLAT_SHARE = 40, 0.005, 0.8
_PIXEL_CENTER = 0.5
"""COLMAP counts from a pixel's corner, and CameraInfo from its centre."""


class Placement(NamedTuple):
    pose: Pose
    calibration: Calibration
    median_depth: float
    """Of its features, in the poses' own unit."""


def reconstruct(
    stills: Sequence[Still], pinhole: Pinhole | None, progress: Progress, *, is_video: bool
) -> dict[int, Placement]:
    """By their numbers, the stills of the largest group that hangs together. It may be empty."""
    pycolmap.logging.minloglevel = pycolmap.logging.FATAL.value
    pycolmap.set_random_seed(0)
    with TemporaryDirectory(prefix="s_agent_footage_") as scratch:
        folder, database = Path(scratch), Path(scratch, "features.db")
        _extract(stills, pinhole, folder, database, progress)
        progress("Matching images", 0, 1)
        if is_video or len(stills) > _ALL_PAIRS_UP_TO:
            pairing = pycolmap.SequentialPairingOptions(
                overlap=_SUCCESSORS_MATCHED, quadratic_overlap=False
            )
            pycolmap.match_sequential(database, pairing_options=pairing)
        else:
            pycolmap.match_exhaustive(database)
        progress("Matching images", 1, 1)
        placed = count(3)
        groups = pycolmap.incremental_mapping(
            database,
            folder,
            folder,
            _mapping_options(is_calibrated=bool(pinhole)),
            next_image_callback=lambda: progress(
                "Placing images", min(next(placed), len(stills)), len(stills)
            ),
        )
    if not groups:
        return {}
    largest = max(groups.values(), key=lambda group: group.num_reg_images())
    images = [it for it in map(largest.image, largest.reg_image_ids()) if it.num_points3D]
    images.sort(key=lambda image: image.name)
    if not _shows_parallax(images):
        return {}
    return {int(Path(image.name).stem): _placement(image, largest) for image in images}


def _extract(
    stills: Sequence[Still],
    pinhole: Pinhole | None,
    folder: Path,
    database: Path,
    progress: Progress,
) -> None:
    options = pycolmap.FeatureExtractionOptions()
    options.sift.max_num_features, options.sift.peak_threshold = _MAX_FEATURES, _FAINTEST_FEATURE
    names_by_camera = defaultdict(list)
    for number, still in enumerate(stills):
        (folder / (name := f"{number:06}.jpg")).write_bytes(still.jpeg)
        names_by_camera[still._replace(stamp_ns=0, jpeg=b"")].append(name)
    done = 0
    for still, names in names_by_camera.items():
        with pycolmap.Database.open(database) as opened:
            camera_id = opened.write_camera(camera := _camera(still, pinhole))
        reader = pycolmap.ImageReaderOptions(
            existing_camera_id=camera_id, camera_model=camera.model.name
        )
        for start in range(0, len(names), _FEATURE_BATCH):
            batch = names[start : start + _FEATURE_BATCH]
            pycolmap.extract_features(
                database, folder, batch, reader_options=reader, extraction_options=options
            )
            progress("Finding features", done := done + len(batch), len(stills))


def _camera(still: Still, pinhole: Pinhole | None) -> Any:
    width, height = still.size
    model, values = (
        "SIMPLE_RADIAL",
        [_FOCAL_LENGTH_GUESS * max(still.size), width / 2, height / 2, 0],
    )
    if pinhole:
        original = still.original_width, round(still.original_width * height / width)
        given = given_calibration(pinhole, *original).intrinsics.resized(width, height)
        model = "PINHOLE"
        values = [given.fx, given.fy, given.cx + _PIXEL_CENTER, given.cy + _PIXEL_CENTER]
    return pycolmap.Camera(
        model=model, width=width, height=height, params=values, has_prior_focal_length=bool(pinhole)
    )


def _mapping_options(*, is_calibrated: bool) -> Any:
    options = pycolmap.IncrementalPipelineOptions(
        min_model_size=MIN_STILLS,
        extract_colors=False,
        random_seed=0,
        ba_refine_focal_length=not is_calibrated,
        ba_global_frames_ratio=_GROWTH_BETWEEN_ADJUSTMENTS,
        ba_global_points_ratio=_GROWTH_BETWEEN_ADJUSTMENTS,
        ba_global_max_refinements=2,
    )
    options.mapper.abs_pose_refine_focal_length = not is_calibrated
    options.mapper.init_min_tri_angle = _MIN_FIRST_ANGLE_DEG
    options.mapper.init_min_num_inliers = _MIN_FIRST_INLIERS
    options.mapper.abs_pose_min_num_inliers = _MIN_INLIERS
    return options


def _shows_parallax(images: Sequence[Any]) -> bool:
    """COLMAP invents depth for a camera that only turns, whose views a homography relates."""
    pixels = [
        {it.point3D_id: it.xy for it in image.points2D if it.has_point3D()} for image in images
    ]
    validation_errors = []
    for number, (image, own) in enumerate(zip(images, pixels, strict=True)):
        later = (it for it in pixels[:number:-1] if len(own.keys() & it.keys()) >= _MIN_SHARED)
        if furthest := next(later, None):
            pairs = np.array([(own[it], furthest[it]) for it in own.keys() & furthest.keys()])
            slack_px = _FLAT_SLACK_SHARE * max(image.camera.width, image.camera.height)
            validation_errors.append(
                cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, slack_px)[1].mean()
            )
    return bool(validation_errors) and bool(np.percentile(validation_errors, 25) < _FLAT_SHARE)


def _placement(image: Any, group: Any) -> Placement:
    camera, matrix = image.camera, image.cam_from_world().matrix()
    pose = Pose(matrix[:, 3], matrix[:, :3]).inverse()
    points = [group.point3D(it.point3D_id).xyz for it in image.points2D if it.has_point3D()]
    intrinsics = Intrinsics(
        camera.focal_length_x,
        camera.focal_length_y,
        camera.principal_point_x - _PIXEL_CENTER,
        camera.principal_point_y - _PIXEL_CENTER,
        camera.width,
        camera.height,
    )
    radial = camera.params[camera.extra_params_idxs()].tolist()
    calibration = Calibration(intrinsics, (*radial, 0, 0, 0) if radial else ())
    return Placement(pose, calibration, float(np.median(pose.localise(np.array(points))[:, 2])))
