"""The names and QoS that the nodes meet on. The names are relative, so namespaces apply."""

from rclpy.qos import DurabilityPolicy, QoSProfile

from s_agent_ros.limits import MAX_WAITING_REQUESTS

ASK_SERVICE = ASK_ACTION = "s_agent/ask"
LIST_SERVICE = "s_agent/list_objects"
FIND_SERVICE = "s_agent/find_objects"
TOOL_SERVICE = "s_agent/call_tool"
APPROACH_SERVICE = "s_agent/approach"
EDIT_SERVICE = "s_agent/edit"
OBJECTS_TOPIC = "s_agent/objects"
EVENTS_TOPIC = "s_agent/events"
DIAGNOSTICS_TOPIC = "/diagnostics"

MARKERS_TOPIC = "s_agent/markers"
ANSWER_MARKERS_TOPIC = "s_agent/answer_markers"
CAMERA_PATH_TOPIC = "s_agent/camera_path"
CLOUDS_TOPIC = "s_agent/object_clouds"
FLOOR_MAP_TOPIC = "s_agent/floor_map"
IMAGE_TOPIC = "s_agent/keyframe_image"

OBSERVATIONS_TOPIC = "s_agent/observations"
REVISIONS_TOPIC = "s_agent/revisions"
RECEIPTS_TOPIC = "s_agent/receipts"
CAMERAS_TOPIC = "s_agent/cameras"
VOCABULARY_TOPIC = "s_agent/vocabulary"
CLASSIFY_SERVICE, EMBED_SERVICE = "classify", "embed"
"""Under each perception node's own name."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
EVENTS_QOS = QoSProfile(depth=1000)
SERVICE_QOS = QoSProfile(depth=16 * MAX_WAITING_REQUESTS)
"""DDS would drop the excess of a burst unanswered, where the node can refuse it."""
TF_QOS = QoSProfile(depth=100)
STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
