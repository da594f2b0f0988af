"""Answering questions about a map, and remembering how."""

from weakref import WeakSet

from s_agent_ros.agent import recall
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.config import PlannerConfig
from s_agent_ros.agent.loop import answer_question, check_question
from s_agent_ros.agent.moves import Planner, Question, Turn
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.agent_memory import AgentMemory, Episode
from s_agent_ros.memory.archive import Archive
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.stored_map import MapAccess
from s_agent_ros.perception.observation import Vision
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.tools.workspace import Workspace

TURNS_REMEMBERED = 4


class Agent:
    """Several threads may ask at once."""

    def __init__(
        self,
        access: MapAccess,
        vision: Vision,
        planner: Planner,
        vocabulary: Vocabulary,
        memory_config: MemoryConfig,
        config: PlannerConfig,
    ) -> None:
        self._map = access
        self._planner = planner
        self._vocabulary = vocabulary
        self._config = config
        self._setup = repr((recall.code_digest(), config, vocabulary))
        self._archive = Archive(access, vision, vocabulary, memory_config)
        self._memory = AgentMemory(access.path)
        self._at_work: WeakSet[Workspace] = WeakSet()

    def ask(
        self,
        text: str,
        observer: Observer | None = None,
        conversation_id: str = "",
        *,
        reuse: bool = True,
    ) -> Answer:
        """Questions that share a `conversation_id` may refer back to each other."""
        check_question(text)
        episodes = (
            self._memory.latest_of_conversation(conversation_id, TURNS_REMEMBERED)
            if conversation_id
            else []
        )
        question = Question(text, tuple(map(_turn, episodes)))
        scene = self._map.scene()
        before = Workspace(scene, self._vocabulary, observer)
        setup = repr((self._setup, question.earlier))
        if reuse and (known := recall.recalled(self._memory.latest_asking(text), before, setup)):
            answer, context = known
        else:
            workspace = Workspace(scene, self._vocabulary, observer, self._archive)
            self._at_work.add(workspace)
            answer = answer_question(question, self._planner, workspace, self._config)
            # A gap may be a passing fault, and a picture is not stored.
            is_reusable = (
                answer.status == "answered"
                and not answer.pictures
                and not any(it.failure_note for it in answer.steps)
            )
            context = recall.Context(
                focus_ids=answer.focus_ids,
                consulted=tuple(sorted(workspace.consulted)),
                digest=recall.digest(workspace.consulted, before, setup) if is_reusable else "",
            )
        self._memory.append(
            Episode.now(conversation_id, text, answer.to_json(), context.model_dump_json())
        )
        return answer

    def stop(self) -> None:
        """End the questions under way at their next step."""
        for workspace in list(self._at_work):
            workspace.deadline_s = 0

    def close(self) -> None:
        self._memory.close()
        self._archive.close()


def _turn(episode: Episode) -> Turn:
    focus_ids = recall.Context.model_validate_json(episode.context_json).focus_ids
    return Turn(episode.question, Answer.model_validate_json(episode.answer_json).text, focus_ids)
