"""The names and QoS that the nodes meet on. The names are relative, so namespaces apply."""

from rclpy.qos import DurabilityPolicy, QoSProfile

ASK_SERVICE = "s_agent/ask"
EDIT_SERVICE = "s_agent/edit"
CLASSIFY_SERVICE = "s_agent/classify"
EMBED_SERVICE = "s_agent/embed"
OBJECTS_TOPIC = "s_agent/objects"
MARKERS_TOPIC = "s_agent/markers"
OBSERVATIONS_TOPIC = "s_agent/observations"
REVISIONS_TOPIC = "s_agent/revisions"
CAMERA_POSE_TOPIC = "s_agent/camera_pose"

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OBSERVATIONS_QOS = QoSProfile(depth=50)
TF_QOS = QoSProfile(depth=100)
STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
