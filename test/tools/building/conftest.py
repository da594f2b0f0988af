import shutil

import pytest
from house import HOUSE, standing_at

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.evaluation.flats.tour import map_flat
from s_agent_ros.settings import Settings


@pytest.fixture(scope="session")
def mapped_house(tmp_path_factory):
    path = tmp_path_factory.mktemp("house") / "map.db"
    map_flat(HOUSE, path, Settings())
    return path


@pytest.fixture
def house(mapped_house, tmp_path):
    """A copy of the house's map, which the test may change."""
    return shutil.copy(mapped_house, tmp_path / "house.db")


@pytest.fixture(scope="session")
def ask(mapped_house, tmp_path_factory):
    """Asks from the west end of the ground floor's corridor, unless another observer is given."""
    path = shutil.copy(mapped_house, tmp_path_factory.mktemp("asked") / "map.db")
    with open_agent(path, Settings()) as agent:
        yield lambda question, observer=None: agent.ask(question, observer or standing_at(0.7, 0.8))
