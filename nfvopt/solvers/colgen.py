"""Column generation with branching, and the compact model for what that leaves open."""

from dataclasses import dataclass

from nfvopt.model.instance import Instance
from nfvopt.model.result import Bound
from nfvopt.model.solution import Solution
from nfvopt.solvers.annealer import Annealer
from nfvopt.solvers.base import Answer, Handles, Solver, checked_start
from nfvopt.solvers.batch import Batch
from nfvopt.solvers.columns.prover import Prover
from nfvopt.solvers.finish import finish, prepare_finish
from nfvopt.solvers.lns import Lns
from nfvopt.solvers.rehearsal import rehearse
from nfvopt.solvers.run import Run, catching_ctrl_c, leaving_time_to_report


@dataclass(frozen=True)
class Colgen(Solver):
    """Exact: branch and price over whole placements, with a valid bound at every moment."""

    name = "colgen"
    handles = Handles(timed=False)

    def prepare(self, instance: Instance) -> None:
        Lns().prepare(instance)
        prepare_finish(instance)
        rehearse(Colgen, instance, lambda sample: Prover(Batch(sample, Run())).work(Run()))

    def search(self, instance: Instance, run: Run) -> Answer:
        run = leaving_time_to_report(instance, run)
        batch = Batch(instance, run)
        Annealer(batch, run.seed, 1).warm_up(run)
        prover = Prover(batch)
        prover.work(run)
        answer = Answer(batch.solution(), prover.bound, details=prover.details)
        return answer if prover.settled else finish(instance, run, answer)

    def bound(self, instance: Instance, solution: Solution, *, time_limit: float = 10.0) -> Bound:
        """Bounds the requests served, and the objective of all that serve at least as many as `solution`."""
        self.require_handled(instance)
        checked_start(instance, time_limit, 0, solution)
        self.prepare(instance)
        run = Run(warm_start=solution).part(time_limit)
        with catching_ctrl_c(run.interrupt):
            prover = Prover(Batch(instance, run, pinned=True))
            prover.work(run)
        return prover.bound
