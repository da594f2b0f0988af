#!/usr/bin/env python3
"""Send Nav2 to an object: go_to.py "the sofa"."""

import sys
import time

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.utilities import remove_ros_args

from s_agent_ros.nodes.client import Client

TIMEOUT_S = 10


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("go_to")
    description = " ".join(remove_ros_args(sys.argv)[1:]) or "the sofa"
    with Client(node.get_namespace()) as agent:
        goal = agent.approach(description, standoff_m=0.7, robot_radius_m=0.3)
    if not goal.success:
        sys.exit(goal.message)
    if goal.confidence == "low":
        sys.exit(f"It is too doubtful that {goal.object_id} is {description}.")

    # Nav2's navigator drives to any pose on this topic, which RViz's goal tool also uses.
    goals = node.create_publisher(PoseStamped, "goal_pose", 1)
    deadline_s = time.monotonic() + TIMEOUT_S
    while not goals.get_subscription_count():
        if time.monotonic() > deadline_s:
            sys.exit(f"Nothing listens on {goals.topic_name}. Is Nav2 running?")
        time.sleep(0.1)
    goals.publish(goal.pose)
    goals.wait_for_all_acked(Duration(seconds=TIMEOUT_S))
    print(f"Going to stand {goal.message}")


if __name__ == "__main__":
    main()
