"""Asking and scoring a file of questions on temporary copies of maps or object lists."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.offline import open_agent
from s_agent_ros.agent.planners import planner_for
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.map_copies import map_in_folder, temporary_map
from s_agent_ros.evaluation.questions import QuestionCase
from s_agent_ros.evaluation.scoring import ScoredAnswer, score
from s_agent_ros.perception.models.loading import LazyModels
from s_agent_ros.perception.observation import SearchModels
from s_agent_ros.settings import Settings


def evaluate(
    cases: Sequence[QuestionCase],
    source: Path,
    settings: Settings,
    models: SearchModels | None = None,
) -> Iterator[ScoredAnswer]:
    """Ask each question, and yield its scored answer.

    `source` is a map, an object list, or a folder with a map or an object list for each scene.
    """
    cases_by_file = defaultdict(list)
    for case in cases:
        cases_by_file[_file_for(case, source)].append(case)
    vocabulary = settings.vocabulary()
    models = models or LazyModels(settings.models, vocabulary)
    planner = planner_for(settings.planner, settings.models.device)
    for path, file_cases in cases_by_file.items():
        with (
            temporary_map(path, vocabulary, settings.memory) as copy_path,
            open_agent(copy_path, settings, models, planner, vocabulary) as agent,
        ):
            for case in file_cases:
                # The map's Agent Memory may already hold these questions and conversations,
                # so no answer is reused, and the copy's folder makes each conversation new.
                conversation = case.conversation
                conversation_id = f"{copy_path.parent} {conversation}" if conversation else ""
                try:
                    answer = agent.ask(
                        case.question, case.given_observer(), conversation_id, reuse=False
                    )
                except InputError as error:
                    answer = Answer.of_refusal(error)
                yield score(case, answer, vocabulary)


def _file_for(case: QuestionCase, source: Path) -> Path:
    if not source.is_dir():
        return source
    if not case.scene:
        raise InputError(f"{source} is a folder, so each question needs a 'scene'.")
    return map_in_folder(source, case.scene)
