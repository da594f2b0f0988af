"""Real nodes, as colcon installed them, each in a process of its own."""

import os
from contextlib import ExitStack

import pytest

if os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST":
    # Tests that run side by side must not hear each other.
    os.environ["ROS_DOMAIN_ID"] = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")
    from ros_support import Listener, Processes

    from s_agent_ros.nodes.client import Client
elif os.environ.get("CI") == "true":
    pytest.exit("The node tests need the ROS build; run `make test`.", returncode=1)
else:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def start(tmp_path):
    with Processes(tmp_path) as processes:
        yield processes.start


@pytest.fixture
def client():
    with Client() as client:
        yield client


@pytest.fixture
def listener():
    """Makes a node that keeps what it hears, in this namespace."""
    with ExitStack() as listeners:
        yield lambda namespace="": listeners.enter_context(Listener(namespace))
