"""The rclpy nodes and their message conversions. No other package imports ROS."""
