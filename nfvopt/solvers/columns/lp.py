"""A linear program in HiGHS that grows, and is solved again from its last basis."""

from enum import Enum, auto
from typing import NamedTuple

import highspy
import numpy as np

from nfvopt.engine.compiled import Floats
from nfvopt.solvers.columns.layout import Keys
from nfvopt.solvers.highs_setup import new_highs

_DUAL, _PRIMAL = 1, 4  # HiGHS's simplex strategies


class Optimum(NamedTuple):
    value: float
    values: Floats
    duals: Floats


class NoOptimum(Enum):
    INFEASIBLE = auto()
    UNFINISHED = auto()  # solving again goes on from where it stopped
    FAILED = auto()


class LinearProgram:
    """Minimises. HiGHS sees costs times `scale`, since its tolerances are absolute; callers do not."""

    def __init__(self, scale: float) -> None:
        self._highs, self._scale, self._strategy = new_highs(presolve="off"), scale, _DUAL

    def add_columns(
        self, costs: Floats, lower: Floats, upper: Floats, columns: Keys, rows: Keys, values: Floats
    ) -> None:
        """`columns` count from the first new one."""
        self._highs.addCols(len(costs), costs * self._scale, lower, upper, *_packed(len(costs), columns, rows, values))
        self._strategy = _PRIMAL

    def add_rows(self, lower: Floats, upper: Floats, rows: Keys, columns: Keys, values: Floats) -> None:
        """`rows` count from the first new one."""
        self._highs.addRows(len(lower), lower, upper, *_packed(len(lower), rows, columns, values))
        self._strategy = _DUAL

    def set_bounds(self, columns: Keys, lower: Floats | float, upper: Floats) -> None:
        if len(columns):
            self._highs.changeColsBounds(len(columns), columns.astype(np.int32), lower + np.zeros(len(upper)), upper)
            self._strategy = _DUAL

    def set_row_limit(self, row: int, upper: float) -> None:
        self._highs.changeRowBounds(row, -np.inf, upper)
        self._strategy = _DUAL

    def set_costs(self, columns: Keys, cost: float) -> None:
        self._highs.changeColsCost(len(columns), columns.astype(np.int32), np.full(len(columns), cost * self._scale))

    def solve(self, seconds: float) -> Optimum | NoOptimum:
        highs, statuses = self._highs, highspy.HighsModelStatus
        highs.setOptionValue("simplex_strategy", self._strategy)
        highs.setOptionValue("time_limit", highs.getRunTime() + seconds)  # its clock runs on across solves
        known = {statuses.kInfeasible: NoOptimum.INFEASIBLE, statuses.kTimeLimit: NoOptimum.UNFINISHED}
        highs.run()
        if highs.getModelStatus() not in (statuses.kOptimal, *known):  # the old basis has gone bad numerically
            highs.clearSolver()
            highs.setOptionValue("simplex_strategy", _DUAL)
            highs.run()
        if (status := highs.getModelStatus()) != statuses.kOptimal:
            return known.get(status, NoOptimum.FAILED)
        solution = highs.getSolution()
        duals = np.array(solution.row_dual) / self._scale
        return Optimum(highs.getObjectiveValue() / self._scale, np.array(solution.col_value), duals)

    def solve_whole(self, lower: Floats, upper: Floats, cutoff: float, seconds: float) -> Floats | None:
        """The best values in whole numbers found within these bounds, on a copy. Nothing is proven."""
        model = self._highs.getLp()
        model.col_lower_, model.col_upper_ = lower, upper
        model.integrality_ = [highspy.HighsVarType.kInteger] * len(lower)
        highs = new_highs(time_limit=seconds, objective_bound=cutoff * self._scale)
        highs.passModel(model)
        highs.run()
        solution = highs.getSolution()
        return np.rint(solution.col_value) if solution.value_valid else None


def _packed(count: int, lines: Keys, indices: Keys, values: Floats) -> tuple[object, ...]:
    order = np.argsort(lines, kind="stable")
    starts = np.searchsorted(lines[order], np.arange(count))
    return len(order), starts.astype(np.int32), indices[order].astype(np.int32), values[order]
