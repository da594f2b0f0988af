import json

import pytest
from textured_room import WORLD


@pytest.fixture(autouse=True)
def block_models(monkeypatch):
    monkeypatch.setattr("s_agent_ros.mapping.replay.load_models", lambda *_: WORLD.models)


@pytest.fixture
def ask(s_agent, tmp_path):
    def run(question):
        return json.loads(s_agent("ask", "--map", tmp_path / "map.db", "--json", question).out)

    return run
