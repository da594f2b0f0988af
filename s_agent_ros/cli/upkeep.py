"""`s-agent backup`, `s-agent restore` and `s-agent forget`."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from s_agent_ros.cli.options import ConfigPath, MapPath
from s_agent_ros.errors import InputError
from s_agent_ros.memory.edits.forgetting import Scope, forget
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.storage import copies
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.settings import load_settings
from s_agent_ros.support.terminal import echo
from s_agent_ros.tools.result import listed
from s_agent_ros.tools.wording.times import time_text

# A shorter number without its unit could be a year or a date.
_SECONDS = re.compile(r"(\d+(?:\.\d+)?) ?s|(\d{10}(?:\.\d+)?)", re.ASCII)
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ](?P<minutes>\d\d:\d\d)(?P<seconds>:\d\d)? ?(?:Z|[+-]\d\d:\d\d)?)?"
)


def backup_command(
    file: Annotated[Path, typer.Argument(help="The copy to write.")],
    map_path: MapPath,
    may_replace: Annotated[
        bool, typer.Option("--replace", help="Replace an earlier backup of that name.")
    ] = False,
) -> None:
    """Copy a map to one file, even while it is in use."""
    copies.back_up(map_path, file, may_replace=may_replace)
    echo(f"Saved {file}, with {_contents_text(read_scene(file))}.")


def restore_command(
    file: Annotated[Path, typer.Argument(help="A backup, or any other map.")], map_path: MapPath
) -> None:
    """Replace a map with a backup. No process may have the map open."""
    scene = read_scene(file)
    copies.restore(file, map_path)
    echo(f"Restored {map_path}, with {_contents_text(scene)}.")


def forget_command(
    map_path: MapPath,
    region: Annotated[
        str | None, typer.Option(metavar="NAME", help="A region that `edit region` has named.")
    ] = None,
    area: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="X Y X Y", help="Two opposite corners of a rectangle."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="As in '2025-03-01 14:30', or '12.5 s'.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="That day, minute or second is included.")
    ] = None,
    is_dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be erased.")
    ] = False,
    config: ConfigPath = None,
) -> None:
    """Erase the pictures and questions of a place, of a span of time, or of both at once."""
    scope = Scope(
        region,
        area,
        None if since is None else _span_ns(since)[0],
        None if until is None else _span_ns(until)[1],
    )
    settings = load_settings(config)
    erased = forget(map_path, scope, settings.vocabulary(), settings.memory, is_dry_run=is_dry_run)
    echo(
        f"{'Would erase' if is_dry_run else 'Erased'} {len(erased.keyframe_ids)} of "
        f"{len(erased.all_stamps_ns)} keyframes and {len(erased.question_ids)} questions."
    )
    if erased.listed_ids:
        echo(f"The objects that go with them: {listed(erased.listed_ids)}.")
    if erased.all_stamps_ns and not erased.keyframe_ids and (since or until):
        first, last = time_text(min(erased.all_stamps_ns)), time_text(max(erased.all_stamps_ns))
        echo(f"The map's keyframes are from {first} to {last}.")


def _contents_text(scene: Scene) -> str:
    return f"{len(scene.confirmed_objects)} objects and {scene.keyframe_count} keyframes"


def _span_ns(text: str) -> tuple[int, int]:
    """Return the first and the last stamp that a time stands for. A date stands for a whole day."""
    text = text.strip()
    seconds, date = _SECONDS.fullmatch(text), _DATE.fullmatch(text)
    if seconds:
        number = seconds[1] or seconds[2]
        stamp_ns = int(Decimal(number) * NS_PER_S)
        return stamp_ns, stamp_ns + (0 if "." in number else NS_PER_S - 1)
    try:
        if date:
            start = datetime.fromisoformat(
                re.sub(r" ?(?=[+-]\d\d:)", "", text.replace("Z", "+00:00"))
            )
            unit = "seconds" if date["seconds"] else "minutes" if date["minutes"] else "days"
            end = start + timedelta(**{unit: 1})
            return int(start.timestamp()) * NS_PER_S, int(end.timestamp()) * NS_PER_S - 1
    except (ValueError, OverflowError):
        pass
    raise InputError(
        f"'{text}' is not a time. Write it as 2025-03-01 or '2025-03-01 14:30', "
        "or as '12.5 s' on a simulator's clock."
    )
