"""`s-agent fit`."""

import typer

from s_agent_ros.cli.fit_detector import fit_detector_command
from s_agent_ros.cli.fit_judge import fit_judge_command

fit_command = typer.Typer(
    help="Fit a part of the pipeline to labelled data.",
    callback=lambda: None,
    no_args_is_help=True,
    rich_markup_mode=None,
)
fit_command.command("detector")(fit_detector_command)
fit_command.command("judge")(fit_judge_command)
