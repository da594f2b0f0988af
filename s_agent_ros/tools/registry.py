"""The tools, by name."""

from collections.abc import Mapping

from s_agent_ros.tools.evidence.detect import Detect
from s_agent_ros.tools.evidence.frames import Depth, Keyframe
from s_agent_ros.tools.evidence.grounding import VlmGround
from s_agent_ros.tools.lifting.floor import Bev
from s_agent_ros.tools.lifting.placement import CameraPose, Metric3d
from s_agent_ros.tools.lifting.structure import Structure
from s_agent_ros.tools.spatial.clearance import Clearance
from s_agent_ros.tools.spatial.color import Color
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.spatial.door_state import DoorState
from s_agent_ros.tools.spatial.history import History
from s_agent_ros.tools.spatial.measure import Measure
from s_agent_ros.tools.spatial.next_view import NextView
from s_agent_ros.tools.spatial.obj_view import ObjView
from s_agent_ros.tools.spatial.placement import Placement
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.spatial.rooms import Rooms
from s_agent_ros.tools.spatial.route import RouteTool
from s_agent_ros.tools.spatial.seats import Seats
from s_agent_ros.tools.spatial.trail import Trail
from s_agent_ros.tools.spatial.vis_orient import VisOrient
from s_agent_ros.tools.tool import Tool

_GROUPS: tuple[tuple[type[Tool], ...], ...] = (
    (Detect, VlmGround, Keyframe, Depth),
    (Metric3d, CameraPose, Bev, Structure),
    (Count, Measure, RelPos, VisOrient, ObjView, History, Trail, Color),
    (Rooms, RouteTool, Clearance, DoorState, Placement, Seats, NextView),
)

TOOLS: Mapping[str, type[Tool]] = {tool.name: tool for group in _GROUPS for tool in group}
