"""Measuring a detector's calibration on photos."""

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit, logit

from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.models.loading import Models
from s_agent_ros.settings import load_settings

BOXES = np.array([[20.0 * cell, 0, 20 * cell + 18, 18] for cell in range(30)])
PHOTO_COUNT = 12


def owl_scores(number):
    return np.random.default_rng(number).uniform(0.05, 0.6, len(BOXES))


def overconfident(scores):
    return expit(2 * logit(scores) + 4)


def stand_ins(config, *_):
    """The other detector is OWL with other scores, and alone sees sofas where there are none."""

    def detect(color):
        scores = np.zeros((len(BOXES), 2))
        scores[:, 0] = owl_scores(color[0, 0, 0])
        if config.detector != ModelsConfig().detector:
            assert (config.word_finder, config.calibration) == ("", "0.1,0.3")
            sofas = np.tile([0, 0.99], (10, 1))
            boxes = np.concatenate([BOXES, BOXES[:10] + np.array([0, 20, 0, 20])])
            return DetectorOutput(boxes, np.r_[overconfident(scores), sofas], ["cup", "sofa"])
        return DetectorOutput(BOXES, scores, ["cup", "sofa"])

    return Models(detect, None, None)


@pytest.fixture
def fit(s_agent, tmp_path, monkeypatch):
    monkeypatch.setattr("s_agent_ros.perception.models.loading.load_models", stand_ins)
    (tmp_path / "other.yaml").write_text("models: {detector: other, calibration: [0.5, 0.6]}")

    def run(chance_of_box, *options):
        for number in range(PHOTO_COUNT):
            Image.new("RGB", (600, 40), (number, 0, 0)).save(tmp_path / f"{number}.png")
            draws = np.random.default_rng(100 + number).random(len(BOXES))
            boxes = BOXES[draws < chance_of_box(owl_scores(number))]
            lines = ["sofa 500 20 600 40", *(f"mug {' '.join(map(str, box))}" for box in boxes)]
            (tmp_path / f"{number}.txt").write_text("\n".join(lines))
        return s_agent("fit", "detector", tmp_path, "--config", tmp_path / "other.yaml", *options)

    return run


def test_the_printed_setting_undoes_the_distortion_of_the_shared_classes(fit, tmp_path):
    out = fit(lambda scores: scores).out
    (tmp_path / "fitted.yaml").write_text(out[out.index("models:") :])
    calibration = load_settings(tmp_path / "fitted.yaml").models.calibration
    expected = overconfident(np.array([0.1, 0.3]))
    assert [*map(float, calibration.split(","))] == pytest.approx(expected, abs=0.005)


def test_too_few_photos_are_refused(fit):
    status, _, err = fit(lambda scores: scores, "--sample", 1)
    assert (status, "Use more photos" in err) == (2, True)


def test_scores_that_mean_nothing_are_refused(fit):
    status, _, err = fit(lambda scores: 0.8 - scores)
    assert (status, "not clearly right more often" in err) == (2, True)
