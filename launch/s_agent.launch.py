"""Both nodes, and RViz on request."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

PACKAGE = "s_agent_ros"
CONFIG_DIR = Path(get_package_share_directory(PACKAGE)) / "config"


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("map", default_value="", description="Overrides the parameter."),
            DeclareLaunchArgument("params_file", default_value=str(CONFIG_DIR / "params.yaml")),
            DeclareLaunchArgument("rviz", default_value="false"),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    params_file = LaunchConfiguration("params_file").perform(context)
    # rcl would fail on a missing file, but launch_ros only warns and starts on the defaults.
    if not Path(params_file).is_file():
        raise FileNotFoundError(f"params_file does not exist: {params_file}")
    map_path = LaunchConfiguration("map").perform(context)
    overrides = [{"map": map_path}] if map_path else []
    return [
        Node(package=PACKAGE, executable="perception", parameters=[params_file], output="screen"),
        Node(
            package=PACKAGE,
            executable="agent",
            parameters=[params_file, *overrides],
            output="screen",
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(CONFIG_DIR / "s_agent.rviz")],
            condition=IfCondition(LaunchConfiguration("rviz")),
        ),
    ]
