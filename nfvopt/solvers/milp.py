"""The exact model, solved by HiGHS or by another solver that Pyomo can call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from pyomo.core import Objective

from nfvopt.formulations.algebra import Model
from nfvopt.model.errors import InputError
from nfvopt.model.instance import Instance
from nfvopt.model.result import Result
from nfvopt.solvers.base import Answer, Solver
from nfvopt.solvers.exact.highs import Highs
from nfvopt.solvers.exact.program import Backend
from nfvopt.solvers.exact.search import Search
from nfvopt.solvers.exact.solver import ExactSolver, answer, report
from nfvopt.solvers.exact.standing import Standing
from nfvopt.solvers.run import Progress, Run


@dataclass(frozen=True, kw_only=True)
class Milp(ExactSolver):
    """Exact: the mixed-integer model, by HiGHS or any installed Pyomo solver."""

    name: ClassVar[str] = "milp"
    backend: str = "highs"

    def make_backend(self) -> Backend:
        if self.backend == "highs":
            return Highs()
        from nfvopt.solvers.exact.external import External  # loads all of Pyomo's plug-ins

        external = External(self.backend)
        external.require()
        return external

    def solve_model(
        self,
        model: Model,
        *,
        time_limit: float | None = None,
        seed: int = 0,
        progress: Callable[[Progress], None] | None = None,
    ) -> Result:
        """Solves a model from `build_model` with the constraints that you added, and leaves the answer's values in it.

        The objective is the instance's own. The bound is on the solutions that meet your constraints.
        """
        if [objective.name for objective in model.component_data_objects(Objective, active=True)] != ["objective"]:
            raise InputError("the model's objective was replaced; solve it through Pyomo, and call read_solution")
        return _OwnModel(self, model).solve(model.layout.instance, time_limit=time_limit, seed=seed, progress=progress)


@dataclass(frozen=True)
class _OwnModel(Solver):
    name: ClassVar[str] = "milp"
    milp: Milp
    model: Model

    def prepare(self, instance: Instance) -> None:
        self.milp.prepare(instance)

    def search(self, instance: Instance, run: Run) -> Answer:
        if not instance.requests:
            return self.milp.search(instance, run)
        search = Search(instance, self.milp.make_backend(), run, Standing(instance.objective), partial(report, run))
        search.solve_model(self.model, self.milp.start(instance, run))
        if search.standing.most_served == -1:
            raise InputError("the model has no solution; relax the constraints that you added")
        if search.standing.solution is None:
            raise InputError("no solution that meets the added constraints was found in time; allow more")
        return answer(search.standing)
