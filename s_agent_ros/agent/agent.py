"""Answering questions about a map, and remembering how."""

import logging
from pathlib import Path

from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.loop import Planner, answer_question
from s_agent_ros.agent.rules import plan_by_rules
from s_agent_ros.errors import InputError
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.agent_memory import AgentMemory
from s_agent_ros.memory.scene import Scene
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.tools.tool import Workspace

_log = logging.getLogger(__name__)


class Agent:
    def __init__(
        self, map_path: Path, vocabulary: Vocabulary, planner: Planner = plan_by_rules
    ) -> None:
        self._memory = AgentMemory(map_path)
        self._vocabulary = vocabulary
        self._planner = planner

    def ask(self, question: str, scene: Scene, observer: Observer | None = None) -> Answer:
        answer = self.answer(question, scene, observer)
        self.remember(question, answer)
        return answer

    def answer(self, question: str, scene: Scene, observer: Observer | None = None) -> Answer:
        """Without touching the file."""
        workspace = Workspace(scene, self._vocabulary, observer)
        return answer_question(question, self._planner, workspace)

    def remember(self, question: str, answer: Answer, conversation_id: str = "") -> None:
        """May wait for a process or thread that is mapping."""
        try:
            self._memory.append(question, answer.to_json(), conversation_id)
        except InputError as error:
            _log.warning("The answer stands, but is not in the Agent Memory. %s", error)

    def close(self) -> None:
        self._memory.close()
