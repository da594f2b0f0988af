"""An agent on a map file in one process: what the two nodes do together on a robot."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.planners import planner_for
from s_agent_ros.agent.planning import Planner
from s_agent_ros.memory.storage.stored_map import MapAccess, StoredMap
from s_agent_ros.perception.models.loading import LazyModels
from s_agent_ros.perception.observation import SearchModels
from s_agent_ros.settings import Settings
from s_agent_ros.vocabulary.vocabulary import Vocabulary


@contextmanager
def open_agent(
    map_path: Path,
    settings: Settings,
    models: SearchModels | None = None,
    planner: Planner | None = None,
    vocabulary: Vocabulary | None = None,
) -> Iterator[Agent]:
    """No model is loaded until a question needs it."""
    with (
        closing(StoredMap(map_path)) as stored,
        closing(agent_on(stored, settings, models, planner, vocabulary)) as agent,
    ):
        yield agent


def agent_on(
    access: MapAccess,
    settings: Settings,
    models: SearchModels | None = None,
    planner: Planner | None = None,
    vocabulary: Vocabulary | None = None,
) -> Agent:
    vocabulary = vocabulary or settings.vocabulary()
    models = models or LazyModels(settings.models, vocabulary)
    planner = planner or planner_for(settings.planner, settings.models.device)
    return Agent(
        access, models, planner, vocabulary, settings.memory, settings.planner, settings.robot
    )
