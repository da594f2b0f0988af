"""Replay and the API feed one pipeline. test/nodes/test_agent_mapping.py adds the agent node."""

import pytest
from block_world import CAMERA
from hall import (
    MODELS,
    SETTINGS,
    WALK,
    WORLD,
    classify,
    described,
    observations_of,
    replayed_objects,
)
from support import named

from s_agent_ros.api import SpatialMemory
from s_agent_ros.errors import ModelError
from s_agent_ros.mapping.backend import Backend
from s_agent_ros.mapping.replay import replay
from s_agent_ros.mapping.sources import open_source
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.memory.storage.writer import open_map


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    return WORLD.record(tmp_path_factory.mktemp("hall") / "bag", WALK)


@pytest.fixture(scope="module")
def replayed(bag):
    return replayed_objects(bag)


@pytest.fixture(scope="module")
def observations(bag, vocabulary):
    return observations_of(bag, vocabulary)


@pytest.fixture
def scene_map(tmp_path):
    with open_map(tmp_path / "map.db", create=True) as opened:
        yield opened


def classes(scene_map):
    return [item.class_name for item in named(scene_map.snapshot().confirmed_objects)]


@pytest.mark.parametrize("frames_between_questions", [1, 4, 1000])
def test_add_frame_gives_replay_s_objects_however_often_it_is_asked(
    bag, replayed, tmp_path, monkeypatch, frames_between_questions
):
    monkeypatch.setattr("s_agent_ros.perception.models.loading.load_models", lambda *_: MODELS)
    pinhole = CAMERA.fx, CAMERA.fy, CAMERA.cx, CAMERA.cy
    with SpatialMemory(tmp_path / "map.db") as memory:
        for number, frame in enumerate(open_source(bag, SETTINGS).frames(), start=1):
            memory.add_frame(
                frame.color, frame.depth_m, frame.pose, pinhole, stamp_ns=frame.stamp_ns
            )
            if number % frames_between_questions == 0:
                memory.objects()
        assert len(memory.objects()) == len(replayed)
    assert described(read_scene(tmp_path / "map.db")) == replayed


def test_labels_are_checked_though_observations_never_pause(observations, scene_map, vocabulary):
    backend = Backend(scene_map, classify, vocabulary, SETTINGS.memory)
    for observation in observations:
        backend.add(observation)
    # The camera has only just left the last two.
    assert classes(scene_map) == ["backpack", "chair"]


def test_a_pause_confirms_what_is_in_view_and_classifies_no_crop_twice(
    observations, scene_map, vocabulary
):
    seen_crops = []

    def remembering(crops, phrases=()):
        seen_crops.extend(crop.tobytes() for crop in crops)
        return classify(crops, phrases)

    backend = Backend(scene_map, remembering, vocabulary, SETTINGS.memory)
    for observation in observations[:7]:
        backend.add(observation)
    backend.pause(should_resume=lambda: True)
    assert classes(scene_map) == []
    backend.pause()
    assert classes(scene_map) == ["backpack", "chair"]
    backend.pause()
    backend.finish()
    assert len(seen_crops) == len(set(seen_crops)) > 0


def test_mapping_goes_on_without_the_classifier_and_the_checks_are_made_up(
    observations, replayed, scene_map, vocabulary, monkeypatch
):
    monkeypatch.setattr("s_agent_ros.mapping.backend.time.monotonic", lambda: 0.0)
    errors, classifiers = [], []

    def remote(crops, phrases=()):
        if not classifiers:
            raise ModelError("It is out of reach.")
        return classifiers[0](crops, phrases)

    backend = Backend(scene_map, remote, vocabulary, SETTINGS.memory, errors.append)
    for observation in observations:
        backend.add(observation)
    assert (scene_map.keyframes.latest_id, classes(scene_map)) == (len(observations), [])
    assert {str(error) for error in errors} == {"It is out of reach."}
    classifiers.append(classify)
    backend.finish()
    assert described(scene_map.snapshot()) == replayed


def test_a_track_whose_check_keeps_failing_holds_up_no_other(
    observations, scene_map, vocabulary, monkeypatch
):
    monkeypatch.setattr("s_agent_ros.mapping.backend.time.monotonic", lambda: 0.0)

    def fails_on_chairs(crops, phrases=()):
        if "chair" in (scores := classify(crops, phrases))[0]:
            raise ModelError("It failed.")
        return scores

    backend = Backend(scene_map, fails_on_chairs, vocabulary, SETTINGS.memory, lambda error: None)
    for observation in observations:
        backend.add(observation)
    assert classes(scene_map) == ["backpack"]


def test_a_replay_stops_when_its_classifier_fails(bag, tmp_path):
    def broken(crops, phrases=()):
        raise ModelError("It is broken.")

    models = MODELS._replace(classifier=broken)
    with pytest.raises(ModelError, match="It is broken"):
        replay(open_source(bag, SETTINGS), tmp_path / "map.db", SETTINGS, models)


def test_a_provisional_check_stays_provisional_through_a_restart(
    observations, replayed, tmp_path, vocabulary
):
    with open_map(tmp_path / "map.db", create=True) as scene_map:
        backend = Backend(scene_map, classify, vocabulary, SETTINGS.memory)
        for observation in observations[:4]:
            backend.add(observation)
        backend.pause()
        assert classes(scene_map) == ["chair"]
    with open_map(tmp_path / "map.db") as scene_map:
        backend = Backend(scene_map, classify, vocabulary, SETTINGS.memory)
        for observation in observations[4:]:
            backend.add(observation)
        backend.flush(None)
        backend.finish()
        assert described(scene_map.snapshot()) == replayed
