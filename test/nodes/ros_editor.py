"""Edits the map over ROS as a user's program would, and prints the reply as JSON.

usage: ros_editor.py REQUEST_JSON
"""

import json
import sys

import rclpy
from s_agent_ros.srv import Edit

rclpy.init()
node = rclpy.create_node("test_editor")
client = node.create_client(Edit, "/s_agent/edit")
assert client.wait_for_service(60), "no agent node"
reply = client.call_async(Edit.Request(**json.loads(sys.argv[1])))
rclpy.spin_until_future_complete(node, reply, timeout_sec=60)
print(json.dumps([reply.result().success, reply.result().message]))
