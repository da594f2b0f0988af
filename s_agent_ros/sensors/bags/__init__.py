"""Bags as they are found: ROS 1 and 2, split, compressed, unindexed or cut short."""
