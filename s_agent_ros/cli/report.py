"""`s-agent report`."""

from pathlib import Path
from typing import Annotated

import typer

from s_agent_ros.cli.options import MapPath
from s_agent_ros.memory.storage.reader import read_scene_and_keyframes
from s_agent_ros.report.page import render_report
from s_agent_ros.support.terminal import echo
from s_agent_ros.support.user_files import check_suffix, write_file


def report_command(
    map_path: MapPath,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Left out: the map's name, with .html.")
    ] = None,
) -> None:
    """Write one HTML page with the map, its objects and every question that was asked."""
    with read_scene_and_keyframes(map_path) as (scene, keyframes):
        out = out or map_path.with_suffix(".html")
        check_suffix(out, (".html", ".htm"))
        page = render_report(map_path, scene, keyframes)
    write_file(out, page.encode(errors="replace"))
    echo(f"The report is {out}.")
