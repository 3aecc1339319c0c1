"""HiGHS, given the arrays directly."""

from dataclasses import dataclass, replace
from typing import Any

import highspy
import numpy as np

from nfvopt.solvers.exact.program import RELATIVE_GAP, Backend, Program, Task, Vector
from nfvopt.solvers.highs_setup import new_highs
from nfvopt.solvers.run import Run

_Status = highspy.HighsModelStatus


@dataclass(frozen=True)
class Highs(Backend):
    def minimise(self, task: Task) -> bool:
        unit = task.program.typical_cost
        highs = _loaded(task.program, unit, task.run)
        if task.strict:
            highs.setOptionValue("mip_feasibility_tolerance", 1e-10)
        if task.start is not None:
            start = highspy.HighsSolution()
            start.col_value = task.start
            highs.setSolution(start)

        def poll(event: Any) -> None:
            task.proven(event.data_out.mip_dual_bound * unit)
            if task.run.over:
                event.interrupt()

        highs.cbMipInterrupt += poll
        highs.cbMipImprovingSolution += lambda event: task.found(np.array(event.data_out.mip_solution))
        highs.run()
        status, info = highs.getModelStatus(), highs.getInfo()
        if info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
            task.found(np.array(highs.getSolution().col_value))
        if status == _Status.kInfeasible:
            task.proven(np.inf)
        elif info.valid and status in (_Status.kOptimal, _Status.kTimeLimit, _Status.kInterrupt):
            task.proven(info.mip_dual_bound * unit)
        return status not in (_Status.kTimeLimit, _Status.kInterrupt)


def complete(program: Program, columns: list[int], values: Vector, run: Run) -> Vector | None:
    """The best solution with these columns at these values, if there is one."""
    lower, upper = program.lower.copy(), program.upper.copy()
    if (values < lower[columns]).any() or (values > upper[columns]).any():
        return None
    lower[columns] = upper[columns] = values
    highs = _loaded(replace(program, lower=lower, upper=upper), program.typical_cost, run)
    highs.run()
    return np.array(highs.getSolution().col_value) if highs.getModelStatus() == _Status.kOptimal else None


def _loaded(program: Program, unit: float, run: Run) -> Any:
    # Each row's largest coefficient is brought to between 1 and 1024, whatever the user's units.
    matrix = program.matrix
    exponents = np.floor(np.log2(abs(matrix).max(axis=1).toarray().ravel()))
    scales = 2 ** (np.clip(exponents, 0, 9) - exponents)
    highs = new_highs(random_seed=run.seed % 2**31, mip_rel_gap=RELATIVE_GAP, mip_abs_gap=0.0, time_limit=run.remaining)
    highs.passModel(
        *matrix.shape[::-1],
        matrix.nnz,
        highspy.MatrixFormat.kRowwise,
        highspy.ObjSense.kMinimize,
        program.offset / unit,
        program.costs / unit,
        program.lower,
        program.upper,
        program.row_lower * scales,
        program.row_upper * scales,
        matrix.indptr,
        matrix.indices,
        matrix.data * np.repeat(scales, np.diff(matrix.indptr)),
        program.integer.astype(np.int32),
    )
    return highs
