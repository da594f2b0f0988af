"""The Python API with a custom detector, so that no model is needed."""

import numpy as np
import pytest
from support import named
from textured_room import PERIOD_NS, PINHOLE, WORLD, arc

from s_agent_ros.api import Found, InputError, Observer, OwnDetector, Settings, SpatialMemory

NO_LABEL_CHECKS = Settings(memory={"check_labels": False})
NAMES = {"sofa": "Couch", "chair": "jack_stand"}
VIEWS = [(*WORLD.view(pose), pose) for pose in arc(20)]


def detect(color):
    found = WORLD.detect(color)
    for box, scores in zip(found.boxes, found.scores, strict=True):
        yield Found(NAMES[found.labels[scores.argmax()]], 0.9, box)


def open_memory(path, detect=detect):
    return SpatialMemory(
        path, NO_LABEL_CHECKS, detector=OwnDetector(detect, [*NAMES.values(), "bed"])
    )


@pytest.mark.parametrize("has_depth", [True, False])
def test_added_frames_give_objects_and_answers(tmp_path, has_depth):
    buffer = np.empty_like(VIEWS[0][0])
    with open_memory(tmp_path / "map.db") as memory:
        for number, (color, depth_m, pose) in enumerate(VIEWS):
            buffer[:] = color
            depth_m = depth_m if has_depth else None
            memory.add_frame(buffer, depth_m, pose, PINHOLE, stamp_ns=number * PERIOD_NS)
            if number == 0:
                memory.add_frame(buffer, np.zeros(buffer.shape[:2]), pose, PINHOLE)
                from_one_view = memory.ask("Where is the sofa?")
                assert from_one_view.status == ("answered" if has_depth else "gap")
                assert from_one_view.confidence != "high"
        # Triangulated depth is rough enough to leave a lump on a wall, which is an unknown object.
        objects = memory.objects() if has_depth else named(memory.objects())
        assert [item.object_id for item in objects] == ["jack_stand_1", "sofa_1"]
        assert memory.ask("How long is the sofa?").value == pytest.approx(1.6, abs=0.15)
        assert memory.ask("How many beds are there?").value == 0
        assert memory.ask("How many pianos are there?").status == "gap"
    with SpatialMemory(str(tmp_path / "map.db")) as memory:
        north = Observer(stand_at=(0.8, -3, 0), face_toward=(0, 5, -1))
        assert memory.ask("Is the sofa to my left or right?", observer=north).value == "left"
        assert memory.ask("How tall is the jack stand?").value == pytest.approx(0.9, abs=0.1)


@pytest.mark.parametrize("min_score", [None, 0.85])
def test_min_score_is_on_the_detector_s_own_scale(tmp_path, min_score):
    def detect_a_weaker_jack(color):
        for found in detect(color):
            yield found if found.label == "Couch" else found._replace(score=0.8)

    detection = {"min_score": min_score} if min_score else {}
    settings = Settings(memory={"check_labels": False}, detection=detection)
    detector = OwnDetector(detect_a_weaker_jack, list(NAMES.values()))
    with SpatialMemory(tmp_path / "map.db", settings, detector=detector) as memory:
        for color, depth_m, pose in VIEWS:
            memory.add_frame(color, depth_m, pose, PINHOLE)
        classes = {item.class_name for item in memory.objects() if not item.is_unknown}
    assert classes == ({"sofa"} if min_score else {"sofa", "jack stand"})


def test_inverted_poses_are_named_and_refused(tmp_path, caplog):
    refusal = pytest.raises(InputError, match="Nothing is mapped")
    with refusal, open_memory(tmp_path / "map.db") as memory:
        for color, depth_m, pose in VIEWS:
            memory.add_frame(color, depth_m, pose.inverse(), PINHOLE)
    assert "the poses were inverted" in caplog.text


def test_a_replay_between_questions(tmp_path):
    bag = WORLD.record(tmp_path / "bag", arc(20))
    with open_memory(tmp_path / "map.db") as memory:
        with pytest.raises(InputError, match="There is no map"):
            memory.ask("How many sofas are there?")
        assert memory.replay(bag).keyframe_count > 3
        assert memory.ask("How many sofas are there?").value == 1
        with pytest.raises(InputError, match="measured in metres"):
            memory.set_scale("sofa", "length", 2)
        assert len(memory.objects()) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"color": VIEWS[0][0] / 255}, "uint8"),
        ({"depth_m": (1000 * VIEWS[0][1]).astype(np.uint16)}, "Divide millimetres"),
        ({"depth_m": 1000 * VIEWS[0][1]}, "Divide millimetres"),
        ({"pose": np.diag([2, 2, 2, 1])}, "rigid transform"),
        ({"pose": np.eye(3)}, "4 x 4"),
        ({"intrinsics": np.eye(3)}, "four numbers"),
        ({"intrinsics": (300, 300, 500, 100)}, "outside the 400 x 300 image"),
        ({"stamp_ns": 1.5}, "nanoseconds"),
    ],
)
def test_a_bad_frame_makes_no_map(tmp_path, change, cause):
    frame = dict(zip(("color", "depth_m", "pose"), VIEWS[0], strict=True), intrinsics=PINHOLE)
    with open_memory(tmp_path / "map.db") as memory, pytest.raises(InputError, match=cause):
        memory.add_frame(**frame | change)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (("piano", 0.9, (0, 0, 50, 50)), "not in its labels"),
        (("bed", 90, (0, 0, 50, 50)), "0 to 1"),
        (("bed", 0.9, (0.1, 0.1, 0.5, 0.5)), "in pixels"),
    ],
)
def test_invalid_detections_are_refused_with_the_cause(tmp_path, found, cause):
    with (
        open_memory(tmp_path / "map.db", lambda _: [found]) as memory,
        pytest.raises(InputError, match=cause),
    ):
        memory.add_frame(*VIEWS[0], PINHOLE)


@pytest.mark.parametrize("labels", ["sofa", [], {0: "sofa"}, ["couch, day bed"], ["x" * 200]])
def test_invalid_labels_are_refused(labels):
    with pytest.raises(InputError, match="list of names"):
        OwnDetector(detect, labels)
