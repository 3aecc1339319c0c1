"""Printing through rich, with users' text kept as text."""

import re
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def console(*, stderr: bool = False) -> Console:
    output = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not output.is_terminal:
        output.width = 1000  # a pipe gets whole lines
    return output


def plain(text: object) -> str:
    """Spells out control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def number(value: float) -> str:
    return f"{value:.2f}" if value == 0 or 0.1 <= abs(value) < 1e15 else f"{value:.3g}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: Sequence[int] = ()) -> Table:
    """`numeric` lists the columns to align on the right."""
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for position, heading in enumerate(headings):
        grid.add_column(heading, justify="right" if position in numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(number(cell) if isinstance(cell, float) else plain(cell) for cell in row))
    return grid
