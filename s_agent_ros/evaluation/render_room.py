"""Renders a room layout into a recording with exact ground truth."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from s_agent_ros.errors import EXIT_BAD_INPUT, InputError
from s_agent_ros.evaluation.bag_writer import BagWriter
from s_agent_ros.evaluation.camera_path import camera_intrinsics, camera_poses
from s_agent_ros.evaluation.furnished_room import furnish
from s_agent_ros.evaluation.furniture_catalogue import DEBIAN_FURNITURE_DIR, read_catalogue
from s_agent_ros.evaluation.model_credits import credits_markdown
from s_agent_ros.evaluation.room_layout import RoomLayout, read_layout
from s_agent_ros.evaluation.sensor_noise import SensorNoise
from s_agent_ros.support.terminal import echo


def render_room(
    layout: RoomLayout, out_dir: Path, furniture_dir: Path = DEBIAN_FURNITURE_DIR
) -> None:
    """Write `bag/`, `truth.json` and `CREDITS.md` into `out_dir`."""
    bag_dir = out_dir / "bag"
    if bag_dir.exists():
        raise InputError(f"{bag_dir} exists already: remove it or choose another folder.")
    room = furnish(layout, read_catalogue(furniture_dir))
    intrinsics, poses = camera_intrinsics(layout.camera), camera_poses(layout.camera)
    for pose in poses.values():
        room.check_camera_position(pose.position)

    try:
        from s_agent_ros.evaluation.renderer import Renderer
        from s_agent_ros.evaluation.room_surfaces import room_surfaces
    except ModuleNotFoundError as error:
        raise InputError(
            f"Rendering needs {error.name}: pip install '.[render]' in the repository."
        ) from error
    renderer = Renderer(room_surfaces(room), room.size_m)
    noise = None if layout.camera.noise_seed is None else SensorNoise(layout.camera.noise_seed)

    out_dir.mkdir(parents=True, exist_ok=True)
    # An interrupted run must not leave a short bag that looks complete.
    with TemporaryDirectory(dir=out_dir) as scratch:
        unfinished_dir = Path(scratch, bag_dir.name)
        with BagWriter(unfinished_dir) as bag:
            for stamp_ns, pose in track(poses.items(), "Rendering", console=Console(stderr=True)):
                rgb, depth_m, incidence_cosine = renderer.render(intrinsics, pose)
                if noise:
                    depth_m = noise.apply_to_depth(depth_m, rgb, incidence_cosine)
                    rgb, pose = noise.apply_to_color(rgb), noise.apply_to_pose(pose)
                bag.write(rgb, depth_m, intrinsics, pose, stamp_ns)
        unfinished_dir.rename(bag_dir)
    (out_dir / "truth.json").write_text(json.dumps(room.object_list(), indent=2) + "\n")
    (out_dir / "CREDITS.md").write_text(credits_markdown(room), encoding="utf-8")


def main(
    layout: Annotated[Path, typer.Argument(help="The room's description, in YAML.")],
    out_dir: Annotated[Path, typer.Argument(help="Receives bag/, truth.json and CREDITS.md.")],
    furniture_dir: Annotated[
        Path, typer.Option(help="The folder of Sweet Home 3D libraries (.sh3f).")
    ] = DEBIAN_FURNITURE_DIR,
) -> None:
    """Render a furnished room into a ROS 2 bag, with the exact box of every object."""
    try:
        render_room(read_layout(layout), out_dir, furniture_dir)
    except (InputError, OSError) as error:
        echo(str(error), err=True)
        raise typer.Exit(EXIT_BAD_INPUT) from error


if __name__ == "__main__":
    typer.run(main)
