"""Asks a question over ROS as a user's program would, and prints the reply as JSON.

usage: ros_client.py QUESTION [FRAME X Y YAW_RAD]
"""

import json
import math
import sys
import time

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from s_agent_ros.msg import ObjectList
from s_agent_ros.srv import Ask
from visualization_msgs.msg import MarkerArray


def plain(value):
    if hasattr(value, "get_fields_and_field_types"):
        return {name: getattr(value, name) for name in value.get_fields_and_field_types()}
    return value.tolist()


rclpy.init()
node = rclpy.create_node("test_client")
heard = {}
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(ObjectList, "/s_agent/objects", lambda m: heard.update(objects=m), latched)
node.create_subscription(
    MarkerArray, "/s_agent/markers", lambda m: heard.update(markers=m), latched
)

request = Ask.Request(question=sys.argv[1], conversation_id="test")
if len(sys.argv) > 2:
    x, y, yaw_rad = map(float, sys.argv[3:])
    request.observer.header.frame_id = sys.argv[2]
    pose = request.observer.pose
    pose.position.x, pose.position.y = x, y
    pose.orientation.z, pose.orientation.w = math.sin(yaw_rad / 2), math.cos(yaw_rad / 2)

client = node.create_client(Ask, "/s_agent/ask")
assert client.wait_for_service(60), "no agent node"
reply = client.call_async(request)
deadline_s = time.monotonic() + 60
while not (reply.done() and len(heard) == 2):
    assert time.monotonic() < deadline_s, f"only heard {list(heard)}"
    rclpy.spin_once(node, timeout_sec=0.1)
print(json.dumps({"answer": reply.result().answer, **heard}, default=plain))
