"""Plays a bag into the nodes. The arguments of s_agent.launch.py are accepted too."""

from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    live = PythonLaunchDescriptionSource(str(Path(__file__).with_name("s_agent.launch.py")))
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="A bag's folder or file"),
            DeclareLaunchArgument("rate", default_value="0.5", description="1 is as recorded"),
            DeclareLaunchArgument("loop", default_value="false", choices=["true", "false"]),
            OpaqueFunction(function=_player),
            IncludeLaunchDescription(live),
        ]
    )


def _player(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    options = ["--rate", arguments["rate"]]
    if arguments["loop"] == "true":
        options.append("--loop")
    player = Node(
        package="s_agent_ros",
        executable="play_bag",
        arguments=[str(Path(arguments["bag"]).expanduser()), *options],
        output="screen",
        # The nodes keep running after the bag ends, unless the bag could not be played.
        on_exit=lambda event, _: Shutdown() if event.returncode else None,
    )
    return [player]
