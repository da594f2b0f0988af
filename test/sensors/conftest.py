import itertools

import numpy as np
import pytest
from camera_rig import ROOM

from s_agent_ros.memory.storage.reader import read_scene


@pytest.fixture
def replayed(s_agent, tmp_path, monkeypatch):
    """Run `s-agent replay` with the block world's models. Return its outcome and the map's path."""
    monkeypatch.setattr("s_agent_ros.mapping.replay.load_models", lambda *_: ROOM.models)
    numbers = itertools.count()

    def run(source, config=""):
        path, config_path = tmp_path / f"{next(numbers)}.db", tmp_path / "config.yaml"
        config_path.write_text(config)
        return s_agent("replay", source, "--map", path, "--config", config_path), path

    return run


@pytest.fixture
def maps_the_room(replayed):
    """Replay a source, check the map against the blocks' true boxes, and return the warnings."""

    def check(source, config="", within_m=0.04):
        outcome, path = replayed(source, config)
        assert outcome.status == 0, outcome.err
        objects = {item.object_id: item.box for item in read_scene(path).confirmed_objects}
        assert list(objects) == ["chair_1", "sofa_1"]
        for block in ROOM.blocks:
            corners = objects[f"{block.label}_1"].corners
            measured = np.array([corners.min(axis=0), corners.max(axis=0)])
            assert measured == pytest.approx(np.array(block[1:3]), abs=within_m)
        return "\n".join(line for line in outcome.err.splitlines() if line.startswith("Warning"))

    return check


@pytest.fixture
def refused(replayed):
    """Replay a source, check that no map is made, and return the one error message."""

    def run(source, config=""):
        (status, out, err), path = replayed(source, config)
        assert (status, out, err.count("\n"), path.exists()) == (2, "", 1, False), err
        return err

    return run
