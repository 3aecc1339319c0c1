import sys
from typing import Annotated

import typer

from nfvopt.cli.library_entries import NamesArgument, chosen_entries
from nfvopt.instances.catalogue import Entry, catalogue_text


def command(
    names: NamesArgument = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print it all: hash, source and licence too.")] = False,
) -> None:
    """List the library's instances, with their best known results."""
    entries = chosen_entries(names)
    if as_json:
        sys.stdout.buffer.write(catalogue_text(entries).encode())
        return
    from nfvopt.cli.terminal import console, table

    headings = ("Instance", "Nodes", "Requests", "Served", "Best", "", "Gap")
    console().print(table(headings, map(_row, entries), numeric=[1, 2, 3, 4, 6]))


def _row(entry: Entry) -> tuple[object, ...]:
    served, objective = (entry.best.served, entry.best.objective) if entry.best else ("", "")
    gap = "optimal" if entry.status == "optimal" else "" if entry.gap is None else f"{entry.gap:.1%}"
    return entry.name, entry.nodes, entry.requests, served, objective, entry.objective, gap
