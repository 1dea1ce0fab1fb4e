"""Tables for the terminal, in which a user's text is never markup."""

import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from lsgctl.terminal import printable

_UNWRAPPED = 100_000


def console() -> Console:
    """A console that takes no text for markup. Into a pipe it never wraps a line, so that grep finds whole rows."""
    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _UNWRAPPED)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], styles: Sequence[str] = ()) -> None:
    """Prints a table. `styles` has a Rich style for each row, and a cell that is None shows as a dash."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for number, row in enumerate(rows):
        cells = (Text("-" if cell is None else printable(str(cell))) for cell in row)
        table.add_row(*cells, style=styles[number] if styles else None)
    with (screen := console()).capture() as captured:
        screen.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
