"""The method's twelve tools and `history`, by name."""

from collections.abc import Mapping

from s_agent_ros.tools.count import Count
from s_agent_ros.tools.detect import Detect
from s_agent_ros.tools.floor import Bev
from s_agent_ros.tools.frames import Depth, Keyframe
from s_agent_ros.tools.grounding import VlmGround
from s_agent_ros.tools.history import History
from s_agent_ros.tools.lifting import CameraPose, Metric3d
from s_agent_ros.tools.measure import Measure
from s_agent_ros.tools.obj_view import ObjView
from s_agent_ros.tools.relpos import RelPos
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.vis_orient import VisOrient

_BY_LEVEL: tuple[tuple[type[Tool], ...], ...] = (
    (Detect, VlmGround, Keyframe, Depth),
    (Metric3d, CameraPose, Bev),
    (Count, Measure, RelPos, VisOrient, ObjView, History),
)

TOOLS: Mapping[str, type[Tool]] = {tool.name: tool for level in _BY_LEVEL for tool in level}
