"""OR-Tools' CP-SAT, given the arrays in whole numbers."""

import queue
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as sat

from nfvopt.solvers.exact.integers import IntegerProgram, in_integers
from nfvopt.solvers.exact.program import RELATIVE_GAP, Backend, Task

_Status = sat.CpSolverStatus
_POLL_SECONDS = 0.02


class _Listener(sat.SolutionCallback):  # type: ignore[misc]
    def __init__(self, news: "queue.SimpleQueue[Any]") -> None:
        super().__init__()
        self._news = news

    def OnSolutionCallback(self) -> None:
        self._news.put(self.Response())


@dataclass(frozen=True)
class Sat(Backend):
    workers: int

    def minimise(self, task: Task) -> bool:
        whole = in_integers(task.program)
        model = _model(task, whole)
        # It searches in a thread, so that this one is free to take Ctrl-C and to report.
        news: queue.SimpleQueue[Any] = queue.SimpleQueue()
        solver, listener = sat.SolveWrapper(), _Listener(news)
        solver.set_parameters(self._parameters(task))
        solver.add_solution_callback(listener)
        solver.add_best_bound_callback(news.put)

        def tell(item: Any) -> None:
            if isinstance(item, float):
                task.proven(item / whole.cost_scale)
            elif item.status in (_Status.OPTIMAL, _Status.FEASIBLE):  # under any other, its bound is not one
                task.found(np.array(list(item.solution)) / whole.scales)
                task.proven(item.best_objective_bound / whole.cost_scale)

        with ThreadPoolExecutor(1) as thread:
            solving = thread.submit(solver.solve, model)
            solving.add_done_callback(news.put)
            try:
                while not task.run.over:
                    try:
                        item = news.get(timeout=_POLL_SECONDS)
                    except queue.Empty:
                        continue
                    if item is solving:
                        break
                    tell(item)
            finally:
                solver.stop_search()
        response = solving.result()
        tell(response)
        if response.status == _Status.INFEASIBLE:
            task.proven(np.inf)
        return response.status not in (_Status.FEASIBLE, _Status.UNKNOWN)

    def _parameters(self, task: Task) -> Any:
        parameters = sat.SatParameters()
        parameters.num_workers = self.workers
        parameters.random_seed = task.run.seed % 2**31
        parameters.max_time_in_seconds = task.run.remaining
        parameters.relative_gap_limit = RELATIVE_GAP
        parameters.catch_sigint_signal = False
        return parameters


def _model(task: Task, whole: IntegerProgram) -> Any:
    model, matrix = sat.CpModelProto(), task.program.matrix
    for domain in zip(whole.lower.tolist(), whole.upper.tolist(), strict=True):
        model.variables.add().domain.extend(domain)
    columns, coefficients, starts = matrix.indices.tolist(), whole.coefficients.tolist(), matrix.indptr.tolist()
    for row, domain in enumerate(zip(whole.row_lower.tolist(), whole.row_upper.tolist(), strict=True)):
        linear, span = model.constraints.add().linear, slice(starts[row], starts[row + 1])
        linear.vars.extend(columns[span])
        linear.coeffs.extend(coefficients[span])
        linear.domain.extend(domain)
    priced = np.flatnonzero(whole.costs)
    model.objective.vars.extend(priced.tolist())
    model.objective.coeffs.extend(whole.costs[priced].tolist())
    model.objective.offset = task.program.offset * whole.cost_scale
    if task.start is not None:
        hint = np.clip(np.rint(task.start * whole.scales).astype(np.int64), whole.lower, whole.upper)
        model.solution_hint.vars.extend(list(range(len(hint))))
        model.solution_hint.values.extend(hint.tolist())
    return model
