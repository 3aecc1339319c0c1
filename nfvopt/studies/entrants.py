"""The solvers of a study, written as `label=name[option=value,...]` or given as objects."""

import copy
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nfvopt.instances.files import load_solution
from nfvopt.model.errors import InputError, InvalidSolutionError
from nfvopt.model.instance import Instance
from nfvopt.model.solution import Solution
from nfvopt.solvers.base import Answer, Solver, display_name, settings
from nfvopt.solvers.registry import get_solver
from nfvopt.solvers.run import Run

Solvers = str | Iterable[str | Solver] | Mapping[str, str | Solver]

_SPELLING = re.compile(r"(?:(?P<label>[^=\[\]]+)=)?(?P<solver>(?P<name>[^=\[\]]+)(?:\[(?P<options>.*)\])?)")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


@dataclass(frozen=True)
class Entrant:
    """A solver, or else the path `pattern` of another program's solution files."""

    label: str
    solver: Solver | None = None
    pattern: str = ""
    time_limit: float | None = None

    @property
    def cores(self) -> int:
        workers = getattr(self.solver, "workers", 1)
        return max(workers, 1) if isinstance(workers, int) else 1


@dataclass(frozen=True)
class Entered(Solver):
    """Answers with a solution that another program made, so that it is checked like any other."""

    name = "files"
    solution: Solution | None
    fault: str = ""

    @staticmethod
    def read(path: Path) -> "Entered":
        try:
            return Entered(load_solution(path))
        except InputError as error:
            return Entered(None, str(error))

    def search(self, instance: Instance, run: Run) -> Answer:
        if self.solution is None:
            raise InvalidSolutionError(self.fault)
        return Answer(self.solution)


def entrants(solvers: Solvers, folder: Path) -> list[Entrant]:
    """Paths in options are taken from `folder`."""
    if isinstance(solvers, str):
        solvers = [part for part in _COMMA_OUTSIDE_BRACKETS.split(solvers) if part.strip()]
    labelled = solvers.items() if isinstance(solvers, Mapping) else [("", solver) for solver in solvers]
    chosen = [_entrant(str(label), solver, folder) for label, solver in labelled]
    if not chosen:
        raise InputError("the study has no solver; name some, as in --solvers myopic,lns")
    for label, count in Counter(entrant.label for entrant in chosen).items():
        if count > 1:
            raise InputError(f"{count} solvers are called {label!r}; give each its own label, as in wide=bwga[paths=5]")
    return chosen


def _entrant(label: str, given: str | Solver, folder: Path) -> Entrant:
    if isinstance(given, Solver):
        return Entrant(label or display_name(given), _for_study(given, Path()))
    if not (isinstance(given, str) and (parts := _SPELLING.fullmatch(given.strip()))):
        raise InputError(f"{given!r} is no solver; write name or label=name[option=value,...], or give a Solver object")
    label, name = label or (parts["label"] or parts["solver"]).strip(), parts["name"].strip()
    options = {}
    for pair in filter(str.strip, (parts["options"] or "").split(",")):
        option, separator, value = pair.partition("=")
        if not separator:
            raise InputError(f"the option {pair!r} of {name!r} has no value; write it as NAME=VALUE")
        options[option.strip().replace("-", "_")] = value.strip()
    if name == Entered.name:
        if set(options) != {"path"}:
            raise InputError(f"{given!r}: write solution files as label=files[path=plans/{{instance}}.json]")
        return Entrant(label, pattern=str(folder / options["path"]))
    time_limit = positive_seconds(options.pop("time_limit"), "time limit") if "time_limit" in options else None
    return Entrant(label, _for_study(get_solver(name, **options), folder), time_limit=time_limit)


def positive_seconds(value: Any, what: str) -> float:
    try:
        if float(value) > 0:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"the {what} must be a number of seconds above 0, not {value!r}")


def file_options(solver: Solver) -> dict[str, bytes]:
    """The content of each option that names a file, such as a network's weights."""
    paths = {option: value for option, value in settings(solver).items() if isinstance(value, str | Path)}
    return {option: Path(path).read_bytes() for option, path in paths.items() if os.path.isfile(path)}  # noqa: PTH113


def _for_study(solver: Solver, folder: Path) -> Solver:
    """A copy that takes one core unless told otherwise, so that runs side by side leave each other's time alone."""
    solver = copy.copy(solver)
    for option, value in settings(solver).items():
        if option == "workers" and value is None:
            object.__setattr__(solver, option, 1)
        elif isinstance(value, str | Path) and os.path.isfile(folder / value):  # noqa: PTH113 (any text may come here)
            object.__setattr__(solver, option, type(value)(folder / value))
    return solver
