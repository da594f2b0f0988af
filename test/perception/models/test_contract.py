"""The common scale of scores, and the meaning of a closed set's labels. No model is needed."""

import numpy as np
import pytest

from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.features import BoxFeatures, Embedding
from s_agent_ros.perception.detection.suppression import DetectorOutput
from s_agent_ros.perception.models.contract import COMMON_SCALE, Calibration
from s_agent_ros.perception.models.label_mapping import map_labels
from s_agent_ros.perception.models.own_detector import Found, OwnDetector

IMAGE = np.zeros((60, 60, 3), np.uint8)


def test_a_calibration_meets_its_two_scores_and_keeps_the_order():
    scores = Calibration(0.6, 0.98).scores(np.array([0, 0.3, 0.6, 0.9, 0.98, 1]))
    assert scores[[0, 2, 4]] == pytest.approx([0, 0.1, 0.3])
    assert (np.diff(scores) > 0).all()
    assert scores[-1] < 1


def test_a_new_word_is_scored_on_the_same_scale_as_the_vocabulary():
    boxes, word = np.zeros((3, 4)), Embedding("owl", np.ones(1))
    features = BoxFeatures.of("owl", boxes, np.array([[1.0], [2], [5]]), np.full(3, -3.0))
    raw = DetectorOutput(boxes, features.scores(word)[:, None], ["sofa"], features)
    calibrated = Calibration(0.3, 0.5).output(raw)
    assert calibrated.features.scores(word) == pytest.approx(calibrated.scores[:, 0])
    assert calibrated.scores[0] < raw.scores[0] / 2
    assert COMMON_SCALE.output(raw) is raw


@pytest.mark.parametrize("given", [[0.2, 0.6], "0.2, 0.6"])
def test_the_setting_replaces_the_usual_calibration(given):
    assert COMMON_SCALE.unless_set_in(ModelsConfig(calibration=given)) == (0.2, 0.6)


@pytest.mark.parametrize(
    "given", [0.5, [0.6, 0.2], [0, 0.5], [0.5, 1], "a,b", "nan,0.5", [0.1] * 3]
)
def test_an_impossible_calibration_is_refused(given):
    with pytest.raises(ValueError, match="two rising scores"):
        ModelsConfig(calibration=given)


@pytest.mark.parametrize(("calibration", "common_score"), [("", 0.1), ([0.05, 0.25], 0.3)])
def test_a_user_s_low_scores_are_warned_of_unless_calibrated(
    vocabulary, caplog, calibration, common_score
):
    own = OwnDetector(lambda _: [Found("chair", 0.25, (0, 0, 50, 50))], ["chair"])
    detect = own.adapted(vocabulary, ModelsConfig(calibration=calibration))
    assert [detect(IMAGE).scores.item() for _ in range(25)] == pytest.approx([common_score] * 25)
    assert caplog.text.count("models.calibration") == (0 if calibration else 1)


def classes_of(labels, vocabulary):
    mapping = map_labels(labels, vocabulary)
    found = {name: ids for name, ids in mapping.label_ids.items() if ids}
    return found, set(mapping.searched_labels)


@pytest.mark.parametrize(
    "names", [("couch", "tv", "dining table"), ("Sofa", "tvmonitor", "diningtable")]
)
def test_coco_s_labels_become_classes_in_either_spelling(vocabulary, names):
    labels = dict(enumerate([*names, "N/A", "giraffe", "person"]))
    found, searched = classes_of(labels, vocabulary)
    assert found == {
        "sofa": [0],
        "television": [1],
        "monitor": [1],
        "table": [2],
        "desk": [2],
        "person": [5],
    }
    assert searched == {"sofa", "television", "monitor"}


def test_a_label_outside_the_vocabulary_is_found_once_it_is_added(vocabulary):
    assert classes_of({0: "cat"}, vocabulary.with_classes(["cat"])) == ({"cat": [0]}, {"cat"})


def test_labels_that_coco_lists_but_never_trains_are_not_searched(vocabulary):
    assert classes_of({69: "desk", 71: "door"}, vocabulary) == ({}, set())
    assert classes_of({3: "door"}, vocabulary) == ({"door": [3]}, {"door"})


def test_a_detector_with_its_own_label_for_desks_does_not_call_tables_desks(vocabulary):
    found, _ = classes_of({0: "Dining Table", 1: "Desk", 2: "Cabinet/shelf"}, vocabulary)
    assert found == {"table": [0], "desk": [1], "cabinet": [2], "shelf": [2]}
