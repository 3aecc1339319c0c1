"""Writes a model as an LP or MPS file whose names can be read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyomo.environ as pyo
from pyomo.opt import ProblemFormat

from nfvopt.formulations.algebra import Model, Term
from nfvopt.model.errors import InputError
from nfvopt.model.output import PathLike, replacing

_LONGEST = 90  # some readers take 100 characters, and Pyomo adds a few


def file_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".lp", ".mps"):
        raise InputError(f"cannot tell the format of {path}; end its name in .lp or .mps")
    return suffix[1:]


def write_model(model: Model, path: PathLike) -> None:
    """The suffix, `.lp` or `.mps`, chooses the format. An MPS file minimises, so a profit is negated in it."""
    kind = file_format(path)
    names: set[str] = set()

    def label(component: Term) -> str:
        """Ids may hold any character, and may differ only in those that the formats forbid."""
        index = component.index()
        parts = () if index is None else index if isinstance(index, tuple) else (index,)
        inside = ",".join(re.sub(r"[^A-Za-z0-9_.]", "_", str(part)) for part in parts)
        name = (component.parent_component().local_name + (f"({inside})" if parts else ""))[:_LONGEST]
        name += f"#{len(names)}" if name in names else ""
        names.add(name)
        return str(name)

    with replacing(path) as draft:
        if kind == "lp":
            model.write(str(draft), ProblemFormat.cpxlp, io_options={"labeler": label})
        else:
            with _minimising(model):
                options = {"labeler": label, "skip_objective_sense": True}
                model.write(str(draft), ProblemFormat.mps, io_options=options, int_marker=True)


@contextmanager
def _minimising(model: Model) -> Iterator[None]:
    """Some readers of MPS files ignore the objective's sense, and minimise without a word."""
    objectives = model.component_data_objects(pyo.Objective, active=True)
    maximised = [(objective, objective.expr) for objective in objectives if not objective.is_minimizing()]
    try:
        for objective, expression in maximised:
            objective.expr, objective.sense = -expression, pyo.minimize
        yield
    finally:
        for objective, expression in maximised:
            objective.expr, objective.sense = expression, pyo.maximize
