"""`s-agent rooms` and `s-agent route`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from s_agent_ros.agent.offline import open_agent
from s_agent_ros.cli.ask import report_answer
from s_agent_ros.cli.options import AsJson, ConfigPath, MapPath
from s_agent_ros.memory.scene.structure import Room, Storey
from s_agent_ros.settings import load_settings
from s_agent_ros.support.terminal import echo
from s_agent_ros.support.user_files import check_suffix
from s_agent_ros.views import PICTURE_SUFFIXES
from s_agent_ros.views.structure_export import structure_record


def rooms_command(map_path: MapPath, as_json: AsJson = False, config: ConfigPath = None) -> None:
    """List the storeys with their rooms and doorways. The JSON has the walls and outlines too."""
    with open_agent(map_path, load_settings(config)) as agent:
        storeys = agent.storeys()
    if as_json:
        echo(json.dumps({"storeys": list(map(structure_record, storeys))}))
        return
    for storey in storeys:
        echo(_storey_line(storey))
        for room in storey.rooms:
            echo(f"  {_room_line(room)}")
        for doorway in storey.doorways:
            rooms = " and ".join([*doorway.room_ids, "unseen space"][:2])
            echo(f"  {doorway.doorway_id}: {doorway.width_m:.2f} m wide, between {rooms}")


def route_command(
    destination: Annotated[
        str, typer.Argument(help="An object, a room or a point, such as 'the sink' or '(1, 2)'.")
    ],
    map_path: MapPath,
    start: Annotated[
        str | None, typer.Option("--from", metavar="PLACE", help="Default: the latest pose.")
    ] = None,
    width_m: Annotated[
        float | None, typer.Option("--width", metavar="METRES", help="Default: robot.width_m.")
    ] = None,
    height_m: Annotated[
        float | None, typer.Option("--height", metavar="METRES", help="Default: robot.height_m.")
    ] = None,
    as_json: AsJson = False,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the route on the map from above.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Plan a route over free floor. Exits with 3, and gives the reason, if there is none."""
    if picture:
        check_suffix(picture, PICTURE_SUFFIXES)
    with open_agent(map_path, load_settings(config)) as agent:
        answer = agent.route(destination, start, width_m, height_m)
    report_answer(f"The way to {destination}", answer, map_path, picture, as_json=as_json)


def _storey_line(storey: Storey) -> str:
    ceiling = f"ceiling {storey.ceiling_m:.2f} m" if storey.ceiling_m else "ceiling not seen"
    floor = f"floor at z = {round(storey.floor_z_m, 2) + 0:.2f} m"
    return f"{storey.storey_id}: {floor}, {ceiling}, {len(storey.walls)} walls"


def _room_line(room: Room) -> str:
    parts = [f"'{room.name}'"] if room.name else []
    parts += [f"{kind} {probability:.2f}" for kind, probability in room.kinds.items()]
    parts.append(f"{'' if room.is_complete else 'at least '}{room.area_m2:.1f} m²")
    if room.ceiling_m:
        parts.append(f"ceiling {room.ceiling_m:.2f} m")
    if not room.is_complete:
        parts.append(f"{room.open_share:.0%} of its edge is unseen")
    return f"{room.room_id}: {', '.join(parts)}"
