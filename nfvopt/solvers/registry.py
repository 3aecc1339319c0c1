"""Solvers by name. A solver's module is imported only when it is asked for."""

import inspect
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from nfvopt.model.errors import InputError, suggest
from nfvopt.solvers.base import Solver

ENTRY_POINT_GROUP = "nfvopt.solvers"

_BUILT_IN = {
    "auto": "nfvopt.solvers.auto:Auto",
    "myopic": "nfvopt.solvers.myopic:Myopic",
    "lns": "nfvopt.solvers.lns:Lns",
    "milp": "nfvopt.solvers.milp:Milp",
    "cpsat": "nfvopt.solvers.cpsat:CpSat",
    "colgen": "nfvopt.solvers.colgen:Colgen",
    "brute-force": "nfvopt.solvers.brute_force:BruteForce",
    "viterbi": "nfvopt.solvers.viterbi:Viterbi",
    "bwga": "nfvopt.solvers.bwga:Bwga",
    "gaa": "nfvopt.solvers.gaa:Gaa",
    "lba": "nfvopt.solvers.lba:Lba",
    "sipa": "nfvopt.solvers.sipa:Sipa",
    "pg-cnn": "nfvopt.learned.pg_cnn.solver:PgCnn",
    "rl-pareto": "nfvopt.learned.pareto.solvers:RlPareto",
    "ppo": "nfvopt.learned.pareto.solvers:Ppo",
    "dqn": "nfvopt.learned.pareto.solvers:Dqn",
    "foresight": "nfvopt.learned.foresight.solver:Foresight",
}


def solver_names() -> list[str]:
    return list(_BUILT_IN | _installed())


def get_solver(name: str = "auto", /, **options: object) -> Solver:
    """The solver of that name, or of your own as `module:Class`. Options may be given as text."""
    kind = solver_class(name)
    parameters = inspect.signature(kind).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return kind(**options)
    hints = get_type_hints(kind.__init__, include_extras=True) if options else {}
    values = {}
    for option, value in options.items():
        if option not in parameters:
            raise InputError(f"the solver {name!r} has no option {option!r}; {suggest(option, parameters)}")
        try:
            values[option] = TypeAdapter(hints.get(option, Any)).validate_python(value)
        except ValidationError as error:
            raise InputError(f"option {option}={value!r} of {name!r}: {error.errors()[0]['msg']}") from None
    for option, parameter in parameters.items():
        if parameter.default is parameter.empty and option not in values:
            raise InputError(f"the solver {name!r} needs the option {option!r}; give it a value")
    return kind(**values)


def solver_class(name: str) -> type[Solver]:
    target = name if ":" in name else _BUILT_IN.get(name) or _installed().get(name)
    if target is None:
        raise InputError(f"unknown solver {name!r}; {suggest(name, solver_names())}")
    module, _, attribute = target.partition(":")
    if module.endswith(".py"):
        raise InputError(f"the solver {name!r} names a file; in its folder, write {Path(module).stem}:{attribute}")
    if target == name and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # last, so that a file here never shadows an installed package
    try:
        kind = getattr(import_module(module), attribute, None)
    except (ImportError, SyntaxError, ValueError) as error:
        raise InputError(f"the solver {name!r} cannot be loaded: {error}") from None
    if not (isinstance(kind, type) and issubclass(kind, Solver)) or inspect.isabstract(kind):
        raise InputError(f"{module!r} has no solver {attribute!r}; name a complete subclass of nfvopt.Solver")
    return kind


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow to import, and built-in solvers do without

    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
