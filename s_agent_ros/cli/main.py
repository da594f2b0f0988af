"""The entry point."""

import sys

import typer

from s_agent_ros.cli.ask import ask_command, transcripts_command
from s_agent_ros.cli.demo import demo_command
from s_agent_ros.cli.doctor import doctor_command
from s_agent_ros.cli.edit import edit_command
from s_agent_ros.cli.evaluate import eval_command
from s_agent_ros.cli.objects import import_command, objects_command
from s_agent_ros.cli.replay import replay_command
from s_agent_ros.errors import EXIT_BAD_INPUT, InputError

app = typer.Typer(
    help="A robot's spatial memory that answers questions by measuring.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("replay")(replay_command)
app.command("doctor")(doctor_command)
app.command("ask")(ask_command)
app.command("objects")(objects_command)
app.command("import")(import_command)
# A negative coordinate is no option.
app.command("edit", context_settings={"ignore_unknown_options": True})(edit_command)
app.command("transcripts")(transcripts_command)
app.command("eval")(eval_command)
app.command("demo")(demo_command)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="s-agent")
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(EXIT_BAD_INPUT)
