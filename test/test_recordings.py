"""The real models on real recordings, all with the default settings."""

import numpy as np
import pytest
from support import CABINET_PINHOLE, of_class

from s_agent_ros.agent.loop import answer_question
from s_agent_ros.agent.rules import plan_by_rules
from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.memory.object_list import ObjectList
from s_agent_ros.memory.store import SceneStore
from s_agent_ros.replay import replay
from s_agent_ros.sensors.sources import open_recording
from s_agent_ros.settings import Settings
from s_agent_ros.tools.tool import Workspace

pytestmark = pytest.mark.models


def map_of(source, models, map_path, pinhole=None):
    settings = Settings()
    return replay(open_recording(source, settings.input, pinhole), map_path, settings, models).scene


@pytest.fixture(scope="module")
def lounge(data, models, tmp_path_factory):
    return map_of(data / "lounge/bag", models, tmp_path_factory.mktemp("lounge") / "map.db")


def test_the_lounge_s_objects_are_found_once_each(data, lounge):
    truth = ObjectList.read(data / "lounge/truth.json").objects
    for class_name in ("sofa", "backpack", "sink", "table"):
        expected = [it.center_3d for it in truth if it.class_name == class_name]
        found = [item.box.center for item in of_class(lounge, class_name)]
        if class_name == "table":
            # The foosball table is not in the vocabulary, and may pass for a table.
            found = [it for it in found if np.linalg.norm(it - truth[-1].center_3d) > 0.3]
        assert len(found) == len(expected), class_name
        for center in expected:
            assert min(np.linalg.norm(it - center) for it in found) < 0.3, class_name


@pytest.mark.parametrize("class_name", ["piano", "bed", "toilet", "bathtub"])
def test_the_lounge_has_nothing_that_is_not_there(lounge, class_name):
    assert of_class(lounge, class_name) == []


@pytest.mark.parametrize(
    ("question", "metres"),
    [
        ("How far is the sofa from the sink?", 4.05),
        ("How long is the sofa?", 2.04),
        ("How long is the largest table?", 3.04),
    ],
)
def test_the_lounge_is_measured_within_ten_percent(lounge, vocabulary, question, metres):
    answer = answer_question(question, plan_by_rules, Workspace(lounge, vocabulary))
    assert answer.value == pytest.approx(metres, rel=0.1)
    assert all(item.source.startswith("kf_") for item in answer.evidence)


def test_the_lounge_s_sofa_faces_the_room(lounge):
    assert np.dot(of_class(lounge, "sofa")[0].orientation, (-0.895, 0.446, 0)) > 0.95


def test_the_cabinet_is_one_cabinet_of_the_right_size(data, models, tmp_path):
    scene = map_of(data / "cabinet/tum", models, tmp_path / "map.db", CABINET_PINHOLE)
    (cabinet,) = of_class(scene, "cabinet")
    (truth,) = ObjectList.read(data / "cabinet/truth.json").objects
    assert cabinet.box.extent == pytest.approx(truth.extent, rel=0.15)


def test_the_desk_s_boxes_fit_its_images(data, models, tmp_path):
    scene = map_of(data / "desk/bag", models, tmp_path / "map.db")
    assert {"keyboard", "monitor", "chair"} <= {it.class_name for it in scene.confirmed_objects}
    store = SceneStore(tmp_path / "map.db")
    overlaps = []
    for item in scene.confirmed_objects:
        clue = item.visual_clues[0]
        view = store.keyframes.view(int(clue.view.removeprefix("kf_")))
        pixels, _ = view.intrinsics.project(view.pose.inverse().apply(item.box.corners))
        pixels = pixels.clip(0, (view.intrinsics.width, view.intrinsics.height))
        outline = np.concatenate([pixels.min(axis=0), pixels.max(axis=0)])
        overlaps.append(bbox_iou(outline[None], np.array([clue.bbox])).item())
    store.close()
    print(f"Median overlap of {len(overlaps)} boxes: {np.median(overlaps):.2f}")
    assert np.median(overlaps) > 0.5
