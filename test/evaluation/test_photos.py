"""Scoring the models on photos with labelled boxes."""

import json

import numpy as np
import pytest
from block_world import COLORS, Block, BlockWorld
from PIL import Image

from s_agent_ros.evaluation.photos.class_names import classes_by_name
from s_agent_ros.evaluation.photos.labelled_photos import read_labelled_photos
from s_agent_ros.evaluation.photos.naming import joint_label
from s_agent_ros.memory.labelling.judge import Judge
from s_agent_ros.memory.labelling.weights import JudgeWeights

BOXES = [(10, 10, 70, 70), (90, 10, 150, 70), (10, 90, 70, 150), (90, 90, 150, 150)]
NAMES = ["pottedplant", "Coffee Table", "sofa", "gizmo"]


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """The detector misses the table, and both models take the sofa for a bed."""
    labels = "plant", "table", "bed", "cup"
    world = BlockWorld(*(Block(label, (0, 0, 0), (1, 1, 1)) for label in labels))

    def detect_without_green(color):
        return world.detect(np.where((color == COLORS[1]).all(axis=2, keepdims=True), 0, color))

    models = world.models._replace(detector=detect_without_green)
    monkeypatch.setattr("s_agent_ros.perception.models.loading.load_models", lambda *_: models)
    color = np.full((160, 160, 3), 128, np.uint8)
    for (left, top, right, bottom), paint in zip(BOXES, COLORS, strict=False):
        color[top:bottom, left:right] = paint
    lines = [" ".join(map(str, (name, *box))) for name, box in zip(NAMES, BOXES, strict=True)]
    for name in ("images", "ground-truth"):
        (tmp_path / name).mkdir()
    for stem in "ab":
        Image.fromarray(color).save(tmp_path / f"images/{stem}.png")
    (tmp_path / "ground-truth/a.txt").write_text("\n".join(lines))
    (tmp_path / "ground-truth/b.txt").write_text("\r\n".join([*lines, ""]), encoding="utf-8-sig")
    return tmp_path


def test_eval_scores_detection_and_naming_apart(s_agent, photos):
    report = json.loads(s_agent("eval", "--photos", photos, "--json").out)
    counts = {name: (share["count"], share["total"]) for name, share in report["total"].items()}
    assert counts == {
        "detected": (4, 6),
        "named_by_detector": (2, 6),
        "named_by_classifier": (4, 6),
        "named_by_both": (4, 6),
    }
    assert report["classes"]["coffee table"]["detected"]["count"] == 0
    assert report["unscored"] == {"gizmo": 2}


def test_a_sample_and_a_names_file(s_agent, photos):
    assert "no such class: gizmo (1)." in s_agent("eval", "--photos", photos, "--sample", 1).out
    (photos / "names.yaml").write_text("Gizmo: [mug, bowl]\nsofa: bed")
    arguments = "eval", "--photos", photos, "--names", photos / "names.yaml", "--json"
    report = json.loads(s_agent(*arguments).out)
    assert (report["total"]["named_by_both"]["count"], report["unscored"]) == (8, {})
    (photos / "names.yaml").write_text("gizmo: doodad")
    assert "no class 'doodad'" in s_agent(*arguments).err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sofa 1 2 30", "a.txt, line 1"),
        ("sofa 0.1 0.1 0.5 0.5", "a.txt, line 1"),
        ("sofa 1 2 nan 40", "a.txt, line 1"),
        ("sofa 200 10 300 40", "outside the photo"),
    ],
)
def test_a_bad_box_is_refused(s_agent, photos, line, cause):
    (photos / "ground-truth/a.txt").write_text(line)
    status, out, err = s_agent("eval", "--photos", photos)
    assert (status, out) == (2, "")
    assert cause in err


def test_boxes_shrink_with_a_large_photo(tmp_path):
    Image.new("RGB", (1920, 100)).save(tmp_path / "wide.jpg")
    (tmp_path / "wide.txt").write_text("sofa 100 20 1000 80")
    (photo,) = read_labelled_photos(tmp_path)
    color, edges = photo.load()
    assert (color.shape, edges.tolist()) == ((50, 960, 3), [[50, 10, 500, 40]])


def test_the_detector_settles_what_the_classifier_finds_close(vocabulary):
    judge = Judge(vocabulary.without_sizes(), JudgeWeights.load())
    assert joint_label({"chair": 0.5}, {"stool": 0.3, "chair": 0.25}, judge) == "chair"


def test_every_class_of_the_real_photos_but_people_is_in_the_vocabulary(data, vocabulary):
    names = {box.name for photo in read_labelled_photos(data / "photos") for box in photo.boxes}
    classes = classes_by_name(names, vocabulary)
    assert names - classes.keys() == {"person"}
    assert classes["tvmonitor"] == {"television", "monitor"}
