import pytest
from support import placed

from s_agent_ros.memory.scene.events import events_between
from s_agent_ros.memory.scene.objects import Event
from s_agent_ros.memory.scene.snapshot import Scene

HERE, THERE = (0.0, 0.0, 0.0), (2.0, 0.0, 0.0)
GONE, MOVED = Event("went_missing", 1, 2, HERE), Event("moved", 1, 3, THERE, HERE)


def chair(number=1, place=HERE, **fields):
    return placed(f"chair_{number}", place, **fields)


@pytest.mark.parametrize(
    ("before", "after", "events"),
    [
        ([chair()], [chair(place=(0.05, 0, 0))], []),
        ([], [chair(confirmed=False)], []),
        ([chair(confirmed=False)], [chair()], [("added", "")]),
        ([], [chair(history=(Event("appeared", 1, 2, HERE),))], [("appeared", "")]),
        ([chair()], [chair(status="missing", history=(GONE,))], [("went_missing", "")]),
        ([chair(status="missing", history=(GONE,))], [chair(history=(MOVED,))], [("moved", "")]),
        ([chair(status="missing", history=(GONE,))], [chair()], [("returned", "")]),
        ([chair(history=(MOVED,))], [chair(history=(MOVED,))], []),
        ([chair(), chair(2)], [chair(former_ids=("chair_2",))], [("merged", "chair_2")]),
        ([chair()], [placed("stool_1", HERE, former_ids=("chair_1",))], [("renamed", "chair_1")]),
        ([chair()], [chair(confirmed=False)], [("removed", "")]),
    ],
)
def test_each_change_is_one_event(before, after, events):
    found = events_between(Scene(objects=tuple(before)), Scene(objects=tuple(after)))
    assert [(event.kind, event.former_id) for event in found] == events
