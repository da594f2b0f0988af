import itertools

import numpy as np
import pytest
from camera_rig import ROOM

from s_agent_ros.memory.storage.reader import read_scene


@pytest.fixture
def replayed(s_agent, tmp_path, monkeypatch):
    """The outcome of `s-agent replay` with the block world's models, and the map's path."""
    monkeypatch.setattr("s_agent_ros.mapping.replay.load_models", lambda *_: ROOM.models)
    numbers = itertools.count()

    def run(source, config=""):
        path, config_path = tmp_path / f"{next(numbers)}.db", tmp_path / "config.yaml"
        config_path.write_text(config)
        return s_agent("replay", source, "--map", path, "--config", config_path), path

    return run


@pytest.fixture
def maps_the_room(replayed):
    """Checks the map against the blocks' true boxes, and returns the warnings."""

    def check(source, config="", within_m=0.04):
        outcome, path = replayed(source, config)
        assert outcome.status == 0, outcome.err
        objects = {it.object_id: it.box for it in read_scene(path).confirmed_objects}
        assert list(objects) == ["chair_1", "sofa_1"]
        for block in ROOM.blocks:
            corners = objects[f"{block.label}_1"].corners
            measured = np.array([corners.min(axis=0), corners.max(axis=0)])
            assert measured == pytest.approx(np.array(block[1:3]), abs=within_m)
        return "\n".join(it for it in outcome.err.splitlines() if it.startswith("Warning"))

    return check


@pytest.fixture
def refused(replayed):
    """The one message of a replay that makes no map."""

    def run(source, config=""):
        (status, out, err), path = replayed(source, config)
        assert (status, out, err.count("\n"), path.exists()) == (2, "", 1, False), err
        return err

    return run
