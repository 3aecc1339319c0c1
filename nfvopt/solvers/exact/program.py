"""A Pyomo model as arrays, and what a solver of such arrays must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pyomo.common.errors import InfeasibleConstraintException, InvalidExpressionError
from pyomo.core import Var
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

from nfvopt.formulations.algebra import Model, Term
from nfvopt.model.errors import InputError
from nfvopt.solvers.run import Run

Vector = NDArray[np.float64]
RELATIVE_GAP = 2e-7  # well inside the gap that counts as optimal


@dataclass(frozen=True)
class Program:
    """Minimise `costs · x + offset`, with `row_lower ≤ matrix · x ≤ row_upper` and `lower ≤ x ≤ upper`."""

    costs: Vector
    offset: float
    matrix: Any  # SciPy, by rows
    row_lower: Vector
    row_upper: Vector
    lower: Vector
    upper: Vector
    integer: NDArray[np.bool_]

    @property
    def typical_cost(self) -> float:
        """A power of two. Solvers' tolerances are absolute, so costs are given to them in this unit."""
        sizes = np.abs(self.costs[self.costs != 0])
        return float(2 ** np.floor(np.log2(np.median(sizes)) - 2)) if sizes.size else 1.0


@dataclass(frozen=True)
class Task:
    """One call of a solver. It tells `found` each better solution, and `proven` each better bound.

    If `strict`, an earlier answer passed a limit by less than the solver's usual tolerance.
    """

    program: Program
    run: Run
    found: Callable[[Vector], None]
    proven: Callable[[float], None]
    start: Vector | None = None
    strict: bool = False


class Backend(ABC):
    stops_when_told: ClassVar[bool] = True

    @abstractmethod
    def minimise(self, task: Task) -> bool:
        """Whether it finished. The bound of a program without a solution is infinite."""


@contextmanager
def fixed_as_bounds(model: Model) -> Iterator[None]:
    """A fixed variable would leave the program, and a request fixed as served would not be counted."""
    fixed = [(term, term.lower, term.upper) for term in model.component_data_objects(Var) if term.fixed]
    for term, _, _ in fixed:
        term.unfix()
        term.bounds = term.value, term.value
    try:
        yield
    finally:
        for term, lower, upper in fixed:
            term.bounds = lower, upper
            term.fix()


def compile_model(model: Model) -> tuple[Program, list[Term], int]:
    """The program without the penalty, each column's variable, and the row that counts the served requests."""
    penalty, model.penalty = model.penalty.value, 0
    try:
        form = LinearStandardFormCompiler().write(model, format=StandardFormFormat.MIXED_STANDARD_FORM)
    except InfeasibleConstraintException as error:
        raise InputError(f"the model has no solution: {error}") from None
    except InvalidExpressionError as error:
        raise InputError(f"{error} Solve it through Pyomo, and call read_solution.") from None
    finally:
        model.penalty = penalty
    sides = np.array([row.bound_type for row in form.rows])
    bounds = np.array([column.bounds for column in form.columns], dtype=float).reshape(-1, 2)
    program = Program(
        costs=form.c.toarray()[0],
        offset=float(form.c_offset[0]),
        matrix=form.A.tocsr(),
        row_lower=np.where(sides <= 0, form.rhs, -np.inf),
        row_upper=np.where(sides >= 0, form.rhs, np.inf),
        lower=np.where(np.isnan(bounds[:, 0]), -np.inf, bounds[:, 0]),
        upper=np.where(np.isnan(bounds[:, 1]), np.inf, bounds[:, 1]),
        integer=np.array([column.is_integer() for column in form.columns], dtype=bool),
    )
    counter = model.enough_served[0]
    return program, form.columns, next(at for at, row in enumerate(form.rows) if row.constraint is counter)
