"""Starts the nodes for a live camera, and optionally RViz."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

PACKAGE = "s_agent_ros"
CONFIG_DIR = Path(get_package_share_directory(PACKAGE)) / "config"
BOOLEAN = ["true", "false"]
# For each launch argument, the node parameter that it overrides and its description.
OVERRIDES = {
    "map": ("map", "The map file, created if need be"),
    "camera": ("input.camera", "realsense, zed, oak, orbbec or gazebo; empty for any"),
    "profile": ("models.profile", "cpu or gpu"),
    "color_topic": ("input.color_topic", "Where several cameras fit, this one's colour images"),
    "depth_topic": ("input.depth_topic", "Where they are not found, its depth images"),
    "fixed_frame": ("input.fixed_frame", "The z-up frame to map in"),
}
RVIZ_TOPICS = (
    "markers",
    "answer_markers",
    "camera_path",
    "object_clouds",
    "floor_map",
    "structure",
    "route",
    "keyframe_image",
)


def generate_launch_description() -> LaunchDescription:
    def argument(
        name: str, default: str, description: str, choices: list[str] | None = None
    ) -> DeclareLaunchArgument:
        return DeclareLaunchArgument(
            name, default_value=default, description=description, choices=choices
        )

    return LaunchDescription(
        [
            *(argument(name, "", description) for name, (_, description) in OVERRIDES.items()),
            argument("params_file", str(CONFIG_DIR / "params.yaml"), "Every other parameter"),
            argument("nodes", "both", "Which run on this host.", ["both", "agent", "perception"]),
            argument("name", "perception", "The perception node's, one for each camera"),
            argument("namespace", "", "The same for all nodes of one map"),
            argument("local_tf", "false", "TF is under the namespace too.", BOOLEAN),
            argument("use_sim_time", "false", "Stamp answers and goals by /clock.", BOOLEAN),
            argument("rviz", "false", "Start RViz too.", BOOLEAN),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    params_file = Path(arguments["params_file"]).expanduser()
    # rcl would fail on a missing file, but launch_ros only warns and starts on the defaults.
    if not params_file.is_file():
        raise FileNotFoundError(f"params_file does not exist: {params_file}")
    overrides = {
        parameter: ParameterValue(LaunchConfiguration(name), value_type=str)
        for name, (parameter, _) in OVERRIDES.items()
        if arguments[name]
    }
    clock = {"use_sim_time": arguments["use_sim_time"] == "true"}
    tf = [("/tf", "tf"), ("/tf_static", "tf_static")] if arguments["local_tf"] == "true" else []
    nodes = [
        Node(
            package=PACKAGE,
            executable=executable,
            name=name,
            namespace=arguments["namespace"],
            parameters=[str(params_file), overrides | clock],
            remappings=tf,
            output="screen",
            # A node exits only if it cannot start. Shutting down keeps its error last in the log.
            on_exit=Shutdown(),
            # This leaves time to finish a keyframe or a label check that is in progress.
            sigterm_timeout="30",
        )
        for executable, name in (("perception", arguments["name"]), ("agent", "agent"))
        if arguments["nodes"] in ("both", executable)
    ]
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=arguments["namespace"],
        arguments=["-d", str(CONFIG_DIR / "s_agent.rviz"), "-f", arguments["fixed_frame"] or "map"],
        parameters=[clock],
        remappings=[*tf, *((f"/s_agent/{topic}", f"s_agent/{topic}") for topic in RVIZ_TOPICS)],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
    return [*nodes, rviz]
