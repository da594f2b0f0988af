"""Each of the method's anti-patterns, tried by a scripted planner against the real loop."""

import time
from dataclasses import replace

import pytest
from flat import FLAT, ask, mapped, seen
from support import placed

from s_agent_ros.agent.planning import Proposal, Request
from s_agent_ros.provenance import Provenance
from s_agent_ros.tools.evidence.detect import Detect
from s_agent_ros.tools.lifting.placement import CameraPose, Metric3d
from s_agent_ros.tools.result import GapError, Result
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.spatial.measure import Measure
from s_agent_ros.tools.spatial.obj_view import ObjView
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.spatial.vis_orient import VisOrient

GROUND = [Detect(query="sofa"), Metric3d()]
LENGTH = Measure(quantity="length", things=["sofa_1"])


def run(calls, question="?", scene=FLAT, config=(), **changes):
    """Make the calls, going on after a failure, and propose the last result."""

    def planner(question, workspace):
        for call in calls:
            try:
                last = yield Request("", call, "")
            except GapError as failure:
                last = failure
        if isinstance(last, GapError):
            raise last
        yield Proposal.of(last, **changes)

    return ask(question, scene, planner=planner, **dict(config))


def test_a_grounded_measurement_passes():
    assert run([*GROUND, LENGTH]).value == 2


@pytest.mark.parametrize(
    "call",
    [
        LENGTH,
        Count(things=["sofa"]),
        RelPos(relation="location", targets=["sofa_1"]),
        VisOrient(object_id="sofa_1"),
        ObjView(things=["sofa_1"], aspect="first_seen"),
    ],
    ids=lambda call: call.name,
)
@pytest.mark.parametrize("before", [[], GROUND[:1]], ids=["undetected", "not lifted"])
def test_no_level_3_call_on_an_ungrounded_object(before, call):
    assert "Not yet grounded in 3D" in run([*before, call]).gap


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        ("It is 2 m long.", True),
        ("It is a 2-metre sofa.", True),
        ("It covers 2 m².", True),
        ("It covers 2 square meters.", True),
        ("It is 2 yards long.", True),
        ("There is sofa_1 in the room.", False),
        ("There is 1 metal sofa.", False),
    ],
)
def test_no_metres_from_a_map_without_scale(text, is_refused):
    scene = replace(FLAT, provenance=Provenance("images", "none"))
    answer = run([*GROUND, Count(things=["sofa"])], "Is it 2 m?", scene, text=text)
    assert ("no scale" in (answer.gap or "")) == is_refused


def test_an_object_from_one_viewpoint_gives_at_most_medium_confidence():
    answer = run([*GROUND, LENGTH], scene=mapped(seen(FLAT.objects[0], views=1)))
    assert (answer.value, answer.confidence) == (2, "medium")
    assert "sofa_1 was seen from one viewpoint only." in answer.assumptions


def test_detections_alone_settle_nothing_in_3d_and_are_not_objects():
    scene = mapped(seen(FLAT.objects[0], views=2))
    assert "say nothing about 3D" in run(GROUND[:1], scene=scene, value=True).gap
    assert run([*GROUND, Count(things=["sofa"])], scene=scene).value == 1
    assert "value 2" in run([*GROUND, Count(things=["sofa"])], scene=scene, value=2).gap


def test_no_direction_without_an_observer_frame():
    direction = RelPos(relation="direction", targets=["sofa_1"])
    assert "observer has not been placed" in run([*GROUND, direction]).gap
    assert "without an observer frame" in run([*GROUND, LENGTH], value="left").gap
    assert "without an observer frame" in run([*GROUND, CameraPose()], value="left").gap
    answer = run([*GROUND, CameraPose(), direction])
    assert (answer.value, answer.observer.face_toward) == ("front-left", (1, 0, 0))


@pytest.mark.parametrize(
    "changes",
    [
        {"value": 2.5},
        {"value": [4.0, 1.0, 9.0]},
        {"value": "about 7 m"},
        {"text": "It is 2.37 m long."},
        {"text": "It seats fifteen."},
        {"text": "It is 2 ft long."},
    ],
    ids=str,
)
def test_no_number_that_a_tool_did_not_produce(changes):
    answer = run([*GROUND, LENGTH], **changes)
    assert answer.gap.startswith("No tool produced")
    assert answer.steps[-1].failure_note.startswith("Refused")


def test_no_result_that_a_tool_did_not_produce():
    assert "cites no result" in run(GROUND, basis=(Result("It is 9 m.", value=9.0),), value=9.0).gap


def test_no_invented_pose():
    assert "no pose" in run([CameraPose()], scene=replace(FLAT, camera_pose=None)).gap


def test_an_occlusion_is_always_reported():
    answer = run([*GROUND, LENGTH], scene=mapped(seen(FLAT.objects[0], status="occluded")))
    assert answer.confidence == "medium"
    assert "sofa_1 is occluded; look at it from another side" in answer.assumptions[-1]


def test_a_failed_call_is_not_run_again_until_something_has_changed():
    answer = run([LENGTH, LENGTH, *GROUND, LENGTH])
    assert answer.steps[1].failure_note.startswith("Refused: this call has already failed")
    assert answer.value == 2


def test_the_step_budget_ends_a_planner_that_goes_on():
    answer = run(GROUND * 50, config={"max_steps": 5})
    assert (answer.gap, len(answer.steps)) == ("No answer was reached in 5 steps.", 5)
    assert "in 2 steps" in ask("How far is the sofa from the sink?", max_steps=2).gap


def test_no_step_starts_after_the_deadline(monkeypatch):
    clock = iter(range(0, 1000, 4))
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    answer = run(GROUND * 9, config={"deadline_s": 10})
    assert (answer.gap, len(answer.steps)) == ("No answer was reached in 10 s.", 2)


def test_a_close_call_between_uncertain_boxes_has_low_confidence():
    def answer_for(gap_m):
        sink = seen(placed("sink_1", (3.3 - gap_m, 1, 0.4)))
        return ask("Is the sink within 1 m of the sofa?", mapped(seen(FLAT.objects[0]), sink))

    assert [answer_for(gap_m).confidence for gap_m in (0.5, 0.9, 0.98)] == ["high", "medium", "low"]
