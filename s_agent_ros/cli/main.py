"""The entry point."""

import gc
import sys
from importlib import import_module

import typer

from s_agent_ros.errors import EXIT_BAD_INPUT, InputError

_MODULES = {
    "replay": "replay",
    "doctor": "doctor",
    "ask": "ask",
    "objects": "objects",
    "import": "objects",
    "edit": "edit",
    "scale": "scale",
    "report": "report",
    "transcripts": "ask",
    "eval": "evaluate",
    "bench": "bench",
    "demo": "demo",
}


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # The imports make much that stays and no garbage, so collecting it only costs time.
        gc.disable()
        app = _app("".join(sys.argv[1:2]))
        gc.freeze()
        gc.enable()
    else:
        app = _app("".join(arguments[:1]))
    try:
        app(arguments, prog_name="s-agent")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(EXIT_BAD_INPUT)


def _app(command: str) -> typer.Typer:
    """With only that command, if it is one: importing the rest would double a question's time."""
    app = typer.Typer(
        help="A robot's spatial memory that answers questions by measuring.",
        callback=lambda: None,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in [command] if command in _MODULES else _MODULES:
        function = getattr(import_module(f"s_agent_ros.cli.{_MODULES[name]}"), f"{name}_command")
        # A negative coordinate is no option.
        app.command(name, context_settings={"ignore_unknown_options": name == "edit"})(function)
    return app
