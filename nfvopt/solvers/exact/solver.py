"""The part of `milp` and `cpsat` that does not depend on which of them it is."""

from abc import abstractmethod
from dataclasses import dataclass

from nfvopt.formulations.graph import Graph
from nfvopt.formulations.size import require_memory
from nfvopt.model.instance import Instance
from nfvopt.model.solution import Solution
from nfvopt.solvers.base import Answer, Solver
from nfvopt.solvers.exact.program import Backend
from nfvopt.solvers.exact.search import Search
from nfvopt.solvers.exact.standing import Standing
from nfvopt.solvers.exact.worker import search_apart
from nfvopt.solvers.lns import Lns
from nfvopt.solvers.myopic import Myopic
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run

_SMALL = 25_000  # nonzeros. Up to here, every step is over sooner than a process would start


@dataclass(frozen=True, kw_only=True)
class ExactSolver(Solver):
    heuristic_start: bool = True

    @abstractmethod
    def make_backend(self) -> Backend: ...

    def prepare(self, instance: Instance) -> None:
        self.make_backend()
        if instance.objective == "latency":
            rehearse(Graph, instance, lambda sample: Graph(sample).paths(0, 1))
        if heuristic := self._heuristic(instance):
            heuristic.prepare(instance)

    def search(self, instance: Instance, run: Run) -> Answer:
        size, backend = require_memory(instance), self.make_backend()
        standing = Standing(instance.objective).offered(instance, Solution(()))
        if start := self.start(instance, run):
            standing = standing.offered(instance, start)

        def tell(latest: Standing) -> None:
            nonlocal standing
            standing = latest
            report(run, latest)

        failure = None
        if size.nonzeros <= _SMALL and backend.stops_when_told:
            Search(instance, backend, run, standing, tell).solve()
        elif not run.over:
            failure = search_apart(instance, backend, run, standing, tell)
        return answer(standing, failure)

    def start(self, instance: Instance, run: Run) -> Solution | None:
        heuristic = None if run.warm_start else self._heuristic(instance)
        return heuristic.search(instance, run.part(run.remaining / 2)).solution if heuristic else run.warm_start

    def _heuristic(self, instance: Instance) -> Solver | None:
        if not self.heuristic_start:
            return None
        return Myopic() if instance.timed else Lns(workers=1, iterations=min(100 * len(instance.requests) + 1, 5000))


def report(run: Run, standing: Standing) -> None:
    if standing.solution:
        run.report(standing.activity, standing.served, standing.objective, standing.bound)
    else:
        run.report(standing.activity)


def answer(standing: Standing, failure: str | None = None) -> Answer:
    notes = [f"The exact search stopped early: {failure}."] if failure else []
    if standing.contradicted:
        notes.append("The solver's bound was numerically wrong, and is left out.")
    return Answer(standing.solution or Solution(()), standing.bound, tuple(notes), standing.details)
