"""Progress bars and tables, as every form of `s-agent eval` shows them."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from rich.table import Table

from s_agent_ros.support.text import plain_line

# The console is made this wide so that no row of a table wraps.
_CONSOLE_WIDTH_CHARACTERS = 1000

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], activity: str, count: int) -> Iterable[Item]:
    """Show a bar on stderr while the items are read, if that is a terminal."""
    stderr = Console(stderr=True)
    return track(
        items, activity, count, console=stderr, transient=True, disable=not stderr.is_terminal
    )


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*map(plain_line, heading), box=None)
    for row in rows:
        table.add_row(*(plain_line(str(cell)) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False, width=_CONSOLE_WIDTH_CHARACTERS)
    console.print(table)
