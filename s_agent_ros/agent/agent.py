"""Answering questions about a map, and remembering how."""

import threading
from functools import partial
from weakref import WeakSet

from s_agent_ros.agent import answer_reuse, direct_requests
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.config import PlannerConfig
from s_agent_ros.agent.language.queries import NounPhrase
from s_agent_ros.agent.loop import StepListener, answer_question, check_question
from s_agent_ros.agent.planning import Planner, Question, Turn
from s_agent_ros.agent.rules.grounder import AmbiguityError
from s_agent_ros.errors import InputError
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.scene.snapshot import Scene, SceneObject
from s_agent_ros.memory.search.archive import Archive
from s_agent_ros.memory.storage.agent_memory import AgentMemory, Episode
from s_agent_ros.memory.storage.stored_map import MapAccess
from s_agent_ros.perception.observation import SearchModels
from s_agent_ros.tools.result import GapError
from s_agent_ros.tools.spatial.approach import Approach, approach
from s_agent_ros.tools.wording.names import Names
from s_agent_ros.tools.workspace import Workspace
from s_agent_ros.vocabulary.vocabulary import Vocabulary

TURNS_REMEMBERED = 4
MAX_CONVERSATION_ID_CHARACTERS = 200


class Agent:
    """Several threads may ask at once."""

    def __init__(
        self,
        access: MapAccess,
        vision: SearchModels,
        planner: Planner,
        vocabulary: Vocabulary,
        memory_config: MemoryConfig,
        config: PlannerConfig,
    ) -> None:
        self._map = access
        self._planner = planner
        self._config = config
        self._names: Names | None = None
        self.archive = Archive(access, vision, vocabulary, memory_config)
        self.use_vocabulary(vocabulary)
        self._memory = AgentMemory(access.path)
        self._at_work: WeakSet[Workspace] = WeakSet()

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = self.archive.vocabulary = vocabulary
        self._setup_digest = answer_reuse.setup_digest(self._config, vocabulary)

    def ask(
        self,
        text: str,
        observer: Observer | None = None,
        conversation_id: str = "",
        *,
        reuse: bool = True,
        on_step: StepListener = lambda step: None,
        cancelled: threading.Event | None = None,
    ) -> Answer:
        """Questions that share a `conversation_id` may refer back to each other."""
        check_question(text)
        if len(conversation_id) > MAX_CONVERSATION_ID_CHARACTERS:
            raise InputError(
                f"The conversation's id is over {MAX_CONVERSATION_ID_CHARACTERS} characters."
            )
        episodes = (
            self._memory.latest_of_conversation(conversation_id, TURNS_REMEMBERED)
            if conversation_id
            else []
        )
        question = Question(text, tuple(map(_turn, episodes)))
        scene = self._map.scene()
        before = Workspace(scene, self._vocabulary, observer, earlier_names=self._names)
        self._names = before.names
        setup = repr((self._setup_digest, question.earlier))
        if reuse and (
            known := answer_reuse.recalled(self._memory.latest_asking(text), before, setup)
        ):
            answer, context = known
            for step in answer.steps:
                on_step(step)
        else:
            workspace = self._workspace(scene, observer)
            workspace.cancelled = cancelled or workspace.cancelled
            answer = answer_question(question, self._planner, workspace, self._config, on_step)
            # A gap may be a passing fault, and a picture is not stored.
            is_reusable = (
                answer.status == "answered"
                and not answer.pictures
                and not any(it.failure_note for it in answer.steps)
            )
            context = answer_reuse.Context(
                focus_ids=answer.focus_ids,
                lines=answer.lines,
                consulted=tuple(sorted(workspace.consulted)),
                digest=answer_reuse.digest(workspace.consulted, before, setup)
                if is_reusable
                else "",
            )
        self._memory.append(
            Episode.now(conversation_id, text, answer.to_json(), context.model_dump_json())
        )
        return answer

    def find(
        self, description: str, observer: Observer | None = None
    ) -> tuple[Answer, list[SceneObject]]:
        """The objects that an id, a class or a phrase fits. It is a gap if there are none."""
        workspace = self._workspace(self._map.scene(), observer)
        answer = self._run_errand(description, direct_requests.plan_finding, workspace)
        return answer, [workspace.found[object_id] for object_id in answer.focus_ids]

    def call(self, tool: str, arguments_json: str, observer: Observer | None = None) -> Answer:
        workspace = self._workspace(self._map.scene(), observer)
        planner = partial(direct_requests.plan_call, tool)
        return self._run_errand(arguments_json.strip() or "{}", planner, workspace)

    def approach(
        self,
        description: str,
        standoff_m: float,
        robot_radius_m: float,
        observer: Observer | None = None,
    ) -> tuple[Answer, Approach]:
        """How the one object that fits was found, and where to face it from. Raises GapError."""
        workspace = self._workspace(self._map.scene(), observer)
        answer = self._run_errand(description, direct_requests.plan_finding, workspace)
        if answer.gap:
            raise GapError(answer.gap, answer.mitigation or "")
        objects = workspace.placed(answer.focus_ids)
        if len(objects) > 1:
            raise AmbiguityError(NounPhrase(description, as_worded=description), objects)
        return answer, approach(objects[0], standoff_m, robot_radius_m, workspace)

    def stop(self) -> None:
        """End the questions under way at their next step."""
        for workspace in list(self._at_work):
            workspace.cancelled.set()

    def close(self) -> None:
        self._memory.close()
        self.archive.close()

    def _workspace(self, scene: Scene, observer: Observer | None) -> Workspace:
        workspace = Workspace(scene, self._vocabulary, observer, self.archive, self._names)
        self._at_work.add(workspace)
        return workspace

    def _run_errand(self, text: str, planner: Planner, workspace: Workspace) -> Answer:
        return answer_question(Question(text), planner, workspace, self._config, is_guarded=False)


def _turn(episode: Episode) -> Turn:
    focus_ids = answer_reuse.Context.model_validate_json(episode.context_json).focus_ids
    return Turn(episode.question, Answer.model_validate_json(episode.answer_json).text, focus_ids)
