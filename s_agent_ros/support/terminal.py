"""The one way in which commands print. Maps and files hold users' text, which must stay text."""

import logging

import typer

from s_agent_ros.support.text import printable


def echo(text: str = "", *, err: bool = False) -> None:
    typer.echo(printable(text), err=err)  # noqa: TID251


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        echo(self.format(record), err=True)


_WARNINGS = _WarningHandler(logging.WARNING)


def show_warnings() -> None:
    """Print the package's logged warnings to stderr."""
    logging.getLogger("s_agent_ros").addHandler(_WARNINGS)
