"""An agent on a map file in one process: what the two nodes do together on a robot."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from s_agent_ros.agent.agent import Agent
from s_agent_ros.agent.moves import Planner
from s_agent_ros.agent.planners import planner_for
from s_agent_ros.memory.stored_map import MapAccess, StoredMap
from s_agent_ros.perception.models import ModelsOnDemand
from s_agent_ros.perception.observation import Vision
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.settings import Settings


@contextmanager
def open_agent(
    map_path: Path,
    settings: Settings,
    vision: Vision | None = None,
    planner: Planner | None = None,
    vocabulary: Vocabulary | None = None,
) -> Iterator[Agent]:
    """No model is loaded until a question needs it."""
    with (
        closing(StoredMap(map_path)) as stored,
        closing(agent_on(stored, settings, vision, planner, vocabulary)) as agent,
    ):
        yield agent


def agent_on(
    access: MapAccess,
    settings: Settings,
    vision: Vision | None = None,
    planner: Planner | None = None,
    vocabulary: Vocabulary | None = None,
) -> Agent:
    vocabulary = vocabulary or settings.vocabulary()
    vision = vision or ModelsOnDemand(settings.models, vocabulary)
    planner = planner or planner_for(settings.planner, settings.models.device)
    return Agent(access, vision, planner, vocabulary, settings.memory, settings.planner)
