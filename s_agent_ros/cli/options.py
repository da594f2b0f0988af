"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

MapPath = Annotated[Path, typer.Option("--map", metavar="MAP", help="The map: one SQLite file.")]
ConfigPath = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Settings, as YAML.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
