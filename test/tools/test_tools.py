from dataclasses import replace

import numpy as np
import pytest
from flat import FLAT, ask, mapped, seen
from support import placed

from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.tools.registry import TOOLS
from s_agent_ros.tools.relations.sectors import sector_of
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.tool import PlacedId, Tool
from s_agent_ros.tools.workspace import Workspace


@pytest.fixture
def call(vocabulary):
    def run(name, scene=FLAT, **arguments):
        workspace = Workspace(scene, vocabulary)
        for tool in (TOOLS["detect"](query="object"), TOOLS["metric_3d"](), TOOLS["camera_pose"]()):
            tool.run(workspace)
        return TOOLS[name](**arguments).run(workspace)

    return run


def test_the_registry_holds_the_method_s_tools_by_level():
    levels = [{name for name, tool in TOOLS.items() if tool.level == level} for level in (1, 2, 3)]
    assert levels == [
        {"keyframe", "detect", "vlm_ground", "depth"},
        {"metric_3d", "camera_pose", "bev", "structure"},
        {"count", "measure", "relpos", "vis_orient", "obj_view", "history", "color", "door_state"}
        | {"rooms", "route", "clearance", "placement", "seats", "next_view", "trail"},
    ]


@pytest.mark.parametrize("base", [Tool, Count])
def test_a_subclass_s_docstrings_reach_its_schema(base):
    class Girth(base):
        """The way around an object's footprint."""

        object_id: PlacedId
        """The object to measure."""

    schema = Girth.model_json_schema()
    assert schema["description"] == "The way around an object's footprint."
    assert schema["properties"]["object_id"]["description"] == "The object to measure."


def test_a_built_in_tool_s_schema_describes_its_own_and_its_inherited_arguments():
    arguments = Count.model_json_schema()["properties"]
    assert arguments["things"]["description"] == "Names as they were detected."
    assert arguments["region_name"]["description"] == "In place of `region`."


def test_a_measurement_carries_its_unit_uncertainty_and_conclusion(call):
    scene = replace(FLAT, objects=(seen(FLAT.objects[0]),))
    result = call("measure", scene, quantity="footprint", things=["sofa_1"], unit="ft")
    assert (result.value, result.unit) == (pytest.approx(21.528), "ft²")
    assert result.uncertainty == pytest.approx(0.05 * np.sqrt(2 * 5) / 0.3048**2, abs=0.01)
    assert result.conclusion == "sofa_1 has a footprint of 21.5 ft²."


def test_azimuth_and_elevation(call):
    assert call("relpos", relation="azimuth", targets=["television_1"]).value == -71.6
    assert call("relpos", relation="elevation", targets=["picture_1"]).value == 14.6
    assert call("relpos", relation="vertical", targets=["sink_1"]).value == "above"
    assert call("relpos", relation="vertical", targets=["plant_1"]).value == "level-with"


def test_the_clear_top_is_the_largest_rectangle_between_what_stands_there(call):
    table, box = (
        placed("table_1", (0, 0, 0.35), (2, 1, 0.7), 30),
        placed("box_1", (0, 0, 0.8), (0.4, 1, 0.2), 30),
    )
    scene = replace(FLAT, objects=(table, box))
    assert call("measure", scene, quantity="clear_top", things=["table_1"]).value == 0.8


def test_the_floor_map_of_an_object_list_claims_no_free_floor(call):
    result = call("bev")
    assert (result.value, result.confidence) == (0, "low")
    assert set("".join(result.details["rows"])) == set("#?")
    assert result.pictures[0].draw().ndim == 3


def test_facing_comes_from_context_where_shape_gives_none():
    unturned = replace(
        FLAT, objects=tuple(replace(item, orientation=None) for item in FLAT.objects)
    )
    at_the_table = ask("Is chair_1 facing table_1?", unturned)
    assert (at_the_table.value, at_the_table.confidence) == (True, "low")
    assert "not known which way chair_3" in ask("Which way does chair_3 face?", unturned).gap
    den = Scene("map", (placed("tv_1", (0, 0, 1), (1, 0.1, 0.6)), placed("sofa_1", (0, -3, 0.4))))
    assert ask("Which way is the tv facing?", den).value == [0, -1, 0]


def test_a_round_table_faces_no_way():
    scene = Scene("map", (placed("round_table_1", (0, 0, 0.4), (1, 1, 0.8)),))
    assert ask("Which way does the round table face?", scene).value == "unknown"


def test_order_of_first_appearance():
    sofa, sink, television = FLAT.objects[:3]
    scene = mapped(
        seen(sofa, first_view=9), seen(sink, first_view=2), seen(television, first_view=14)
    )
    assert ask("In what order did you see the tv, the sofa and the sink?", scene).value == [
        "sink",
        "sofa",
        "tv",
    ]
    question = (
        "What will be the first-time appearance order of the following categories in the video"
    )
    assert ask(f"{question}: tv, sink, sofa?", scene).value == ["sink", "sofa", "tv"]
    assert ask("Which did you see first, the couch or the tv?", scene).value == "couch"
    assert ask("Did you see the sofa before the sink?", scene).value is False
    assert "No keyframe is on record" in ask("Which did you see first, the sofa or the tv?").gap


def test_identical_boxes_need_no_question_back():
    twins = Scene("map", (placed("printer_1", (0, 0, 0)), placed("printer_2", (0, 0, 0))))
    answer = ask("How tall is the printer?", twins)
    assert answer.value == 0.4
    assert "the same for each" in answer.assumptions[0]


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
