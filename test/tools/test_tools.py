import pytest
from support import placed

from s_agent_ros.memory.scene import Scene
from s_agent_ros.tools.count import Count
from s_agent_ros.tools.evidence import Detect
from s_agent_ros.tools.lifting import Metric3d
from s_agent_ros.tools.measure import Measure
from s_agent_ros.tools.relpos import Direction
from s_agent_ros.tools.sectors import sector_of
from s_agent_ros.tools.tool import GapError, Workspace


@pytest.fixture
def workspace(vocabulary):
    return Workspace(Scene("map", (placed("sofa_1", (1, 0, 0), (2, 1, 1)),)), vocabulary)


def test_each_level_refuses_what_the_one_below_has_not_grounded(workspace):
    lift, length = (
        Metric3d(object_ids=["sofa_1"]),
        Measure(quantity="length", object_ids=["sofa_1"]),
    )
    for premature in (lift, length, Count(class_name="sofa")):
        with pytest.raises(GapError):
            premature.run(workspace)
    Detect(query="sofa").run(workspace)
    with pytest.raises(GapError, match="Not yet grounded in 3D: sofa_1"):
        length.run(workspace)
    lift.run(workspace)
    assert length.run(workspace).value == 2
    with pytest.raises(GapError, match="observer has not been placed"):
        Direction(target="sofa_1").run(workspace)


@pytest.mark.parametrize(
    ("azimuth_deg", "choices", "expected"),
    [
        (30, [], ("front-left", 30)),
        (-170, [], ("back-right", 10)),
        (170, ["left", "right"], ("left", 10)),
        (130, ["left", "right", "back"], ("left", 5)),
        (-140, ["left", "right", "back"], ("back", 5)),
        (40, ["left", "right", "back", "front"], ("front", 5)),
        (100, ["front", "back"], ("back", 10)),
    ],
)
def test_sectors_follow_the_choices_on_offer(azimuth_deg, choices, expected):
    assert sector_of(azimuth_deg, choices) == expected
