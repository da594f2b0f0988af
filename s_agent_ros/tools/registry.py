"""The method's twelve tools and `history`, by name."""

from collections.abc import Mapping

from s_agent_ros.tools.evidence.detect import Detect
from s_agent_ros.tools.evidence.frames import Depth, Keyframe
from s_agent_ros.tools.evidence.grounding import VlmGround
from s_agent_ros.tools.lifting.floor import Bev
from s_agent_ros.tools.lifting.placement import CameraPose, Metric3d
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.spatial.history import History
from s_agent_ros.tools.spatial.measure import Measure
from s_agent_ros.tools.spatial.obj_view import ObjView
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.spatial.vis_orient import VisOrient
from s_agent_ros.tools.tool import Tool

_BY_LEVEL: tuple[tuple[type[Tool], ...], ...] = (
    (Detect, VlmGround, Keyframe, Depth),
    (Metric3d, CameraPose, Bev),
    (Count, Measure, RelPos, VisOrient, ObjView, History),
)

TOOLS: Mapping[str, type[Tool]] = {tool.name: tool for level in _BY_LEVEL for tool in level}
