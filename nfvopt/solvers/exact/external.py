"""Any other solver that Pyomo can call."""

import logging
import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyomo.environ as pyo
from pyomo.common.log import LoggingIntercept

from nfvopt.model.errors import InputError
from nfvopt.solvers.exact.program import Backend, Task

# Pyomo has no common names for these. By a word in the solver's name: the options for seconds and for the gap.
_OPTIONS = {
    "cbc": ("sec", "ratio"),
    "cplex": ("timelimit", "mip_tolerances_mipgap"),
    "glpk": ("tmlim", "mipgap"),
    "gurobi": ("TimeLimit", "MIPGap"),
    "highs": ("time_limit", "mip_rel_gap"),
    "scip": ("limits/time", "limits/gap"),
}
_FIXED: dict[str, dict[str, object]] = {"cbc": {"timeMode": "elapsed"}, "highs": {"threads": 1}}
_SHARE = 0.8  # of the time left: it answers only at its end, which must come before ours
_Ending = pyo.TerminationCondition


@dataclass(frozen=True)
class External(Backend):
    name: str
    stops_when_told: ClassVar[bool] = False

    def require(self) -> None:
        with LoggingIntercept(module="pyomo", level=logging.CRITICAL):
            available = pyo.SolverFactory(self.name).available(exception_flag=False)
        if not available:
            raise InputError(f"Pyomo finds no solver {self.name!r}; install it, or use the backend 'highs'")

    def minimise(self, task: Task) -> bool:
        program, unit = task.program, task.program.typical_cost
        model, solver = _model(task, unit), pyo.SolverFactory(self.name)
        seconds, gap = next((names for word, names in _OPTIONS.items() if word in self.name), (None, None))
        settings: dict[str, Any] = {"load_solutions": False, "options": {gap: 0} if gap else {}}
        settings["options"] |= next((fixed for word, fixed in _FIXED.items() if word in self.name), {})
        if math.isfinite(task.run.remaining):
            limit = max(int(task.run.remaining * _SHARE), 1)
            (settings["options"] if seconds else settings)[seconds or "timelimit"] = limit
        if task.start is not None and getattr(solver, "warm_start_capable", bool)():
            settings["warmstart"] = True
        with LoggingIntercept(module="pyomo", level=logging.CRITICAL):
            results = solver.solve(model, **settings)
            ending = results.solver.termination_condition
            if len(results.solution) and ending != _Ending.intermediateNonInteger:
                model.solutions.load_from(results)
                task.found(np.array([x.value or 0.0 for x in model.x.values()]))
        bound = results.problem.lower_bound
        if ending == _Ending.infeasible:
            task.proven(math.inf)
        elif ending in (_Ending.optimal, _Ending.maxTimeLimit, _Ending.feasible) and math.isfinite(bound or 0.0):
            task.proven(-math.inf if bound is None else bound * unit + program.offset)
        return ending in (_Ending.optimal, _Ending.infeasible)


def _model(task: Task, unit: float) -> Any:
    program, model = task.program, pyo.ConcreteModel()
    model.x = pyo.Var(range(len(program.costs)))
    x = list(model.x.values())
    for column, variable in enumerate(x):
        variable.domain = pyo.Integers if program.integer[column] else pyo.Reals
        variable.bounds = float(program.lower[column]), float(program.upper[column])
        if task.start is not None:
            value = float(task.start[column])
            variable.set_value(round(value) if program.integer[column] else value, skip_validation=True)
    model.rows = pyo.ConstraintList()
    rows = program.matrix.tolil()
    for lower, columns, factors, upper in zip(program.row_lower, rows.rows, rows.data, program.row_upper, strict=True):
        body = pyo.quicksum(factor * x[column] for column, factor in zip(columns, factors, strict=True))
        model.rows.add(body == float(lower) if lower == upper else (float(lower), body, float(upper)))
    model.objective = pyo.Objective(
        expr=pyo.quicksum(c * x[at] for at, c in enumerate((program.costs / unit).tolist()))
    )
    return model
