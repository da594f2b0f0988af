"""A robot's spatial memory that answers questions by measuring."""

from pkgutil import extend_path

# A checkout would otherwise hide the `msg` and `srv` modules that the ROS build generates.
__path__ = extend_path(__path__, __name__)
