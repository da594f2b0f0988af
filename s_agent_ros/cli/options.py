"""Options that several commands share."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from s_agent_ros.settings import Settings, load_settings


class PlannerName(str, Enum):
    """The choices of `--planner`."""

    AUTO = "auto"
    RULES = "rules"
    MODEL = "model"


class ProfileName(str, Enum):
    """The choices of `--profile`."""

    CPU = "cpu"
    GPU = "gpu"


MapPath = Annotated[Path, typer.Option("--map", metavar="MAP", help="The map: one SQLite file.")]
ConfigPath = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Settings, as YAML.")
]
IntrinsicsOption = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option("--intrinsics", metavar="FX FY CX CY", help="For sources with no calibration."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PlannerOption = Annotated[
    PlannerName | None,
    typer.Option("--planner", help="auto: rules, then the model if one is configured."),
]
ProfileOption = Annotated[
    ProfileName | None, typer.Option("--profile", help="The models' defaults for this hardware.")
]


def settings_with(
    config: Path | None,
    planner: PlannerName | None = None,
    profile: ProfileName | None = None,
    model_cache: Path | None = None,
) -> Settings:
    """Load the settings file, and override it with the options that were given."""
    given = load_settings(config).model_dump(exclude_unset=True)
    if planner:
        given.setdefault("planner", {})["kind"] = planner.value
    if profile:
        given.setdefault("models", {})["profile"] = profile.value
    if model_cache:
        given.setdefault("models", {})["output_cache"] = str(model_cache)
    return Settings.model_validate(given)
