"""A small flat of exact boxes, and a way to ask about it without a map file."""

from dataclasses import replace

from support import placed

from s_agent_ros.agent.config import PlannerConfig
from s_agent_ros.agent.loop import answer_question
from s_agent_ros.agent.planning import Question, Turn
from s_agent_ros.agent.rules.planner import plan_by_rules
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.objects import VisualClue
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.tools.workspace import Workspace
from s_agent_ros.vocabulary.vocabulary import Vocabulary

VOCABULARY = Vocabulary.load()

# The robot stands at the origin and looks along +x.
ROOM = Scene(
    "map",
    (
        placed("sofa_1", (4, 1, 0.4), (1, 2, 0.8), orientation=(-1, 0, 0)),
        placed("sink_1", (-1, 1, 0.6), (1, 0.5, 0.2)),
        placed("television_1", (1, -3, 1), (1.2, 0.1, 0.7)),
        placed("table_1", (0, 4, 0.35), (2, 1, 0.7)),
        placed("table_2", (4, 3, 0.25), (0.5, 0.5, 0.5)),
        placed("coffee_machine_1", (-1, 2, 1)),
    ),
    camera_pose=Pose.looking_at((0, 0, 0.5), (1, 0, 0)),
)
FLAT = replace(
    ROOM,
    objects=(
        *ROOM.objects,
        placed("chair_1", (0.5, 3.2, 0.45), (0.4, 0.4, 0.9), orientation=(0, 1, 0)),
        placed("chair_2", (-0.4, 4.8, 0.45), (0.4, 0.4, 0.9), orientation=(0, -1, 0)),
        placed("chair_3", (3.1, -3, 0.45), (0.4, 0.4, 0.9), orientation=(1, 0, 0)),
        placed("cup_1", (0.6, 4, 0.75), (0.08, 0.08, 0.1)),
        placed("cup_2", (4, 3, 0.56), (0.08, 0.08, 0.12)),
        placed("laptop_1", (-0.5, 4, 0.71), (0.3, 0.2, 0.02)),
        placed("backpack_1", (3.9, 0.5, 0.65), (0.3, 0.3, 0.4)),
        placed("trash_can_1", (0.1, 4, 0.15), (0.3, 0.3, 0.3)),
        placed("picture_1", (4.5, 1, 1.7), (0.04, 0.8, 0.6)),
        placed("refrigerator_1", (-3, -2, 0.9), (0.6, 0.7, 1.8)),
        placed("plant_1", (2, 1.1, 0.5), (0.4, 0.4, 1)),
    ),
)


def ask(question, scene=FLAT, observer=None, earlier=(), planner=plan_by_rules, **config):
    workspace = Workspace(scene, VOCABULARY, observer)
    return answer_question(Question(question, earlier), planner, workspace, PlannerConfig(**config))


def converse(*questions, scene=FLAT):
    """Ask the questions in one conversation, and return the last answer."""
    turns = ()
    for question in questions:
        answer = ask(question, scene, earlier=turns)
        turns += (Turn(question, answer.text, answer.focus_ids),)
    return answer


def seen(item, views=6, first_view=0, **fields):
    """Return the object as if a camera had seen it in `views` keyframes."""
    clues = tuple(VisualClue(f"kf_{first_view + number}", (0, 0, 9, 9)) for number in range(views))
    return replace(
        item, **{"source": "camera", "visual_clues": clues, "uncertainty_m": 0.05} | fields
    )


def mapped(*objects):
    """Return a scene of these objects, as if mapped from 20 keyframes."""
    detector_pass_counts = {"sofa": 20, "sink": 20, "bed": 20, "oven": 1}
    return Scene("map", objects, keyframe_count=20, detector_pass_counts=detector_pass_counts)


def judged(object_id, center, probabilities, extent=(0.4, 0.4, 0.4), **fields):
    """Return a camera's object with the judge's probability for each of these labels."""
    agreement = max(probabilities.values(), default=0.0)
    item = placed(object_id, center, extent)
    return seen(item, label_probabilities=probabilities, label_agreement=agreement, **fields)


def unknown(number, *arguments, **fields):
    return judged(f"unknown_{number}", *arguments, **fields)


def surveyed(*objects, **fields):
    """Return a scene of these objects, as if 20 keyframes were searched for every class."""
    counts = dict.fromkeys(VOCABULARY.things, 20)
    return replace(mapped(*objects), detector_pass_counts=counts, **fields)
