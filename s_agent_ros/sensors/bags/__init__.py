"""Reading ROS 1 and ROS 2 bags, which may be split, compressed, unindexed or truncated."""
