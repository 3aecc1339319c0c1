"""Choosing library instances by name or pattern, and saying what is known of one."""

from fnmatch import fnmatchcase
from typing import Annotated

import typer

from nfvopt.instances.catalogue import Entry, catalogue
from nfvopt.model.errors import InputError, suggest

NamesArgument = Annotated[
    list[str] | None, typer.Argument(metavar="NAME", help="Names, or patterns such as 'bics-*'; all if left out.")
]


def chosen_entries(patterns: list[str] | None) -> list[Entry]:
    entries = catalogue()
    for pattern in patterns or ():
        if not any(fnmatchcase(name, pattern) for name in entries):
            raise InputError(f"{pattern}: is no library instance; {suggest(pattern, entries)}")
    return [entry for name, entry in entries.items() if any(fnmatchcase(name, p) for p in patterns or ["*"])]


def best_in_words(entry: Entry) -> str:
    """Such as `27 served, cost 2411.26, proven optimal`."""
    from nfvopt.cli.terminal import number

    if (best := entry.best) is None:
        return "nothing recorded"
    if entry.status == "optimal":
        proof = "proven optimal"
    elif best.bound:
        count = f", at most {best.bound.served} served" * (
            entry.objective != "profit" and best.bound.served > best.served
        )
        proof = f"bound {number(best.bound.objective)}{count}"
    else:
        proof = "no bound"
    return f"{best.served} served, {entry.objective} {number(best.objective)}, {proof}"
