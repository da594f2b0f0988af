"""Decoding and encoding colour and depth images, in every transport that ROS drivers use."""
