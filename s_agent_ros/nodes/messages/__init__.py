"""Conversions between ROS messages and the project's own types."""
