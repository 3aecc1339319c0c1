"""The exact model, solved by OR-Tools' CP-SAT."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import PositiveInt

from nfvopt.solvers.exact.program import Backend
from nfvopt.solvers.exact.sat import Sat
from nfvopt.solvers.exact.solver import ExactSolver
from nfvopt.solvers.run import available_cores

_PORTFOLIO = 8  # each thread runs another strategy, and the mix pays even on fewer cores


@dataclass(frozen=True, kw_only=True)
class CpSat(ExactSolver):
    """Exact: the same model as milp, in whole numbers, by CP-SAT."""

    name: ClassVar[str] = "cpsat"
    workers: PositiveInt | None = None

    def make_backend(self) -> Backend:
        return Sat(self.workers or max(available_cores(), _PORTFOLIO))
