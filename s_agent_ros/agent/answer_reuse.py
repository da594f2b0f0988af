"""Reuse of a stored answer, for as long as everything that the answer depends on is unchanged."""

import hashlib
from collections.abc import Collection, Iterable

from pydantic import BaseModel

from s_agent_ros import __version__
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.config import PlannerConfig
from s_agent_ros.geometry.arrays import Segment
from s_agent_ros.memory.scene.clock import VISIT_GAP_NS
from s_agent_ros.memory.storage.agent_memory import Episode
from s_agent_ros.tools.evidence.absence import doubtful_objects
from s_agent_ros.tools.robot import Robot
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import CLOCK, OBSERVER, Workspace
from s_agent_ros.vocabulary.vocabulary import Vocabulary

REUSED = "Reused from the Agent Memory: nothing that it rests on has changed."


class AnswerContext(BaseModel):
    """The data stored beside an answer, for follow-up questions, drawing and reuse."""

    focus_ids: tuple[str, ...] = ()
    lines: tuple[Segment, ...] = ()
    consulted: tuple[str, ...] = ()
    """The names that the tools looked up for the answer."""
    digest: str = ""
    """A hash of the state that the answer depends on. If it is empty, there is no reuse."""


def setup_digest(config: PlannerConfig, vocabulary: Vocabulary, robot: Robot) -> str:
    """Hash the version, the planner's settings, the vocabulary and the robot's size.

    An upgrade may correct an answer, so an answer that another version stored is never reused.
    """
    return hashlib.sha256(repr((__version__, config, vocabulary, robot)).encode()).hexdigest()


def context_of(
    answer: Answer, consulted: Collection[str], workspace: Workspace, setup: str
) -> AnswerContext:
    """Build the context of a new answer. `workspace` holds the state from before the question."""
    # A gap or a failed step may come from a temporary error, and pictures are not stored.
    is_reusable = (
        answer.status == "answered"
        and not answer.pictures
        and not any(step.failure_note for step in answer.steps)
    )
    return AnswerContext(
        focus_ids=answer.focus_ids,
        lines=answer.lines,
        consulted=tuple(sorted(consulted)),
        digest=_state_digest(consulted, workspace, setup) if is_reusable else "",
    )


def recall(
    episode: Episode | None, workspace: Workspace, setup: str
) -> tuple[Answer, AnswerContext] | None:
    """Return the episode's answer and context, or None if the answer cannot be reused."""
    if episode is None:
        return None
    context = AnswerContext.model_validate_json(episode.context_json)
    if not context.digest or context.digest != _state_digest(context.consulted, workspace, setup):
        return None
    answer = Answer.model_validate_json(episode.answer_json)
    assumptions = tuple(dict.fromkeys([*answer.assumptions, REUSED]))
    changes = {"assumptions": assumptions, "focus_ids": context.focus_ids, "lines": context.lines}
    return answer.model_copy(update=changes), context


def _state_digest(consulted: Iterable[str], workspace: Workspace, setup: str) -> str:
    """Hash the setup, the map's overall state and the state behind each consulted name.

    A name covers every object that has or might have that name, so a new object changes the hash.
    """
    scene, names = workspace.scene, workspace.names
    state: list[object] = [setup, scene.keyframes_taken, scene.floor_z_m, scene.regions]
    state += [
        scene.region_floors_m,
        {key: name for key, (_, name) in scene.anchors.items() if name},
    ]
    state += [scene.correction_count, scene.disagreement, scene.provenance]
    # Evidence also ages while a live camera takes no keyframes.
    state.append(int(((scene.latest_ns or 0) - scene.newest_ns) / VISIT_GAP_NS))
    for name in sorted(consulted):
        if name == CLOCK:
            state.append(scene.latest_ns)
            continue
        if name == OBSERVER:
            state.append(_observer_state(workspace))
            continue
        class_name = names.class_of(name) or name
        state += [name, scene.word_searches.get(class_name)]
        if class_name == ANY_CLASS:
            state.append(scene.index.digest)
            continue
        objects = (
            names.by_id(name),
            *names.members(class_name),
            *doubtful_objects(class_name, names),
        )
        state.append(b"".join(item.record_digest for item in objects if item))
    return hashlib.sha256(repr(state).encode()).hexdigest()


def _observer_state(workspace: Workspace) -> object:
    if workspace.given_observer:
        return workspace.given_observer
    pose = workspace.scene.camera_pose
    if pose is None:
        return None
    return pose.position.tolist(), pose.quaternion_xyzw
