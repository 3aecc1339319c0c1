"""The exact search: the most requests, then the best objective, telling replicas apart only where that matters."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from nfvopt.formulations.algebra import Model
from nfvopt.formulations.build import formulate
from nfvopt.formulations.layout import Layout, Site
from nfvopt.formulations.reading import Reading
from nfvopt.formulations.starting import decisions, decisions_taken
from nfvopt.model.instance import Instance
from nfvopt.model.solution import Solution
from nfvopt.solvers.exact.highs import complete
from nfvopt.solvers.exact.program import Backend, Program, Task, Vector, compile_model, fixed_as_bounds
from nfvopt.solvers.exact.standing import Standing
from nfvopt.solvers.run import Run

_COUNT_SHARE = 0.5  # of the time left, while the objective is open too


class Search:
    """Tells `tell` of every change, so that nothing is lost if it is cut short."""

    def __init__(
        self, instance: Instance, backend: Backend, run: Run, standing: Standing, tell: Callable[[Standing], None]
    ) -> None:
        self.standing = standing
        self._instance, self._backend, self._run, self._tell = instance, backend, run, tell
        self._indexed: set[Site] = set()
        self._misfits: set[Site] = set()
        self._strict = False

    def solve(self) -> None:
        layout = Layout(self._instance, self._indexed)
        self._update(most_served=len(layout.servable))
        if not layout.servable:
            self._update(floor=-self.standing.objective if self.standing.kind == "profit" else self.standing.objective)
        elif not self._run.over and not (self.standing.count_settled and self.standing.objective_settled):
            self._load(formulate(layout))
            self._close_gaps()

    def solve_model(self, model: Model, start: Solution | None) -> None:
        """The user's own constraints may rule out any solution, so only those that the model admits count."""
        self._update(most_served=len(model.layout.servable))
        with fixed_as_bounds(model):
            self._load(model)
        if start and (values := self._values_of(start)) is not None:
            self._found(values)
        self._close_gaps()
        if self.standing.solution and (values := self._best_values) is not None:
            self._assign(values)

    def _close_gaps(self) -> None:
        counting = True
        while not self._run.over and not self.standing.contradicted and self.standing.most_served != -1:
            standing = self.standing
            if standing.count_settled and standing.objective_settled:
                return
            counting = not standing.count_settled and (counting or standing.objective_settled)
            if not (self._serve_most() if counting else self._improve_objective()):
                if not counting or standing.objective_settled:
                    return
                counting = False
            elif not (self.standing.count_settled if counting else self.standing.objective_settled):
                served_more = not counting and self.standing.served > standing.served
                if not served_more and not self._refine():
                    return

    def _serve_most(self) -> bool:
        def proven(bound: float) -> None:
            most = -1 if bound == math.inf else math.floor(1e-4 - bound) if bound > -math.inf else None
            if most is not None and most < (self.standing.most_served or 0):
                self._update(most_served=most)

        costs = -self._program.matrix[[self._served_row]].toarray()[0]
        share = 1.0 if self.standing.objective_settled else _COUNT_SHARE
        program = replace(self._program, costs=costs, offset=0.0)
        return self._minimise("serving the most", program, self._run.part(self._run.remaining * share), proven)

    def _improve_objective(self) -> bool:
        def proven(bound: float) -> None:
            if bound == math.inf:
                self._update(most_served=-1)
            elif bound > self.standing.floor:
                self._update(floor=bound, noise=1e-9 * self._program.typical_cost)

        row_lower = self._program.row_lower.copy()
        if self.standing.kind != "profit":
            row_lower[self._served_row] = max(row_lower[self._served_row], self.standing.served)
        return self._minimise("closing the gap", replace(self._program, row_lower=row_lower), self._run, proven)

    def _minimise(self, activity: str, program: Program, run: Run, proven: Callable[[float], None]) -> bool:
        self._update(activity=activity)
        start = self._values_of(self.standing.solution) if self.standing.served > 0 and self.standing.solution else None
        return not run.over and self._backend.minimise(Task(program, run, self._found, proven, start, self._strict))

    def _refine(self) -> bool:
        """The solver finished, but its answer did not hold up. Returns whether anything is left to try."""
        if self._misfits:
            self._indexed |= self._misfits
            self._update(activity="building the model")
            self._load(formulate(Layout(self._instance, self._indexed)))
            return True
        was_strict, self._strict = self._strict, True
        return not was_strict

    def _load(self, model: Model) -> None:
        self._model, self._misfits = model, set()
        self._program, self._columns, self._served_row = compile_model(model)
        self._best_values: Vector | None = None
        rows, columns = self._program.matrix.shape
        self._update(details={"variables": columns, "constraints": rows, "refined_sites": len(self._indexed)})

    def _found(self, values: Vector) -> None:
        self._assign(values)
        reading = Reading(self._model)
        self._misfits = reading.misfits
        if (standing := self.standing.offered(self._instance, reading.solution)) is not self.standing:
            self.standing, self._best_values = standing, values
            self._tell(standing)

    def _assign(self, values: Vector) -> None:
        values = np.where(self._program.integer, np.rint(values), values)
        for variable, value in zip(self._columns, values.tolist(), strict=True):
            variable.set_value(value, skip_validation=True)

    def _values_of(self, solution: Solution) -> Vector | None:
        decided = set(map(id, decisions(self._model)))
        taken = set(map(id, decisions_taken(self._model, solution)))
        columns = [column for column, variable in enumerate(self._columns) if id(variable) in decided]
        values = np.array([id(self._columns[column]) in taken for column in columns], dtype=float)
        return complete(self._program, columns, values, self._run)

    def _update(self, **changes: Any) -> None:
        self.standing = replace(self.standing, **changes)
        self._tell(self.standing)
