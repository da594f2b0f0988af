"""`s-agent fit detector`."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from s_agent_ros.cli.evaluate.output import print_table, with_progress
from s_agent_ros.cli.options import ConfigPath, settings_with
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.photos.calibration import (
    CalibrationFit,
    CheckedDetection,
    checked_detections,
    fit_calibration,
)
from s_agent_ros.evaluation.photos.class_names import classes_by_name
from s_agent_ros.evaluation.photos.labelled_photos import read_labelled_photos
from s_agent_ros.evaluation.sampling import evenly_spaced
from s_agent_ros.evaluation.share import Share
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.models.contract import COMMON_SCALE
from s_agent_ros.perception.models.loading import LazyModels
from s_agent_ros.support.terminal import echo

_SCORE_BANDS = (0.05, 0.1, 0.2, 0.3, 1)


def fit_detector_command(
    folder: Annotated[Path, typer.Argument(help="Photos, each with a file of labelled boxes.")],
    names: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The classes of the boxes' names, as YAML.")
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only N evenly spaced photos.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Measure what the scores of models.detector are worth, and print models.calibration."""
    settings = settings_with(config)
    photos = evenly_spaced(read_labelled_photos(folder), sample)
    vocabulary = settings.vocabulary()
    box_names = {box.name for photo in photos for box in photo.boxes}
    classes = classes_by_name(box_names, vocabulary, names)
    if not classes:
        raise InputError(f"No box in {folder} has a class of the vocabulary. See --names.")

    def detections_of(name: str) -> list[CheckedDetection]:
        """Run one detector alone. The common scale's own calibration leaves its scores raw."""
        alone = {"detector": name, "word_finder": "", "calibration": COMMON_SCALE}
        models_config = ModelsConfig.model_validate(settings.models.model_dump() | alone)
        detector = LazyModels(models_config, vocabulary).loaded().detector
        return checked_detections(
            detector, with_progress(photos, "Detecting", len(photos)), classes
        )

    detections = detections_of(settings.models.detector)
    _print_fit(fit_calibration(detections, detections_of(ModelsConfig().detector)))


def _print_fit(fit: CalibrationFit) -> None:
    calibrated = [
        found._replace(score=float(fit.calibration.scores(np.array(found.score))))
        for found in fit.detections
    ]
    print_table(
        ("calibrated score", "right, the detector", "right, OWL-ViT"),
        [
            (
                f"{low:g} to {high:g}",
                _share_right(calibrated, low, high),
                _share_right(fit.reference_detections, low, high),
            )
            for low, high in pairwise(_SCORE_BANDS)
        ],
    )
    echo(f"\nmodels:\n  calibration: {list(fit.calibration)}")


def _share_right(detections: Sequence[CheckedDetection], low: float, high: float) -> Share:
    return Share.of(found.is_right for found in detections if low < found.score <= high)
