"""A video or a folder of photos as a recording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from s_agent_ros.egomotion import ESTIMATED_FRAME
from s_agent_ros.egomotion.levelling import coarse_view, levelled
from s_agent_ros.egomotion.sifting import MIN_STILLS, sift
from s_agent_ros.egomotion.structure import reconstruct
from s_agent_ros.errors import InputError, ModelError
from s_agent_ros.perception.depth.estimation import DepthModel
from s_agent_ros.perception.depth.triangulation import triangulated_depth
from s_agent_ros.provenance import Provenance
from s_agent_ros.sensors.capture import Capture, EncodedImage
from s_agent_ros.sensors.codecs.images import decode_color_file
from s_agent_ros.sensors.drops import DropCounts
from s_agent_ros.sensors.footage import Photos, Shot, Video, is_video
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.sensors.neighbours import NeighbourBuffer
from s_agent_ros.sensors.recording import Pinhole, Progress, Recording

UNPLACED = "they could not be linked to the other images"

_USUAL_DEPTH, _DEPTH_RANGE, _USUAL_CAMERA_HEIGHT = 2.5, (1.5, 3.5), 1.5
"""Map units are chosen so that tolerances meant for metres suit them too."""
_VIEWS_SAMPLED = 12
_MIN_DEPTH_SHARE = 0.03
_LEAST_MODEL_ERROR = 0.15


class FootageRecording(Recording):
    def __init__(
        self,
        path: Path,
        pinhole: Pinhole | None,
        load_depth_model: Callable[[], DepthModel | None],
        progress: Progress,
    ) -> None:
        drops, self._is_video = DropCounts(), is_video(path)
        self._footage = (Video if self._is_video else Photos)(path, drops)
        super().__init__(path, ESTIMATED_FRAME, self._footage.count, drops)
        self.provenance = Provenance("images", "none", has_times=self._is_video)
        self._pinhole, self._load_depth_model, self._progress = pinhole, load_depth_model, progress

    def captures(self) -> Iterator[Capture]:
        model = self._load_depth_model()
        captures = self._reconstructed()
        frames = self._sample_with_depth(captures)
        shift = levelled(list(map(coarse_view, frames)))
        poses = [shift @ capture.pose for capture in captures]
        if model and model.is_metric:
            factor, error = _metres_per_unit(frames, model)
            self.provenance = replace(self.provenance, scale="model", scale_error=error)
        else:
            height = float(np.median([pose.position[2] for pose in poses]))
            factor = np.clip(_USUAL_CAMERA_HEIGHT / height, *np.divide(_DEPTH_RANGE, _USUAL_DEPTH))
        for capture, pose in zip(captures, poses, strict=True):
            yield replace(capture, pose=pose.stretched(factor))

    def _shots(self) -> Iterator[Shot]:
        for number, shot in enumerate(self._footage, start=1):
            self._progress("Reading", number, max(number, self.image_count))
            yield shot

    def _reconstructed(self) -> list[Capture]:
        stills = sift(self._shots(), self.path, self.drops, is_video=self._is_video)
        placed = reconstruct(stills, self._pinhole, self._progress, is_video=self._is_video)
        if len(placed) < MIN_STILLS:
            raise self._no_parallax()
        usable_share = 1 - self.drops.total() / max(self.image_count, self.drops.total() + 1)
        unplaced_share = round(1 - usable_share * len(placed) / len(stills), 2)
        self.provenance = replace(self.provenance, unplaced_share=unplaced_share)
        self.drops.note(UNPLACED, len(stills) - len(placed))
        factor = _USUAL_DEPTH / float(np.median([it.median_depth for it in placed.values()]))
        return [
            Capture(
                EncodedImage(still.stamp_ns, "", partial(decode_color_file, still.jpeg)),
                None,
                placement.calibration,
                self.fixed_frame,
                placement.pose.stretched(factor),
            )
            for number, placement in placed.items()
            for still in [stills[number]]
        ]

    def _sample_with_depth(self, captures: list[Capture]) -> list[Frame]:
        sample = list(NeighbourBuffer().around(captures))[:: len(captures) // _VIEWS_SAMPLED + 1]
        frames = [capture.decode() for capture in sample]
        frames = [replace(frame, depth_m=triangulated_depth(frame)) for frame in frames]
        frames = [it for it in frames if np.isfinite(it.depth_m).mean() > _MIN_DEPTH_SHARE]
        if not frames:
            raise self._no_parallax()
        return frames

    def _no_parallax(self) -> InputError:
        return InputError(
            f"{self.path} cannot be mapped: no images show the same things from different "
            "places. Either the camera only turns on the spot, or the images overlap too little "
            "or are too plain or blurred. Walk slowly around the things, sideways to them."
        )


def _metres_per_unit(frames: Sequence[Frame], model: DepthModel) -> tuple[float, float]:
    """And the share by which that may be off: no less than the views differ on it."""
    factors = [np.nanmedian(1 / (model.nearness(it.color) * it.depth_m)) for it in frames]
    if not np.isfinite(factors).all():
        raise ModelError("The model in models.depth gives no usable depth for these images.")
    factor = float(np.median(factors))
    return factor, max(_LEAST_MODEL_ERROR, float(np.std(factors)) / factor)
