import os
from pathlib import Path
from typing import NamedTuple

import pytest
from support import require

from s_agent_ros.cli.main import main
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.models.loading import load_models
from s_agent_ros.vocabulary.vocabulary import Vocabulary


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("S_AGENT_DATA", default))
    require(folder.is_dir(), "needs the real recordings; set S_AGENT_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def vocabulary():
    return Vocabulary.load()


@pytest.fixture(scope="session")
def models(vocabulary):
    return load_models(ModelsConfig(), vocabulary)


@pytest.fixture
def s_agent(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exited:
            main([str(argument) for argument in arguments])
        return Outcome(exited.value.code, *capsys.readouterr())

    return run
