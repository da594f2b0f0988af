"""A bag played into the nodes. It takes the arguments of s_agent.launch.py too."""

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
    given = context.launch_configurations
    options = ["--rate", given["rate"], *["--loop"] * (given["loop"] == "true")]
    player = Node(
        package="s_agent_ros",
        executable="play_bag",
        arguments=[str(Path(given["bag"]).expanduser()), *options],
        output="screen",
        # The nodes stay, to be asked and looked at, unless the bag could not be played.
        on_exit=lambda event, _: Shutdown() if event.returncode else None,
    )
    return [player]
