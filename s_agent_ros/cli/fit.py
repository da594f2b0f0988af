"""`s-agent fit`."""

import typer

fit_command = typer.Typer(
    help="Fit a part of the pipeline to labelled data.",
    callback=lambda: None,
    no_args_is_help=True,
    rich_markup_mode=None,
)
