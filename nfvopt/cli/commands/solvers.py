from nfvopt.model.errors import InputError
from nfvopt.solvers.registry import solver_class, solver_names


def command() -> None:
    """List the solvers, and what each handles."""
    from nfvopt.cli.terminal import console, table

    headings = ("Solver", "Objectives", "Groups", "Timed", "Method")
    console().print(table(headings, map(_row, solver_names())))


def _row(name: str) -> tuple[str, ...]:
    try:
        kind = solver_class(name)
    except InputError as error:
        return name, "", "", "", str(error)
    groups, timed = ("yes" if flag else "no" for flag in (kind.handles.groups, kind.handles.timed))
    return name, ", ".join(kind.handles.objectives), groups, timed, (kind.__doc__ or "").partition("\n")[0]
