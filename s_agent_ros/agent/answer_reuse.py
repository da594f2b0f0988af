"""Reusing an earlier answer, for only as long as what it rests on is unchanged."""

import hashlib
from collections.abc import Iterable

from pydantic import BaseModel

from s_agent_ros import __version__
from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.config import PlannerConfig
from s_agent_ros.geometry.arrays import Segment
from s_agent_ros.memory.storage.agent_memory import Episode
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import CLOCK, OBSERVER, Workspace
from s_agent_ros.vocabulary.vocabulary import Vocabulary

REUSED = "Reused from the Agent Memory: nothing that it rests on has changed."


class Context(BaseModel):
    """Stored beside an answer."""

    focus_ids: tuple[str, ...] = ()
    lines: tuple[Segment, ...] = ()
    consulted: tuple[str, ...] = ()
    digest: str = ""
    """Of the state of all that was consulted. Empty: the answer is never reused."""


def setup_digest(config: PlannerConfig, vocabulary: Vocabulary) -> str:
    """Hash the version, the planner's settings and the vocabulary.

    An upgrade may correct an answer, so an answer that another version stored is never reused.
    """
    return hashlib.sha256(repr((__version__, config, vocabulary)).encode()).hexdigest()


def digest(consulted: Iterable[str], workspace: Workspace, setup: str) -> str:
    """A name covers every object that does or might bear it, so a newcomer changes it too."""
    scene, names = workspace.scene, workspace.names
    state: list[object] = [setup, scene.keyframes_taken, scene.floor_z_m, scene.regions]
    state += [scene.correction_count, scene.disagreement, scene.provenance]
    for name in sorted(consulted):
        if name == CLOCK:
            state.append(scene.latest_ns)
            continue
        if name == OBSERVER:
            pose = scene.camera_pose
            state.append(
                workspace.given_observer
                or (pose and (pose.position.tolist(), pose.quaternion_xyzw))
            )
            continue
        class_name = names.class_of(name) or name
        state += [name, scene.lookups.get(class_name)]
        if class_name == ANY_CLASS:
            state.append(scene.index.digest)
            continue
        named = filter(None, [names.by_id(name)])
        objects = (*named, *names.members(class_name), *names.possible_members(class_name))
        state.append(b"".join(item.record_digest for item in objects))
    return hashlib.sha256(repr(state).encode()).hexdigest()


def recalled(
    episode: Episode | None, workspace: Workspace, setup: str
) -> tuple[Answer, Context] | None:
    if episode is None:
        return None
    context = Context.model_validate_json(episode.context_json)
    if not context.digest or context.digest != digest(context.consulted, workspace, setup):
        return None
    answer = Answer.model_validate_json(episode.answer_json)
    assumptions = tuple(dict.fromkeys([*answer.assumptions, REUSED]))
    return answer.model_copy(
        update={"assumptions": assumptions, "focus_ids": context.focus_ids, "lines": context.lines}
    ), context
